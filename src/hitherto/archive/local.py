"""What it takes to hold chats in a library in memory, while a browser keeps their archive."""

import threading
from collections.abc import Mapping
from typing import Protocol

from hitherto.archive.restoring import restore
from hitherto.archive.storing import erase_chat
from hitherto.errors import FileError, InvalidValueError
from hitherto.formats.archive import read_parts
from hitherto.jobs.workspace import Workspace
from hitherto.operations.archiving import PathsRead, parts_of, plan_parts
from hitherto.store.archive_rows import set_user_documents, user_document_bodies
from hitherto.store.chats import ChatList


class _Library(Protocol):
    _workspace: Workspace


class PartTracker:
    """Follows one family, and tells which parts of its archive have changed."""

    def __init__(self, library: _Library, chat_id: str, held: Mapping[str, str] | None = None) -> None:
        """`held` are the parts that the other side has already."""
        self._workspace = library._workspace
        with self._workspace.reading(chat_id) as chat:
            self.family = chat.row.family
        self._hashes = {key: hash(text) for key, text in (held or {}).items()}
        self._stamps: dict[str, object] = {}
        self._paths_read: PathsRead = {}
        self._lock = threading.Lock()

    def changes(self) -> dict[str, str | None]:
        """Since the last call, each with its new text, or None if it is gone."""
        with self._lock, self._workspace.database.reading() as transaction:
            rows = ChatList(transaction, self._workspace.owner).family(self.family)
            chats = [self._workspace.open(transaction, row) for row in rows]
            parts = plan_parts(chats, self._paths_read) if chats else {}
            texts = {key: part.text() for key, part in parts.items() if part.stamp != self._stamps.get(key)}
            changed = {key: text for key, text in texts.items() if hash(text) != self._hashes.get(key)}
            gone = dict.fromkeys(self._hashes.keys() - parts.keys())
            self._hashes = {key: hash(texts[key]) if key in texts else self._hashes[key] for key in parts}
            self._stamps = {key: part.stamp for key, part in parts.items()}
            return changed | gone


def restore_parts(library: _Library, parts: Mapping[str, str]) -> list[str]:
    """The ids that the archive's chats have in the library. They follow its settings."""
    workspace = library._workspace
    try:
        archive = read_parts(parts)
        with workspace.database.writing() as transaction:
            restored = restore(workspace, transaction, archive, as_it_was=False)
    except FileError as error:
        raise FileError(f"The saved chat {error}") from None
    return restored.known + restored.added


def move_family(source: _Library, target: _Library, chat_id: str) -> list[str]:
    """The ids that its chats have in the target. They leave the source only once the target has them."""
    if source._workspace.database.backend is target._workspace.database.backend:
        raise InvalidValueError("A chat can be moved only to a library in another database.")
    while True:
        with source._workspace.reading(chat_id) as chat:
            parts, rows = parts_of(chat, family=True), chat.chats.family(chat.row.family)
        ids = restore_parts(target, parts)
        # Holding both locks at once could deadlock with a move the other way, so check afterwards.
        with source._workspace.writing(chat_id) as chat:
            if chat.chats.family(chat.row.family) == rows:
                for row in rows:
                    erase_chat(chat.open(row))
                break
    source._workspace.database.scrub()
    return ids


class _Copied(dict[tuple[str, str], int]):
    """Hashes of the documents as they were when they were last copied into this library."""


def copy_belongings(source: _Library, target: _Library) -> None:
    """All but the chats, keys included. Doing it again brings what has changed in the source, and only that."""
    theirs, ours = source._workspace, target._workspace
    if not ours.database.in_memory:
        raise InvalidValueError("Belongings are copied only into a library in memory.")
    with theirs.database.reading() as transaction:
        bodies = user_document_bodies(transaction, theirs.owner)
    keys, hashes = theirs.database.keys.read(theirs.owner), {key: hash(body) for key, body in bodies.items()}
    with ours.database.writing() as transaction:
        copied = ours._caches.of(_Copied)
        changes = {key: bodies.get(key) for key in hashes | copied if hashes.get(key) != copied.get(key)}
        set_user_documents(transaction, ours.owner, changes)
        ours.database.keys.write(ours.owner, keys)
        if changes:
            ChatList(transaction, ours.owner).update_all()
        copied.clear()
        copied.update(hashes)
