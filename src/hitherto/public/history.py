"""The versions of a message's recap, a scene's recap or the running recap."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hitherto.engine.corrections import read_scene_words
from hitherto.engine.engine import Engine
from hitherto.engine.transaction import ChatTransaction
from hitherto.engine.versions import Versions, regenerate
from hitherto.errors import InvalidValueError, NotFoundError
from hitherto.memory.recaps import recap_rows
from hitherto.memory.story import Version
from hitherto.text.arguments import checked_count


class History:
    """The versions of one recap. Get it from `Chat.message_recap`, `Chat.scene_recap` or `Chat.running_recap`."""

    def __init__(self, engine: Engine, chat_id: str, read: Callable[[ChatTransaction], Versions]) -> None:
        self._engine = engine
        self._chat_id = chat_id
        self._read = read

    @property
    def text(self) -> str:
        """The recap in use, a line for each statement. Change it and give it to `edit`."""
        with self._engine.reading_up_to_date(self._chat_id) as chat:
            return self._read(chat).in_use()

    def versions(self, *, last: int | None = None) -> list[Version]:
        """Oldest first; only the newest few with `last`."""
        with self._engine.reading_up_to_date(self._chat_id) as chat:
            stored = self._read(chat)
            first = 0 if last is None else max(len(stored) - checked_count("last", last), 0)
            return [stored.version(index) for index in range(first, len(stored))]

    def version(self, number: int) -> Version:
        """One version, counted from 0 for the oldest."""
        with self._engine.reading_up_to_date(self._chat_id) as chat:
            stored = self._read(chat)
            return stored.version(_existing(stored, number))

    def select(self, number: int) -> None:
        """Make this version the one in use."""
        with self._changing() as (_, stored):
            stored.select(_existing(stored, number))

    def edit(self, text: str, *, shown: str | None = None) -> None:
        """Lines that you add are notes, and those that you change or remove are struck, in every view.

        `shown` is the `text` that you started from. Give it if memory may have changed since you read that.
        """
        if not (rows := recap_rows(text)):
            raise InvalidValueError("A recap cannot be empty. Delete the version, or forget the messages.")
        words = read_scene_words(self._engine, self._chat_id)
        with self._changing() as (_, stored):
            stored.edit(rows, recap_rows(stored.in_use() if shown is None else shown), words)

    def delete(self, number: int) -> None:
        """Delete one version."""
        with self._changing() as (_, stored):
            stored.delete(_existing(stored, number))

    def regenerate(self) -> None:
        """Put a new version at the head of the queue. It is selected once it is written."""
        with self._changing() as (chat, stored):
            regenerate(self._engine, chat, stored)

    @contextmanager
    def _changing(self) -> Iterator[tuple[ChatTransaction, Versions]]:
        with self._engine.writing_up_to_date(self._chat_id) as chat:
            yield chat, self._read(chat)
            chat.update()


def _existing(stored: Versions, number: int) -> int:
    if type(number) is not int or not 0 <= number < len(stored):
        have = f"versions 0 to {len(stored) - 1}" if len(stored) else "no stored version"
        raise NotFoundError(f"This recap has {have}, so no version {number!r:.20}.")
    return number
