"""What an import tells: while it runs, and when it is done."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from hitherto.cast.records import Character, Group, Persona, Record
from hitherto.chat.chat import Chat, SyncReport, sync_report
from hitherto.chat.lorebooks import Lorebook
from hitherto.errors import FileError
from hitherto.formats.chat_file import ChatFile
from hitherto.formats.lorebook import entries
from hitherto.jobs.workspace import Workspace
from hitherto.operations.imported.chats import ImportedChat
from hitherto.operations.imported.kinship import origin_of
from hitherto.store.chats import ChatRow
from hitherto.text.hashing import digest


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file, folder or conversation that did not come in."""

    name: str
    reason: str
    """Goes on from the name: "is empty." """
    failed: bool = True
    """False for what is left out on purpose, such as backups and pictures."""

    def __str__(self) -> str:
        return f"{self.name} {self.reason}"


@dataclass(frozen=True, slots=True)
class ImportProgress:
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

    def summary(self) -> dict[str, Any]:
        """As JSON: what `hitherto import --json` prints."""
        return {
            "chats": list(self._chats),
            "lorebooks": list(self._lorebooks),
            "characters": [{"name": record.name} for record in self.characters],
            "groups": [{"name": record.name} for record in self.groups],
            "personas": [{"name": record.name} for record in self.personas],
            "profiles": [{"name": name} for name in self.profiles],
            "warnings": [*self.warnings, *(str(skip) for skip in self.skipped if skip.failed)],
            "skipped": [{"name": s.name, "reason": s.reason, "failed": s.failed} for s in self.skipped],
        }


def is_empty(report: ImportReport) -> bool:
    records = report.characters or report.groups or report.personas or report.profiles
    return not (report._chats or report._lorebooks or records)


def check_not_empty(report: ImportReport) -> None:
    """The error has the first cause."""
    if is_empty(report):
        cause = max(report.skipped, key=lambda skipped: skipped.failed, default="There is nothing to import.")
        raise FileError(str(cause))


class Reporter:
    """Fills a report. What comes twice in one import is listed once."""

    def __init__(self, workspace: Workspace, *, dry: bool) -> None:
        self._workspace = workspace
        self._dry = dry
        self._listed: set[object] = set()
        self.report = ImportReport()

    @property
    def chats(self) -> int:
        return len(self.report._chats)

    def skip(self, skipped: Skipped) -> None:
        self.report.skipped.append(skipped)

    def warn(self, warnings: Iterable[str]) -> None:
        self.report.warnings.extend(warnings)

    def chat(self, file: ChatFile, imported: ImportedChat) -> None:
        row = imported.synced.chat.row
        # A dry run has taken back the first of two copies by the time that the second comes.
        opening = digest(origin_of(file), file.character, *(message.text for message in file.messages[:10]))
        update = sync_report(self._workspace, imported.synced) if imported.known else None
        if self._is_new(opening if self._dry else row.public_id):
            self._add_chat(row, update)
        self.warn(imported.warnings)

    def restored(self, row: ChatRow, *, known: bool) -> None:
        unchanged = SyncReport(Chat(self._workspace, row.public_id), 0, 0, 0, branched=False)
        if self._is_new(row.public_id):
            self._add_chat(row, unchanged if known else None)

    def lorebook(self, name: str, data: dict[str, Any]) -> None:
        if self._is_new((Lorebook, name)):
            self.report._lorebooks.append({"name": name, "entries": len(entries(data, name))})
            if not self._dry:
                self.report.lorebooks.append(Lorebook(self._workspace, name))

    def record(self, record: Record) -> None:
        if self._is_new((record.kind, record.name)):
            getattr(self.report, f"{record.kind}s").append(record)

    def settings(self, profiles: Iterable[str], personas: Iterable[Persona]) -> None:
        self.report.profiles.extend(name for name in profiles if self._is_new(("profile", name)))
        for persona in personas:
            self.record(persona)

    def _add_chat(self, row: ChatRow, update: SyncReport | None) -> None:
        exists = not self._dry or (update is not None and not update.branched)
        line = {"id": row.public_id if exists else None, "title": row.title, "messages": row.message_count}
        counts = update and {key: getattr(update, key) for key in ("added", "changed", "deleted", "branched")}
        self.report._chats.append(line | ({"update": counts} if counts else {}))
        if not self._dry:
            self.report.chats.append(Chat(self._workspace, row.public_id))
            self.report.updates.extend([update] if update else [])

    def _is_new(self, key: object) -> bool:
        before = len(self._listed)
        self._listed.add(key)
        return len(self._listed) > before
