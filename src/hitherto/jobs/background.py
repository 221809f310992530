"""Works through the queues of a library's chats in threads, so that chatting never waits."""

import logging
import threading
import time

from hitherto.errors import ModelError, NotFoundError, StorageError
from hitherto.jobs.embedding import embed_some
from hitherto.jobs.runner import Claim, claim, run
from hitherto.jobs.schedule import Wait, revive
from hitherto.jobs.workspace import Workspace
from hitherto.store.chats import ChatList

_log = logging.getLogger("hitherto")
_LOOK_SECONDS = 0.25
_SECONDS_AFTER_A_FAULT = 30.0
_SECONDS_TO_STOP = 1.0


class Background:
    """Watches the database, not the callers, so that it also sees what other processes change."""

    def __init__(self, workspace: Workspace, threads: int) -> None:
        self._workspace = workspace
        self._stopping = threading.Event()
        self._lock = threading.Lock()
        self._seen: dict[str, object] = {}
        self._due: dict[str, float] = {}
        self._busy: set[str] = set()
        self._changed: set[str] = set()
        self._looked_at = 0.0
        self._threads = [
            threading.Thread(target=self._work, name="hitherto-queue", daemon=True) for _ in range(threads)
        ]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """A call that is under way is not waited for. Its job stays in the plan."""
        self._stopping.set()
        deadline = time.monotonic() + _SECONDS_TO_STOP
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _work(self) -> None:
        while not self._stopping.is_set():
            chat_id = self._take_turn()
            if chat_id is None:
                self._stopping.wait(_LOOK_SECONDS / 5)
                continue
            with self._lock:
                changed = chat_id in self._changed
                self._changed.discard(chat_id)
            delay = self._run_one_job(chat_id, changed=changed)
            with self._lock:
                self._busy.remove(chat_id)
                if delay is not None:
                    self._due.setdefault(chat_id, time.monotonic() + delay)

    def _take_turn(self) -> str | None:
        """The chat that has waited longest, so that one backlog starves no other chat."""
        with self._lock:
            now = time.monotonic()
            if now - self._looked_at >= _LOOK_SECONDS:
                self._looked_at = now
                self._notice_changes(now)
            due = [chat_id for chat_id, at in self._due.items() if at <= now and chat_id not in self._busy]
            if not due:
                return None
            chat_id = min(due, key=self._due.__getitem__)
            del self._due[chat_id]
            self._busy.add(chat_id)
            return chat_id

    def _notice_changes(self, now: float) -> None:
        try:
            with self._workspace.database.reading() as transaction:
                stamps = ChatList(transaction, self._workspace.owner).stamps()
        except StorageError:
            return  # The next look may find it mended; a writer gets the error itself.
        for chat_id, stamp in stamps.items():
            if self._seen.get(chat_id) != stamp:
                self._changed.add(chat_id)
                self._due[chat_id] = min(now, self._due.get(chat_id, now))
        self._seen = dict(stamps)

    def _run_one_job(self, chat_id: str, *, changed: bool) -> float | None:
        """Seconds until this chat has more to do, or None until it changes."""
        try:
            if changed:  # The server may be back by now.
                with self._workspace.writing(chat_id) as chat:
                    revive(chat, outages_only=True)
            job = claim(self._workspace, chat_id, approved=False)
            if isinstance(job, Claim):
                run(self._workspace, job)
                return 0.0
            if embed_some(self._workspace, chat_id, approved=False):
                return 0.0
        except ModelError as error:
            _log.warning("Recall does without its embedding model for now. %s", error)
            return _SECONDS_AFTER_A_FAULT
        except NotFoundError:
            return None
        except Exception:
            if not self._stopping.is_set():
                _log.exception("Background work on chat %s failed; it will be tried again.", chat_id)
            return _SECONDS_AFTER_A_FAULT
        return job.seconds if isinstance(job, Wait) else None
