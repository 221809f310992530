"""Writes an archive's chats as new rows, with what they used of their library. Nothing that is there is changed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import chain, count

from sqlalchemy import Connection as Transaction

from hitherto.engine.lorebooks import books_in_force
from hitherto.engine.transaction import ChatTransaction
from hitherto.errors import InvalidValueError
from hitherto.formats.archive import Archive, ArchivedChat, Details
from hitherto.memory.plan import JobAttempts
from hitherto.memory.recaps import Artifact
from hitherto.memory.spans import Recap
from hitherto.settings.profile import Settings, guarded, parse_settings
from hitherto.store import schema
from hitherto.store.archive_rows import ArchiveRows, claim_message_ids, store_texts
from hitherto.store.cast import Records
from hitherto.store.documents import document_named
from hitherto.store.facts import store_outline
from hitherto.store.lorebooks import Lorebooks, store_lorebook
from hitherto.store.path import path_columns
from hitherto.store.profiles import ProfileList
from hitherto.store.statements import Codec
from hitherto.text.clean import one_line, spelled
from hitherto.timeline.cast import Character, Group, Persona, Record
from hitherto.timeline.messages import Message
from hitherto.transfer.archive.documents import message_ids, renumbered

# Writes an archive's chats as new rows. No row that was there is read through the archive's numbers.


_artifact_codec, _recap_codec = Codec(Artifact), Codec(Recap)


def with_ids_beside(
    connection: Transaction,
    archive: Archive,
    needed: Mapping[str, Iterable[int]] | None = None,
    copies: Mapping[str, tuple[Archive, ArchivedChat]] | None = None,
) -> Archive:
    """With this library's message ids.

    By chat, `needed` has the positions that will be stored, if not all, and `copies` its copy here with that
    one's family. A message that the family has already keeps the id that it has there.
    """
    needed = {id_: chat.path for id_, chat in archive.chats.items()} if needed is None else needed
    used = (archive.messages[archive.chats[id_].path[at].message] for id_ in needed for at in needed[id_])
    given = _ids_here(archive, copies) if copies else {}
    unknown = message_ids(archive) - given.keys()
    given |= claim_message_ids(connection, unknown, {m.id: m.position for m in used}, keep=not copies)
    return (
        renumbered(archive, given.__getitem__) if any(old != new for old, new in given.items()) else archive
    )


def _ids_here(archive: Archive, copies: Mapping[str, tuple[Archive, ArchivedChat]]) -> dict[int, int]:
    family, _ = next(iter(copies.values()))
    ours = {(m.position, m.identity, m.text): m.id for m in family.messages}
    ids = {m.id: id_ for m in archive.messages if (id_ := ours.get((m.position, m.identity, m.text)))}
    for chat_id, (_, copy) in copies.items():
        for position, step in archive.chats[chat_id].path.items():
            if position in copy.path:
                ids[archive.messages[step.message].id] = family.messages[copy.path[position].message].id
    return ids


def fill(
    chats: Mapping[str, ChatTransaction], archive: Archive, beside: Sequence[ChatTransaction] = ()
) -> None:
    """`chats` are empty and of one family, each under the id that it has in the archive.

    The archive has this library's message ids. Messages that are in the relatives `beside` them are shared.
    """
    connection = next(iter(chats.values())).connection
    sources = [archive.chats[id_] for id_ in chats]

    wanted = sorted({link.artifact_id for chat in sources for link in chat.links})
    bodies = [_artifact_codec.dump(archive.artifacts[id_]) for id_ in wanted]
    artifacts = dict(zip(wanted, store_texts(connection, schema.artifacts, bodies), strict=True))

    wanted = sorted({index for chat in sources for index in chat.recaps.values()})
    bodies = [
        _recap_codec.dump(replace(recap, artifact_id=recap.artifact_id and artifacts[recap.artifact_id]))
        for recap in map(archive.recaps.__getitem__, wanted)
    ]
    recaps = dict(zip(wanted, store_texts(connection, schema.recaps, bodies), strict=True))
    for index, body in zip(wanted, bodies, strict=True):
        if archive.recaps[index].extent.scene_count == 1:
            store_outline(connection, recaps[index], archive.recaps[index], body)

    revisions = _stored_already(archive, beside)
    for source, chat in zip(sources, chats.values(), strict=True):
        _fill_path(chat, source, archive, revisions)
        _fill_memory(chat, source, archive, artifacts, recaps)
        _fill_choices(chat, source)


def _stored_already(archive: Archive, chats: Sequence[ChatTransaction]) -> dict[int, int]:
    def bare(message: Message) -> Message:
        return replace(message, hidden=False, forgotten=False, former_id=message.identity)

    stored: defaultdict[int, dict[int, Message]] = defaultdict(dict)
    for chat in chats:
        rows = ArchiveRows(chat.connection, chat.row).path()
        for (_, revision, *_), message in zip(rows, chat.path.between(), strict=True):
            stored[message.id][revision] = bare(message)
    return {
        index: revision
        for index, message in enumerate(archive.messages)
        for revision, own in stored[message.id].items()
        if own == bare(message)
    }


def _fill_path(
    chat: ChatTransaction, source: ArchivedChat, archive: Archive, revisions: dict[int, int]
) -> None:
    """`revisions` has the row of each of the archive's messages that is stored already."""
    rows = ArchiveRows(chat.connection, chat.row)
    placed = {
        at: replace(archive.messages[message], hidden=hidden, forgotten=forgotten)
        for at, (message, hidden, forgotten) in source.path.items()
    }
    new = [placed[at] for at, step in source.path.items() if step.message not in revisions]
    shared = [
        {"position": at, "revision": revisions[step.message], **path_columns(placed[at])}
        for at, step in source.path.items()
        if step.message in revisions
    ]
    chat.path.add(new)
    stored = {source.path[position].message: revision for position, revision, *_ in rows.path()}
    rows.add(schema.path, shared)
    rows.add_vectors({stored[index]: archive.vectors[index] for index in stored.keys() & archive.vectors})
    revisions |= stored
    chat.update(message_count=len(source.path), cut_id=source.details.row.cut_id)


