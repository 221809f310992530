"""Works through the queues of every owner's chats in this process's threads, in a fair order."""

import heapq
import math
import threading
import time
from collections import OrderedDict
from typing import Protocol

from hitherto.engine.engine import Engine
from hitherto.errors import StorageError
from hitherto.jobs.runner import LOOK_SECONDS, Idle, WorkerSignals, run_next_job
from hitherto.jobs.schedule import Wait
from hitherto.store.sqlite import Sqlite
from hitherto.store.wakes import ChatAddress, woken_since

# Whose turn it is: owners go round, and so do each owner's chats, so that no backlog starves another.


class FairScheduler:
    """A chat is ready, in its turn, waiting for a time, or unknown. Not safe for threads."""

    def __init__(self) -> None:
        self.in_turn: set[ChatAddress] = set()
        self._ready: OrderedDict[str, OrderedDict[ChatAddress, None]] = OrderedDict()
        self._woken: set[ChatAddress] = set()
        self._waiting: dict[ChatAddress, float] = {}
        self._times: list[tuple[float, ChatAddress]] = []

    def wake(self, chat: ChatAddress) -> None:
        self._woken.add(chat)
        if chat not in self.in_turn:
            self._make_ready(chat)

    def begin_turn(self, now: float) -> ChatAddress | None:
        while self._times and self._times[0][0] <= now:
            at, chat = heapq.heappop(self._times)
            if self._waiting.get(chat) == at:
                self._make_ready(chat)
        if not self._ready:
            return None
        owner, chats = self._ready.popitem(last=False)
        chat, _ = chats.popitem(last=False)
        if chats:
            self._ready[owner] = chats
        self._woken.discard(chat)
        self.in_turn.add(chat)
        return chat

    def end_turn(self, chat: ChatAddress, again_at: float | None) -> None:
        self.in_turn.remove(chat)
        if chat in self._woken:
            self._make_ready(chat)
        elif again_at is not None:
            self._waiting[chat] = again_at
            heapq.heappush(self._times, (again_at, chat))

    def next_time(self) -> float | None:
        return self._times[0][0] if self._times else None

    def _make_ready(self, chat: ChatAddress) -> None:
        self._waiting.pop(chat, None)
        self._ready.setdefault(chat.owner, OrderedDict())[chat] = None


# Works through the queues of every owner's chats in this process's threads, so that chatting never waits.


class Background(Protocol):
    def stop(self, seconds: float) -> None:
        """Start no more turns, and wait a while for those under way. An unfinished job stays in the plan."""


def start_background(engine: Engine, threads: int) -> Background:
    if isinstance(engine.database.backend, Sqlite):
        return Watcher(engine, threads)
    from hitherto.jobs.postgres_workers import Worker

    return Worker(engine, threads)


class Watcher:
    """Watches a SQLite database, not the callers, so that it also sees what other processes change.

    It keeps one thread, and one more for each turn under way. No other process writes to a database in memory,
    so there it sleeps until a write.
    """

    def __init__(self, engine: Engine, threads: int) -> None:
        self._engine = engine
        self._most_turns = threads
        self._scheduler = FairScheduler()
        self._changed = threading.Condition()
        self._stirred = threading.Event()
        self._signals = WorkerSignals()
        self._unseen_writes = True
        self._stamp: int | None = None
        engine.database.listeners.append(self._hear_write)
        engine.database.watchers.add(self)
        self._watcher = threading.Thread(target=self._watch, name="hitherto-watch", daemon=True)
        self._watcher.start()

    def stop(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        self._engine.database.listeners.remove(self._hear_write)
        self._engine.database.watchers.remove(self)
        self._signals.stop()
        self._stirred.set()
        self._watcher.join(seconds)
        with self._changed:
            self._changed.wait_for(lambda: not self._scheduler.in_turn, deadline - time.monotonic())

    def _hear_write(self) -> None:
        if not self._unseen_writes:
            self._unseen_writes = True
            self._stirred.set()

    def _watch(self) -> None:
        next_look = 0.0
        while not self._signals.stopping.is_set():
            if self._unseen_writes and time.monotonic() >= next_look:
                self._look()
                next_look = time.monotonic() + LOOK_SECONDS
            until = min(self._begin_turns(), next_look if self._unseen_writes else math.inf)
            self._stirred.wait(None if until == math.inf else until - time.monotonic())
            self._stirred.clear()

    def _look(self) -> None:
        self._unseen_writes = not self._engine.database.in_memory
        try:
            with self._engine.database.reading() as transaction:
                woken, self._stamp = woken_since(transaction, self._stamp)
        except StorageError:
            return  # The next look may find it mended; a writer gets the error itself.
        with self._changed:
            for chat in woken:
                self._scheduler.wake(chat)

    def _begin_turns(self) -> float:
        """When another can begin, if no turn ends and no chat is woken before."""
        with self._changed:
            while len(self._scheduler.in_turn) < self._most_turns and not self._signals.stopping.is_set():
                chat = self._scheduler.begin_turn(time.monotonic())
                if chat is None:
                    return self._scheduler.next_time() or math.inf
                threading.Thread(
                    target=self._run_next_job, args=(chat,), name="hitherto-turn", daemon=True
                ).start()
        return math.inf

    def _run_next_job(self, chat: ChatAddress) -> None:
        outcome = run_next_job(self._engine.of(chat.owner), chat.chat_id, self._signals)
        with self._changed:
            self._scheduler.end_turn(
                chat, time.monotonic() + outcome.seconds if isinstance(outcome, Wait | Idle) else None
            )
            self._changed.notify_all()
        self._stirred.set()
