"""What all the chats of a library share: the database, the model and the token counter."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection as Transaction

from hitherto.engine.backlog import has_a_backlog
from hitherto.engine.caches import Caches, LRUCache
from hitherto.engine.models import ModelAccess, Models
from hitherto.engine.transaction import ChatTransaction
from hitherto.engine.upkeep import bring_up_to_date, due_upkeep, upkeep_step
from hitherto.settings.profile import connection_for_memory
from hitherto.store.backend import DiskFullError
from hitherto.store.chats import ChatList, ChatRow
from hitherto.store.database import Database
from hitherto.text.tokens import TokenCounter

_TURN_SECONDS = 0.05
_MOST_RACES_LOST = 3
_BATCHES_IN_A_TURN = 3
_MOST_OWNERS = 128


@dataclass(frozen=True, slots=True)
class Progress:
    """How far long work has come."""

    stage: Literal["reading", "writing"]
    """The free work on scenes, then the model's calls."""
    done: int
    total: int


class Engine:
    def __init__(self, database: Database, count_tokens: TokenCounter, models: Models) -> None:
        self.database = database
        self.owner = database.owner
        self.count_tokens = count_tokens
        self.models = models
        self.caches = Caches()
        self._others: LRUCache[str, Engine] = LRUCache(_MOST_OWNERS)
        self._lock = threading.Lock()

    def of(self, owner: str) -> "Engine":
        """Another owner's, with caches of its own. They are kept for those who were here last."""
        if owner == self.owner:
            return self
        with self._lock:
            other = self._others.get(owner) or Engine(self.database.of(owner), self.count_tokens, self.models)
            self._others[owner] = other
            return other

    def model_for(self, chat: ChatTransaction) -> ModelAccess | None:
        """The model that writes this chat's memory, if one does."""
        if chat.settings.writer != "auto":
            return None
        return self.models.for_memory(chat.connection, self.owner, connection_for_memory(chat.settings))

    def access(self, memory_connection: str) -> ModelAccess | None:
        """Memory's model, whoever writes the recaps. Call it with no transaction open."""
        with self.database.reading() as transaction:
            return self.models.for_memory(transaction, self.owner, memory_connection)

    def open(self, transaction: Transaction, row: ChatRow) -> ChatTransaction:
        return ChatTransaction(transaction, row, self.count_tokens, self.caches)

    @contextmanager
    def reading(self, chat_id: str) -> Iterator[ChatTransaction]:
        """For the path and the chat's own row. Memory is read through `reading_up_to_date`."""
        with self.database.reading() as transaction, self.caches.memo.in_use():
            yield self.open(transaction, ChatList(transaction, self.owner).get(chat_id))

    @contextmanager
    def writing(self, chat_id: str) -> Iterator[ChatTransaction]:
        """Whatever is written counts as a change of this chat. Only `ChatTransaction.update` wakes background work."""
        with self.database.writing() as transaction, self.caches.memo.in_use():
            chats = ChatList(transaction, self.owner)
            row = chats.get(chat_id)
            yield (chat := self.open(transaction, row))
            if chat.row.changes == row.changes and self.database.has_written(transaction):
                chats.count_change(row)

    @contextmanager
    def reading_up_to_date(
        self, chat_id: str, progress: Callable[[Progress], None] | None = None
    ) -> Iterator[ChatTransaction]:
        """A snapshot of the chat with its upkeep done, so that every recap is true of the path. A write in it fails.

        The write lock is taken only to store upkeep that is due. `progress` is called between its batches.
        """
        races_lost, stored, was_done = 0, None, False
        while races_lost < _MOST_RACES_LOST:
            with self.reading(chat_id) as chat:
                if not due_upkeep(chat):
                    yield chat
                    return
                share = chat.spans.derived_through() / max(chat.row.last_position, 1)
            races_lost += was_done
            if stored and progress:
                progress(Progress("reading", int(share * 100), 100))
            # Batch by batch it would never catch up with a busy writer.
            is_overtaken = stored is not None and chat.row.changes != stored.changes + 1
            try:
                with self.writing(chat_id) as locked:
                    stored, was_done = locked.row, _keep_up(locked, _TURN_SECONDS if is_overtaken else 0)
            except DiskFullError:
                break
            if is_overtaken and not was_done:
                self.database.let_others_write()
        # The last resort, on a full disk or if writers undo the upkeep each time before a snapshot can begin.
        with self.database.trying() as transaction, self.caches.memo.in_use():
            bring_up_to_date(chat := self.open(transaction, ChatList(transaction, self.owner).get(chat_id)))
            with self.database.backend.only_reading(transaction):
                yield chat

    @contextmanager
    def reading_for_a_turn(self, chat_id: str) -> Iterator[ChatTransaction]:
        """As `reading_up_to_date`, but of a backlog it does a few batches at most. The chat then `is_behind`."""
        for batches_left in range(0 if self.database.watchers else _BATCHES_IN_A_TURN, -1, -1):
            with self.reading(chat_id) as chat:
                if not (is_behind := has_a_backlog(chat)) and due_upkeep(chat):
                    break
                if not (is_behind and batches_left and due_upkeep(chat)):
                    chat.is_behind = is_behind
                    yield chat
                    return
            with suppress(DiskFullError), self.writing(chat_id) as locked:
                upkeep_step(locked)
        with self.reading_up_to_date(chat_id) as chat:
            yield chat

    @contextmanager
    def writing_up_to_date(
        self, chat_id: str, progress: Callable[[Progress], None] | None = None
    ) -> Iterator[ChatTransaction]:
        """As `writing`, for a change that rests on the chat's memory. Long upkeep is done outside the lock."""
        while True:
            with self.writing(chat_id) as chat:
                if _keep_up(chat, _TURN_SECONDS):
                    yield chat
                    return
            with self.reading_up_to_date(chat_id, progress):
                pass

    def close(self) -> None:
        self.models.close()
        self.database.close()
        self.caches.clear()
        with self._lock:
            self._others.clear()


def _keep_up(chat: ChatTransaction, seconds: float) -> bool:
    """Do a batch of upkeep, and more while there is time. True once nothing is left."""
    deadline = time.monotonic() + seconds
    while not upkeep_step(chat):
        if time.monotonic() >= deadline:
            return False
    return True
