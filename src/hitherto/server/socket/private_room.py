"""The room of one socket's library in memory. Nothing else can reach it, and it ends with the socket."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, Self

from starlette.concurrency import run_in_threadpool
from starlette.types import Scope

from hitherto.errors import HithertoError
from hitherto.handles import workspace_of
from hitherto.library import Library
from hitherto.server.errors import RefusedError
from hitherto.server.limits import MAX_PRIVATE_BYTES, MOST_PRIVATE_LIBRARIES
from hitherto.server.metrics import Metrics
from hitherto.server.socket import protocol, tunnel
from hitherto.server.socket.private_library import PrivateLibrary
from hitherto.server.socket.room import SECONDS_BETWEEN_LOOKS, Listener, Room
from hitherto.text.faults import log_fault
from hitherto.writers.model.streaming import Streams

_MOST_ERRANDS = 200
_CALLS_AT_ONCE = 6
"""As a browser makes over HTTP. More would only take the threads that all users share."""


class PrivateRoom(Room):
    stored = False

    def __init__(self, private: PrivateLibrary, on_close: Callable[[], None]) -> None:
        super().__init__(private.library)
        self._private = private
        self._on_close = on_close
        self._in_use = asyncio.Lock()
        self._call_slots = asyncio.Semaphore(_CALLS_AT_ONCE)
        self._errands: dict[asyncio.Task[None], int] = {}
        self._pieces: list[str] = []
        self._pieces_size = 0
        self._tells_parts = False
        written, loop = asyncio.Event(), asyncio.get_running_loop()

        def hear_write() -> None:
            loop.call_soon_threadsafe(written.set)

        self._hear_write = hear_write
        private.database.listeners.append(hear_write)
        self._watching = asyncio.create_task(self._watch(written))

    @classmethod
    async def open(cls, stored: Library, counts: Counter[str]) -> Self:
        """`counts` has how many each owner has open."""
        owner = workspace_of(stored).owner
        if counts[owner] >= MOST_PRIVATE_LIBRARIES:
            message = f"You may have {MOST_PRIVATE_LIBRARIES} tabs in Incognito or Local mode. Close one."
            raise RefusedError(429, "private_limit", message)

        def count_out() -> None:
            counts[owner] -= 1

        counts[owner] += 1
        try:
            room = cls(await run_in_threadpool(PrivateLibrary, stored), count_out)
        except BaseException:
            count_out()
            raise
        await room.look()
        return room

    async def close(self) -> None:
        try:
            async with self._in_use:  # So that none has read parts and not yet told them.
                for task in (self._watching, *self._errands):
                    task.cancel()
            await self.stop_replies()
            with suppress(HithertoError):
                await self.hand_over(belongings=True)
        finally:
            self._listeners.clear()
            self._private.database.listeners.remove(self._hear_write)
            self._on_close()
            await run_in_threadpool(self._private.close)

    async def hand_over(self, *, belongings: bool = False) -> None:
        async with self._in_use:
            await self._tell_parts(belongings=belongings)

    async def play(self, asked: protocol.Chat, sender: Listener, streams: Streams, metrics: Metrics) -> None:
        async with self._in_use:
            await run_in_threadpool(self._private.belongings.refresh)
        await super().play(asked, sender, streams, metrics)

    async def restore_plain(self, asked: protocol.RestoreConversation) -> None:
        await self.stop_replies({asked.conversation_id})
        async with self._in_use:
            await run_in_threadpool(self._private.restore_plain, asked.conversation_id, asked.messages)

    def join(self, piece: protocol.Piece) -> str | None:
        """The whole message, at its last piece."""
        self._pieces_size += len(piece.text)
        fits = self._pieces_size <= MAX_PRIVATE_BYTES
        self._pieces.append(piece.text)
        whole = "".join(self._pieces) if piece.last and fits else None
        if piece.last or not fits:
            self._pieces = []
        if piece.last:
            self._pieces_size = 0
            if not fits:
                limit = f"Incognito and Local take {MAX_PRIVATE_BYTES >> 20} MiB at once."
                raise RefusedError(413, "too_large", f"{limit} Use Server mode for this.")
        return whole

    def start(self, errand: Callable[[], Coroutine[Any, Any, None]], size: int) -> None:
        """Beside the others, so that a slow one holds up nothing."""
        is_too_much = self._errands and size + sum(self._errands.values()) > MAX_PRIVATE_BYTES
        if is_too_much or len(self._errands) >= _MOST_ERRANDS:
            raise RefusedError(429, "rate_limit", "Too many calls are under way. Wait for their answers.")
        self._tells_parts = True
        self._errands[task := asyncio.create_task(errand())] = size
        task.add_done_callback(self._errands.pop)

    async def run(self, asked: protocol.Errand, socket_scope: Scope) -> protocol.Answer:
        match asked:
            case protocol.Call():
                return await self._call(asked, socket_scope)
            case protocol.RestoreParts():
                await self._change(asked.family, lambda: self._private.restore(asked))
            case protocol.Release():
                await self._change(asked.family, lambda: self._private.release(asked.family))
        await self.hand_over()
        return protocol.Answer(call_id=asked.call_id)

    async def _call(self, call: protocol.Call, socket_scope: Scope) -> protocol.Answer:
        if not self._in_use.locked():
            async with self._in_use:
                await run_in_threadpool(self._private.belongings.refresh)
        async with self._call_slots:
            answer = await tunnel.answer(socket_scope, call, self.library)
        if call.method != "GET":
            await self.hand_over(belongings=True)
        return answer

    async def _change(self, family: str, change: Callable[[], None]) -> None:
        rows = (await run_in_threadpool(self._private.families)).get(family, [])
        await self.stop_replies({row.public_id for row in rows})
        async with self._in_use:
            await self._tell_parts(belongings=False)
            await run_in_threadpool(change)

    async def _tell_parts(self, *, belongings: bool) -> None:
        """Only to a client that has run an errand. One that restores plain messages has no use for them."""
        if self._tells_parts:
            for parts in await run_in_threadpool(self._private.changed_parts, belongings=belongings):
                self.tell(parts)

    async def _watch(self, written: asyncio.Event) -> None:
        """For what the queue and the replies write."""
        while await written.wait():
            await asyncio.sleep(SECONDS_BETWEEN_LOOKS)
            written.clear()
            try:
                await self.hand_over()
                await self.look()
            except Exception as error:
                log_fault(error)
