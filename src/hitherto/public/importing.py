"""One import and its report: each file in a transaction of its own, so that a bad one costs only itself."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from sqlalchemy import Connection as Transaction

from hitherto.engine import pools
from hitherto.engine.engine import Engine
from hitherto.engine.transaction import ChatTransaction
from hitherto.errors import FileError, InvalidValueError
from hitherto.formats.archive import Archive
from hitherto.formats.cards import CardFile
from hitherto.formats.chat_file import ChatFile
from hitherto.formats.lorebook import LorebookFile, entries
from hitherto.formats.sillytavern.auto_recap_settings import RecapSettings
from hitherto.formats.sillytavern.user_folder import GroupFile, SettingsFile
from hitherto.public.chat import Chat, SyncReport, sync_report
from hitherto.public.lorebooks import Lorebook
from hitherto.store.cast import Records
from hitherto.store.chats import ChatList, ChatRow
from hitherto.store.lorebooks import Lorebooks, store_lorebook
from hitherto.store.profiles import ProfileList
from hitherto.text.hashing import digest
from hitherto.timeline.cast import Character, Group, Persona, Record
from hitherto.transfer.archive.belongings import add_belongings
from hitherto.transfer.archive.restoring import restore
from hitherto.transfer.archive.storing import RECORDS
from hitherto.transfer.importing import sources
from hitherto.transfer.importing.batch import Batch
from hitherto.transfer.importing.chats import ImportedChat, import_chats
from hitherto.transfer.importing.generated_lorebooks import adopt_lorebook, generated
from hitherto.transfer.importing.link_branches import origin_named, origin_of
from hitherto.transfer.importing.records import Arrivals, Claims, Outcome
from hitherto.transfer.importing.sources import (
    Content,
    File,
    Folder,
    Skipped,
    Source,
    contents,
    is_folder_in_a_zip,
    rank_of,
)

# What an import tells: while it runs, and when it is done.


_COUNTS = ("added", "changed", "deleted")


@dataclass(frozen=True, slots=True)
class ImportProgress:
    """How far an import has come."""

    name: str
    """The file that is being read."""
    done: int
    total: int
    """In files. It grows when a zip is opened."""
    chats: int
    """How many have come in so far. One export can hold thousands."""


@dataclass(frozen=True, slots=True)
class ImportReport:
    """A dry run leaves nothing to hold on to: its `chats`, `updates` and `lorebooks` are only in the summary."""

    chats: list[Chat] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    updates: list[SyncReport] = field(default_factory=list)
    """What changed in those of the chats that were here already."""
    lorebooks: list[Lorebook] = field(default_factory=list)
    characters: list[Character] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    personas: list[Persona] = field(default_factory=list)
    profiles: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    _chats: list[dict[str, Any]] = field(default_factory=list, repr=False)
    _lorebooks: list[dict[str, Any]] = field(default_factory=list, repr=False)
    _outcomes: dict[tuple[str, str], Outcome] = field(default_factory=dict, repr=False)

    @property
    def is_empty(self) -> bool:
        """Nothing at all could be read."""
        records = self.characters or self.groups or self.personas or self.profiles
        return not (self._chats or self._lorebooks or records)

    def check_not_empty(self) -> None:
        """Raise a FileError with the first cause, if nothing could be read."""
        if self.is_empty:
            cause = max(
                self.skipped, key=lambda skipped: skipped.failed, default="There is nothing to import."
            )
            raise FileError(str(cause))

    def summary(self) -> dict[str, Any]:
        """As JSON: what `hitherto import --json` prints."""

        def named(kind: str, name: str) -> dict[str, str]:
            return {"name": name, "outcome": self._outcomes.get((kind, name), "new")}

        return {
            "chats": list(self._chats),
            "lorebooks": [book | named("lorebook", book["name"]) for book in self._lorebooks],
            "characters": [named(record.kind, record.name) for record in self.characters],
            "groups": [named(record.kind, record.name) for record in self.groups],
            "personas": [named(record.kind, record.name) for record in self.personas],
            "profiles": [named("profile", name) for name in self.profiles],
            "warnings": [*self.warnings, *(str(skip) for skip in self.skipped if skip.failed)],
            "skipped": [{"name": s.name, "reason": s.reason, "failed": s.failed} for s in self.skipped],
        }


class Reporter:
    """Fills a report. What comes twice in one import is listed once."""

    def __init__(self, engine: Engine, *, dry: bool) -> None:
        self._engine = engine
        self._dry = dry
        self._listed: set[object] = set()
        self._lines: dict[object, dict[str, Any]] = {}
        self._updates: dict[object, SyncReport] = {}
        self.report = ImportReport()

    @property
    def chats(self) -> int:
        return len(self.report._chats)

    def is_new_chat(self, chat_id: str) -> bool:
        return self._lines.get(chat_id, {}).get("outcome") == "new"

    def skip(self, skipped: Skipped) -> None:
        self.report.skipped.append(skipped)

    def warn(self, warnings: Iterable[str]) -> None:
        self.report.warnings.extend(warnings)

    def chat(self, file: ChatFile, imported: ImportedChat) -> None:
        synced = imported.synced
        # A dry run has taken back the first of two copies by the time that the second comes.
        opening = digest(origin_of(file), file.character, *(message.text for message in file.messages[:10]))
        update = None if imported.outcome == "new" else sync_report(self._engine, synced)
        if update and imported.outcome == "kept_apart":
            update = replace(update, branched=True)
        line = self._add_chat(
            opening if self._dry else synced.chat.row.public_id, synced.chat.row, imported.outcome, update
        )
        if synced.is_older and line["outcome"] == "unchanged":
            line["older"] = True
        self.warn(imported.warnings)

    def restored(self, row: ChatRow, outcome: Outcome) -> None:
        unchanged = SyncReport(Chat(self._engine, row.public_id), 0, 0, 0, branched=False)
        self._add_chat(row.public_id, row, outcome, unchanged if outcome == "unchanged" else None)

    def lorebook(self, name: str, data: dict[str, Any]) -> None:
        if self._is_new((Lorebook, name)):
            self.report._lorebooks.append({"name": name, "entries": len(entries(data, name))})
            if not self._dry:
                self.report.lorebooks.append(Lorebook(self._engine, name))

    def record(self, record: Record) -> None:
        if self._is_new((record.kind, record.name)):
            getattr(self.report, f"{record.kind}s").append(record)

    def settings(self, profiles: Iterable[str], personas: Iterable[Persona]) -> None:
        self.report.profiles.extend(name for name in profiles if self._is_new(("profile", name)))
        for persona in personas:
            self.record(persona)

    def outcomes(self, by_kind_and_name: Mapping[tuple[str, str], Outcome]) -> None:
        for key, outcome in by_kind_and_name.items():
            if self.report._outcomes.get(key, "unchanged") == "unchanged":
                self.report._outcomes[key] = outcome

    def _add_chat(
        self, key: object, row: ChatRow, outcome: Outcome, update: SyncReport | None
    ) -> dict[str, Any]:
        """Its line in the summary. A second file of the same chat adds to that line."""
        if (line := self._lines.get(key)) is None:
            exists = not self._dry or outcome in ("updated", "unchanged")
            line = self._lines[key] = {
                "id": row.public_id if exists else None,
                "title": row.title,
                "messages": 0,
            }
            line["outcome"] = outcome
            self.report._chats.append(line)
            if not self._dry:
                self.report.chats.append(Chat(self._engine, row.public_id))
        elif outcome == "updated" and line["outcome"] == "unchanged":
            line["outcome"] = outcome
            line.pop("older", None)
        line["messages"] = max(line["messages"], row.message_count)
        if update and line["outcome"] != "new":
            if (earlier := self._updates.get(key)) and self._dry:
                update = earlier
            elif earlier:
                sums = {name: getattr(earlier, name) + getattr(update, name) for name in _COUNTS}
                update = replace(earlier, **sums)
            self._updates[key] = update
            line["update"] = {name: getattr(update, name) for name in (*_COUNTS, "branched")}
        return line

    def finish(self) -> ImportReport:
        self.report.updates.extend(() if self._dry else self._updates.values())
        return self.report

    def _is_new(self, key: object) -> bool:
        before = len(self._listed)
        self._listed.add(key)
        return len(self._listed) > before


# One import: each file or conversation in a transaction of its own, so that a bad one costs only itself.


MAX_ZIP_DEPTH = 2

_EXPECTED_TO_READ = {".json", ".jsonl", ".zip", ".charx", ".lorebook"}


class _DryRunError(Exception):
    """Takes a transaction back."""


class Run:
    def __init__(
        self,
        engine: Engine,
        *,
        dry: bool,
        progress: Callable[[ImportProgress], None] | None,
        paused: bool = False,
        pool: str | None = None,
    ) -> None:
        """`paused` pauses each chat's queue as the chat is stored. Any later, a worker could get there first."""
        self._engine = engine
        self._dry = dry
        self._paused = paused
        self._pool = pool
        self._progress = progress
        self._reporter = Reporter(engine, dry=dry)
        self._claims: Claims = {}
        self._origins: set[str] = set()
        self._done = self._total = 0

    def take(self, given: Iterable[Source]) -> ImportReport:
        on_disk, uploads = [], []
        for source in given:
            try:
                if isinstance(source, tuple):
                    uploads.append(sources.uploaded(*source))
                else:
                    on_disk.append(sources.on_disk(Path(source)))
            except FileError as error:
                self._reporter.skip(Skipped(sources.label_of(source), str(error)))
        self._take_all([*on_disk, *_uploaded_folders(uploads)], zips=0)
        return self._reporter.finish()

    def _take_all(self, found: Iterable[File | Folder], zips: int) -> None:
        batches = sources.batches(found, self._reporter.skip)
        self._total += sum(map(len, batches))
        self._origins |= {origin_named(file.path.stem) for files in batches for file in files}
        for files in batches:
            batch = Batch()
            settings: list[tuple[File, SettingsFile]] = []
            for file in sorted(files, key=rank_of):
                self._tell_progress(file)
                settings += ((file, each) for each in self._take_file(file, batch, zips))
                self._done += 1
            for file, each in settings:
                with self._skipping(file.label), self._arrivals(file) as arrivals:
                    self._reporter.settings(*batch.add_settings(arrivals, each))
            for book in batch.files_of_book:
                with self._skipping(book), self._writing() as transaction:
                    self._share_out(transaction, book, batch)
            self._tell_progress(files[-1])

    def _share_out(self, transaction: Transaction, book: str, batch: Batch) -> None:
        """A generated book's memory. Only at the end is it known which chats have a claim to it."""
        # A dry run has taken back the book and its chats, so it does them again, together.
        for file in batch.files_of_book[book] if self._dry else ():
            for content in contents(file, batch.metadata_of(file.path)):
                if isinstance(content, LorebookFile):
                    store_lorebook(transaction, self._engine.owner, book, content.data)
                elif isinstance(content, ChatFile):
                    chat = batch.in_its_place(content, file.path)
                    import_chats(self._engine, transaction, [chat], self._origins)
            if not generated(Lorebooks(transaction, self._engine.owner), book):
                return
        self._reporter.warn(adopt_lorebook(self._engine, transaction, book))

    def _take_file(self, file: File, batch: Batch, zips: int) -> Iterator[SettingsFile]:
        """Gives back the settings, which wait for the end of the batch."""
        for content in self._read(file, batch, zips):
            match content:
                case Skipped():
                    self._reporter.skip(content)
                case Folder():
                    self._take_all([content], zips + 1)
                case SettingsFile():
                    batch.settings = content
                    yield content
                case RecapSettings():
                    yield SettingsFile(content)
                case list():
                    with self._skipping(f"{file.label}: {content[0].title}"):
                        self._add_chats(content, file, batch)
                    self._tell_progress(file)
                case _:
                    with self._skipping(file.label):
                        self._add(content, file, batch)

    def _read(self, file: File, batch: Batch, zips: int) -> Iterator[Content | Folder]:
        try:
            if not is_folder_in_a_zip(file):
                yield from contents(file, batch.metadata_of(file.path))
            elif zips < MAX_ZIP_DEPTH:
                with sources.unzipped(file, inner=zips > 0) as folder:
                    yield folder
            else:
                raise FileError(f"lies within more than the limit of {MAX_ZIP_DEPTH} zips.")
        except FileError as error:
            expected = file.path.suffix.lower() in _EXPECTED_TO_READ or file.path.parent.name == "characters"
            yield Skipped(file.label, str(error), failed=file.named or expected)

    def _add(
        self, content: ChatFile | Archive | LorebookFile | CardFile | GroupFile, file: File, batch: Batch
    ) -> None:
        if isinstance(content, ChatFile):
            self._add_chats([batch.in_its_place(content, file.path)], file, batch)
            return
        with self._arrivals(file) as arrivals:
            match content:
                case LorebookFile():
                    name = batch.add_lorebook(arrivals, content, file)
                    self._reporter.lorebook(name, arrivals.books.data(name))
                    arrivals.warnings += content.warnings
                case CardFile():
                    character, book = batch.add_card(arrivals, content, file.path.stem)
                    self._reporter.record(character)
                    if book and content.lorebook:
                        self._reporter.lorebook(book, content.lorebook.data)
                    arrivals.warnings += content.warnings
                case GroupFile():
                    self._reporter.record(batch.add_group(arrivals, content))
                case Archive() if not content.chats:
                    self._add_belongings(arrivals, content)
                case Archive():
                    with _noting_what_is_new(arrivals, content):
                        restored = restore(self._engine, arrivals.transaction, content)
                    for chat_id, outcome in restored.chats.values():
                        row = ChatList(arrivals.transaction, arrivals.owner).get(chat_id)
                        self._reporter.restored(row, outcome)
                        self._receive(self._engine.open(arrivals.transaction, row))
                    arrivals.warnings += restored.warnings

    def _add_belongings(self, arrivals: Arrivals, archive: Archive) -> None:
        rows = ChatList(arrivals.transaction, arrivals.owner).all()
        has_others = not all(self._reporter.is_new_chat(row.public_id) for row in rows)
        with _noting_what_is_new(arrivals, archive):
            profiles = add_belongings(arrivals, archive, has_other_chats=has_others)
        self._reporter.settings(profiles, ())
        for key in archive.belongings:
            if isinstance(found := _stored(arrivals, *key), dict):
                self._reporter.lorebook(key[1], found)
            elif found:
                self._reporter.record(found)

    def _add_chats(self, family: Sequence[ChatFile], file: File, batch: Batch) -> None:
        with self._writing() as transaction:
            imported = import_chats(
                self._engine, transaction, family, self._origins, alone=self._is_alone(file)
            )
            for outcome in imported:
                self._receive(outcome.synced.chat)
        for chat, outcome in zip(family, imported, strict=True):
            self._reporter.chat(chat, outcome)
            self._warn(file, chat.warnings)
            if not chat.source_id:
                batch.note_chat(outcome.synced.chat.row.public_id, chat, file)

    def _receive(self, chat: ChatTransaction) -> None:
        if self._paused:
            chat.queue.set(paused=True)
        if self._pool:
            pools.join(chat, self._pool)

    @contextmanager
    def _writing(self) -> Iterator[Transaction]:
        """A dry run does the same work and takes it back, so it holds the lock no longer than an import."""
        with suppress(_DryRunError), self._engine.database.writing() as transaction:
            yield transaction
            if self._dry:
                raise _DryRunError

    @contextmanager
    def _arrivals(self, file: File) -> Iterator[Arrivals]:
        with self._writing() as transaction:
            yield (arrivals := Arrivals(transaction, self._engine.owner, self._claims))
        self._warn(file, arrivals.warnings)
        self._reporter.outcomes(arrivals.outcomes)

    @contextmanager
    def _skipping(self, name: str) -> Iterator[None]:
        try:
            yield
        except FileError as error:
            self._reporter.skip(Skipped(name, str(error)))
        except InvalidValueError as error:
            self._reporter.skip(Skipped(name, f"cannot be used. {error}"))

    def _warn(self, file: File, warnings: Iterable[str]) -> None:
        alone = self._is_alone(file)
        self._reporter.warn(warning if alone else f"{file.label}: {warning}" for warning in warnings)

    def _is_alone(self, file: File) -> bool:
        return file.named and self._total == 1

    def _tell_progress(self, file: File) -> None:
        if self._progress:
            self._progress(ImportProgress(file.label, self._done, self._total, self._reporter.chats))


