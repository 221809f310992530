"""A lorebook that a person wrote, and a chat's side of them, with its Author's Note."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hitherto.chat.base import ChatBase, checked_count
from hitherto.context.activation.note import AuthorsNote
from hitherto.errors import InvalidValueError
from hitherto.formats import lorebook as lorebook_format
from hitherto.formats.writing import write_file
from hitherto.jobs.workspace import Workspace
from hitherto.operations.authors_note import authors_note, set_authors_note
from hitherto.operations.lorebooks import books_in_force
from hitherto.settings.base import Position, PromptRole
from hitherto.store.chats import ChatList
from hitherto.store.lorebooks import Attached, Lorebooks
from hitherto.text.clean import clean_text


@dataclass(frozen=True, slots=True)
class LorebookEntry:
    """The main fields of an entry. `Lorebook.data` has them all."""

    id: str
    title: str
    keys: tuple[str, ...]
    text: str
    constant: bool
    enabled: bool


@dataclass(frozen=True, slots=True)
class Attachments:
    """Where a lorebook is in force."""

    everything: bool
    characters: tuple[str, ...]
    chat_ids: tuple[str, ...]


class Lorebook:
    """A handle that holds no state. A book has no effect until it is attached."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self._workspace = workspace
        self._name = name

    @property
    def name(self) -> str:
        return self._name

    def data(self) -> dict[str, Any]:
        """A copy of its JSON, with every field that it came with."""
        with stored_lorebooks(self._workspace) as store:
            return store.data(self._name)

    def entries(self) -> list[LorebookEntry]:
        return [
            LorebookEntry(entry.uid, entry.title, entry.keys, entry.content, entry.constant, entry.enabled)
            for entry in lorebook_format.entries(self.data(), self._name)
        ]

    def attachments(self) -> Attachments:
        with stored_lorebooks(self._workspace) as store:
            store.require(self._name)
            return Attachments(
                self._name in store.of_everything().names(),
                tuple(store.characters_with(self._name)),
                tuple(store.chats_with(self._name).values()),
            )

    def attach(
        self, chat: ChatBase | None = None, *, character: str | None = None, everything: bool = False
    ) -> None:
        """Put it in force in one chat, in the chats with a character, or in all chats. Name one of the three."""
        with self._attached(chat, character, everything) as attached:
            attached.add(self._name)

    def detach(
        self, chat: ChatBase | None = None, *, character: str | None = None, everything: bool = False
    ) -> None:
        """Undo `attach` with the same arguments."""
        with self._attached(chat, character, everything) as attached:
            attached.remove(self._name)

    def export(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        write_file(Path(path), lorebook_format.render(self.data()), overwrite=overwrite)

    @contextmanager
    def _attached(self, chat: ChatBase | None, character: str | None, everything: bool) -> Iterator[Attached]:
        character = clean_text(character or "")
        if sum(map(bool, (chat, character, everything))) != 1 or not isinstance(chat, ChatBase | None):
            raise InvalidValueError("Name exactly one of a chat, a character and everything.")
        with self._workspace.database.writing() as transaction:
            store = Lorebooks(transaction, self._workspace.owner)
            store.require(self._name)
            if chat:
                yield store.of_chat(ChatList(transaction, self._workspace.owner).get(chat.id).id)
            else:
                yield store.of_character(character) if character else store.of_everything()

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Lorebook) and other._workspace is self._workspace and other._name == self._name
        )

    def __hash__(self) -> int:
        return hash(self._name)

    def __repr__(self) -> str:
        return f"<Lorebook {self._name!r}>"


class ChatLorebooks(ChatBase):
    def lorebooks(self) -> list[Lorebook]:
        """The books in force here: this chat's, its character's, and those attached to everything."""
        with self._workspace.reading(self._id) as chat:
            here = Lorebooks(chat.connection, chat.row.owner).names()
            return [Lorebook(self._workspace, name) for name in books_in_force(chat) if name in here]

    @property
    def authors_note(self) -> AuthorsNote:
        with self._workspace.reading(self._id) as chat:
            return authors_note(chat)

    def set_authors_note(
        self,
        text: str | None = None,
        *,
        position: Position | None = None,
        depth: int | None = None,
        role: PromptRole | None = None,
        interval: int | None = None,
    ) -> AuthorsNote:
        """Change what is given, and return the note as it now is. An empty text removes it."""
        changes: dict[str, Any] = {
            "text": text,
            "position": position,
            "depth": None if depth is None else checked_count("depth", depth),
            "role": role,
            "interval": None if interval is None else checked_count("interval", interval),
        }
        with self._workspace.writing(self._id) as chat:
            given = {name: value for name, value in changes.items() if value is not None}
            return set_authors_note(chat, replace(authors_note(chat), **given))


@contextmanager
def stored_lorebooks(workspace: Workspace) -> Iterator[Lorebooks]:
    with workspace.database.reading() as transaction:
        yield Lorebooks(transaction, workspace.owner)
