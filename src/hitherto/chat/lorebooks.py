"""A chat's side of lorebooks that people wrote."""

from dataclasses import replace
from typing import Any

from hitherto.chat.base import ChatBase, checked_count
from hitherto.chat.library_lorebooks import Lorebook
from hitherto.context.activation.note import AuthorsNote
from hitherto.operations.lorebooks import books_in_force
from hitherto.operations.lorebooks_note import authors_note, set_authors_note
from hitherto.settings.base import Position, PromptRole
from hitherto.store.lorebooks import Lorebooks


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
