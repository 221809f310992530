"""A Lorebook that a person wrote, and the library's side of them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hitherto.chat.base import ChatBase
from hitherto.errors import InvalidValueError
from hitherto.formats import lorebook as lorebook_format
from hitherto.formats.writing import write_file
from hitherto.jobs.workspace import Workspace
from hitherto.store.chats import ChatList
from hitherto.store.lorebooks import Attached, Lorebooks, lorebook_name, store_lorebook
from hitherto.text.clean import clean_json, clean_text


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
        with _reading(self._workspace) as store:
            return store.data(self._name)

    def entries(self) -> list[LorebookEntry]:
        return [
            LorebookEntry(entry.uid, entry.title, entry.keys, entry.content, entry.constant, entry.enabled)
            for entry in lorebook_format.entries(self.data(), self._name)
        ]

    def attachments(self) -> Attachments:
        with _reading(self._workspace) as store:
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
        return isinstance(other, Lorebook) and (other._workspace, other._name) == (
            self._workspace,
            self._name,
        )

    def __hash__(self) -> int:
        return hash(self._name)

    def __repr__(self) -> str:
        return f"<Lorebook {self._name!r}>"


class LibraryLorebooks:
    _workspace: Workspace

    def lorebooks(self) -> list[Lorebook]:
        """In alphabetical order."""
        with _reading(self._workspace) as store:
            return [Lorebook(self._workspace, name) for name in store.names()]

    def lorebook(self, name: str) -> Lorebook:
        with _reading(self._workspace) as store:
            store.require(name := lorebook_name(name))
        return Lorebook(self._workspace, name)

    def save_lorebook(self, name: str, data: dict[str, Any]) -> Lorebook:
        """Add a book in SillyTavern's JSON shape. One of the same name is replaced, and stays attached."""
        data = clean_json(data)
        if not lorebook_format.is_lorebook(data):
            raise InvalidValueError("A lorebook is a dict with 'entries', each with its 'key' and 'content'.")
        with self._workspace.database.writing() as transaction:
            return Lorebook(self._workspace, store_lorebook(transaction, self._workspace.owner, name, data))

    def delete_lorebook(self, name: str) -> None:
        """It is detached everywhere, and its text is erased from the file."""
        with self._workspace.database.writing() as transaction:
            Lorebooks(transaction, self._workspace.owner).delete(lorebook_name(name))
        self._workspace.database.scrub()


@contextmanager
def _reading(workspace: Workspace) -> Iterator[Lorebooks]:
    with workspace.database.reading() as transaction:
        yield Lorebooks(transaction, workspace.owner)