def _fill_memory(
    chat: ChatTransaction,
    source: ArchivedChat,
    archive: Archive,
    artifacts: Mapping[int, int],
    recaps: Mapping[int, int],
) -> None:
    spans = []
    for place, span in source.spans.items():
        index = source.recaps.get(place)
        extent = None if index is None else archive.recaps[index].extent
        spans.append(
            {
                "level": span.level,
                "end_position": span.end,
                "name": span.name,
                "by_person": span.by_person,
                "recap": None if index is None else recaps[index],
                "start_position": extent and extent.first_position,
                "last_id": extent and extent.last_id,
                "tokens": span.tokens,
                "input_count": span.input_count,
                "unwritten": True if extent and span.unwritten else None,
            }
        )
    links = (
        {"level": k.level, "position": k.position, "artifact": artifacts[k.artifact_id], "choice": k.choice}
        for k in source.links
    )
    rows = ArchiveRows(chat.connection, chat.row)
    rows.add(schema.spans, spans)
    rows.add(schema.links, links)


def _fill_choices(chat: ChatTransaction, source: ArchivedChat) -> None:
    for name, value in source.documents.items():
        chat.documents.put(document_named(name), value)
    for position, line in source.details.pins:
        if line is None:
            chat.pins.add_message(position)
        else:
            chat.pins.add_line(position, line)
    for job in source.details.jobs:
        intent = JobAttempts(job.regenerate, job.cancelled, job.attempts, error=job.error, outage=job.outage)
        chat.jobs.put((job.level, job.position), intent)
    chat.queue.set(**asdict(source.details.queue))


# Gives restored chats what they used of their library. Nothing that this library has is changed.


RECORDS: dict[str, type[Record]] = {kind.kind: kind for kind in (Character, Persona, Group)}


def add_resources(transaction: Transaction, owner: str, archive: Archive) -> list[str]:
    """Those that the library lacks. It warns of those that it has in another form."""
    books, differing = Lorebooks(transaction, owner), []
    for (kind, name), value in archive.belongings.items():
        if kind == "lorebook":
            if books.version(spelled(name)) is None:
                store_lorebook(transaction, owner, name, value)
            elif books.data(spelled(name)) != value:
                differing.append((kind, name))
        elif kind in RECORDS:
            records = Records(transaction, owner, RECORDS[kind])
            record = RECORDS[kind].model_validate(value)
            try:
                records.add(record)
            except InvalidValueError:
                if records.find(record.name) != record:
                    differing.append((kind, name))
                continue
            if kind != Persona.kind:
                for book in archive.belongings.get(("character_lorebooks", name), ()):
                    books.of_character(record.name).add(book)
    return [
        f"The {kind} {name!r:.80} differs from the one that came in. The one here is kept."
        for kind, name in differing
    ]


def settle_in(chat: ChatTransaction, details: Details, archive: Archive, *, as_it_was: bool) -> None:
    profiles = chat.preferences.profiles
    named = profiles.named(details.profile)
    if details.profile_assigned and named:
        profiles.assign_to_chat(chat.row, named)
    if not as_it_was:
        if details.profile_assigned and not named:
            # Its profile is gone or renamed, and may have kept it from the model.
            chat.queue.set(paused=True)
        return
    if (values := archive.belongings.get(("profile", details.profile))) is not None:
        loaded = profiles.settings(profiles.loaded_by(chat.row))
        # A file must not choose where text is sent, what is downloaded or how much is spent.
        wanted = guarded(parse_settings(values), loaded)
        if loaded.model_dump() != wanted.model_dump() or (details.profile_assigned and not named):
            profiles.assign_to_chat(chat.row, profile_like(profiles, details.profile, wanted))
    chat = chat.open(chat.row)
    if not books_in_force(chat).keys() >= set(details.lorebooks):
        for book in details.lorebooks:  # All of them, or those that were lacking would come first.
            Lorebooks(chat.connection, chat.row.owner).of_chat(chat.row.id).add(book)
    if chat.memory_enabled != details.memory_on:
        chat.update(memory_enabled=details.memory_on)


def profile_like(profiles: ProfileList, name: str, settings: Settings) -> str:
    """The id of a profile with these settings, under this name or one like it. It is made if there is none."""
    name = one_line(name)[:80]
    others = (f"{name:.60} (restored{f' {number}' if number > 1 else ''})" for number in count(1))
    for candidate in chain([name], others):
        if (found := profiles.named(candidate)) is None:
            break
        if profiles.settings(found).model_dump() == settings.model_dump():
            return found
    return profiles.create(candidate, settings)
