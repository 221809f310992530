"""Brings an archive into a library, in such a way that nothing is doubled and nothing that is there is lost."""

import secrets
from dataclasses import asdict, dataclass, field
from typing import Any

from sqlalchemy import Connection as Transaction

from hitherto.archive import surroundings
from hitherto.archive.checking import check
from hitherto.archive.contents import Content, contents
from hitherto.archive.storing import fill
from hitherto.formats.archive import Archive, ArchivedChat, read_parts
from hitherto.jobs.open_chat import OpenChat
from hitherto.jobs.workspace import Workspace
from hitherto.operations.archiving import parts_of
from hitherto.operations.branches import erase_chat
from hitherto.store.archive_rows import fresh_count_of_changes, is_taken, own_chats
from hitherto.store.chats import ChatList
from hitherto.store.document_names import ASSIGNED_PROFILE, FOLLOWER, RESTORED_FROM
from hitherto.store.lorebooks import Attached, Lorebooks
from hitherto.text.hashing import digest


@dataclass(slots=True)
class Restored:
    added: list[str] = field(default_factory=list)
    """The ids of the chats that came in or were brought up to date."""
    known: list[str] = field(default_factory=list)
    """The ids of those that had nothing to gain."""
    warnings: list[str] = field(default_factory=list)


@dataclass(slots=True)
class _Match:
    """An archived chat, and the copies of it that the library has."""

    chat: ArchivedChat
    content: Content
    copies: list[tuple[OpenChat, frozenset[int]]] = field(default_factory=list)
    kept_columns: dict[str, Any] = field(default_factory=dict)
    kept_documents: dict[str, Any] = field(default_factory=dict)
    kept_books: list[str] = field(default_factory=list)

    def possible_ids(self, owner: str) -> list[str]:
        """Its own; one for when another owner has that; and one for a copy that differs."""
        aliases = digest(owner, self.chat.id), digest(owner, self.chat.id, self.content.mark)
        return [self.chat.id, *(f"{alias:012x}" for alias in aliases)]

    def is_in(self, copy: OpenChat, content: frozenset[int]) -> bool:
        """A copy that came from this very archive counts, whatever has been changed in it since."""
        return content >= self.content.items or self.content.mark in copy.documents.get(RESTORED_FROM, [])

    def holder(self) -> OpenChat | None:
        return next((copy for copy, content in self.copies if self.is_in(copy, content)), None)

    def make_way(self) -> None:
        """Erase the copy, and keep how it was named and set up here for the one that takes its place."""
        for copy, _ in self.copies:
            columns = {name: getattr(copy.row, name) for name in ("title", "key", "memory_enabled")}
            documents = {name: copy.documents.get(name) for name in (RESTORED_FROM, ASSIGNED_PROFILE)}
            self.kept_columns, self.kept_documents = _that_are_set(columns), _that_are_set(documents)
            self.kept_books = _books_on(copy).names()
            erase_chat(copy)
        self.copies.clear()

    def take_place(self, chat: OpenChat) -> None:
        marks = [*self.kept_documents.get(RESTORED_FROM, []), self.content.mark]
        for name, value in (self.kept_documents | {RESTORED_FROM: marks}).items():
            chat.documents.put(name, value)
        for book in self.kept_books:
            _books_on(chat).add(book)
        chat.update(**self.kept_columns)


def _books_on(chat: OpenChat) -> Attached:
    return Lorebooks(chat.connection, chat.row.owner).of_chat(chat.row.id)


def _that_are_set(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def restore(
    workspace: Workspace, transaction: Transaction, archive: Archive, *, as_it_was: bool = True
) -> Restored:
    """With `as_it_was` a chat gets the settings, lorebooks and switch that it had; without, this library's."""
    check(archive)
    matches = _matches(workspace, transaction, archive)
    restored = Restored()
    if any(match.holder() is None for match in matches) and _only_adds(matches):
        for match in matches:
            match.make_way()
    restored.known = [holder.row.public_id for match in matches if (holder := match.holder())]
    if not (wanted := [match for match in matches if match.holder() is None]):
        return restored

    restored.warnings += surroundings.add_belongings(transaction, workspace.owner, archive)
    chats = _create(workspace, transaction, archive, wanted)
    fill(chats, archive)
    for match, chat in zip(wanted, chats.values(), strict=True):
        if (follower := match.chat.documents.get(FOLLOWER)) in chats:
            chat.documents.put(FOLLOWER, chats[follower].row.public_id)
        surroundings.settle_in(chat, match.chat.details, archive, as_it_was=as_it_was)
        match.take_place(chat)
        restored.added.append(chat.row.public_id)
        if match.copies:
            restored.warnings.append(
                f"{match.chat.details.row.title!r:.80} was changed in two places. "
                'Both are kept, and the copy that came in is marked "(restored)".'
            )
    if archive.edited:
        restored.warnings.append("The archive was edited, so recaps are checked against its messages again.")
    return restored


def _matches(workspace: Workspace, transaction: Transaction, archive: Archive) -> list[_Match]:
    matches = [_Match(archive.chats[id_], content) for id_, content in contents(archive).items()]
    families: dict[str, dict[str, Content]] = {}
    for match in matches:
        for row in own_chats(transaction, workspace.owner, match.possible_ids(workspace.owner)):
            copy = workspace.open(transaction, row)
            if row.family not in families:
                families[row.family] = contents(read_parts(parts_of(copy, family=True)))
            match.copies.append((copy, families[row.family][row.public_id].items))
    return matches


def _only_adds(matches: list[_Match]) -> bool:
    """Whether the archive has all that the library has of this family, so that it can take its place."""
    copies = [(match, *copy) for match in matches for copy in match.copies]
    if not copies or any(len(match.copies) > 1 for match in matches):
        return False
    first = copies[0][1]
    relatives = {row.id for row in first.chats.family(first.row.family)}
    return relatives == {copy.row.id for _, copy, _ in copies} and all(
        content == match.content.items or (content < match.content.items and not match.is_in(copy, content))
        for match, copy, content in copies
    )


def _create(
    workspace: Workspace, transaction: Transaction, archive: Archive, wanted: list[_Match]
) -> dict[str, OpenChat]:
    """Always as a family of their own, since text is shared and released within one."""
    chats = ChatList(transaction, workspace.owner)
    family = secrets.token_hex(6) if is_taken(transaction, "family", archive.family) else archive.family
    ids: dict[str, str] = {}
    for match in wanted:
        possible = match.possible_ids(workspace.owner)[2 if match.copies else 0 :]
        free = (
            id_ for id_ in possible if not is_taken(transaction, "public_id", id_) and id_ not in ids.values()
        )
        ids[match.chat.id] = next(free, secrets.token_hex(6))
    created = {}
    for match in wanted:
        row = match.chat.details.row
        parent = next((ids[id_] for id_ in archive.ancestors(match.chat.id) if id_ in ids), None)
        values: dict[str, Any] = asdict(row) | {
            "family": family,
            "parent_id": parent,
            "changes": fresh_count_of_changes(),
        }
        if row.key is not None and chats.with_key(row.key):
            values["key"] = None
        if match.copies:
            values |= {"title": f"{row.title} (restored)", "origin": None}
        new = chats.update(chats.create(**values), public_id=ids[match.chat.id])
        created[match.chat.id] = workspace.open(transaction, new)
    return created