def _uploaded_folders(uploads: list[File]) -> list[File | Folder]:
    """Names such as "chats/Mara/a.jsonl" and "settings.json" are those of one folder's files."""
    found = sources.in_folders(uploads)
    if all(isinstance(node, File) for node in found):
        return found
    inside = [replace(node, named=False) if isinstance(node, File) else node for node in found]
    return [Folder("The upload", PurePosixPath(), lambda: inside)]


def _stored(arrivals: Arrivals, kind: str, name: str) -> Record | dict[str, Any] | None:
    if kind in RECORDS:
        return Records(arrivals.transaction, arrivals.owner, RECORDS[kind]).find(name)
    is_book = kind == "lorebook" and arrivals.books.version(name) is not None
    return arrivals.books.data(name) if is_book else None


@contextmanager
def _noting_what_is_new(arrivals: Arrivals, archive: Archive) -> Iterator[None]:
    """An export lists a card at its end, but a chat that uses it has brought it by then."""

    def present() -> set[tuple[str, str]]:
        profiles = ProfileList(arrivals.transaction, arrivals.owner).catalogue().names.values()
        stored = (key for key in archive.belongings if _stored(arrivals, *key) is not None)
        return {*stored, *(("profile", name) for name in profiles)}

    before = present()
    yield
    for key in present():
        arrivals.outcomes[key] = "unchanged" if key in before else "new"
