"""Runs one reply: from the model to the sockets as it comes, and into the chat every few seconds."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from typing import TypedDict

from starlette.concurrency import run_in_threadpool

from hitherto import Host, Library
from hitherto.errors import HithertoError, ModelReplyError, NotFoundError, StorageError, log_fault
from hitherto.integrations.replies import ModelCalls, Received, Reply, ReplyCall
from hitherto.server.errors import FAULT
from hitherto.server.socket.protocol import Ending, Outgoing, ReplyEnded, ReplyStarted, ReplyText
from hitherto.settings.connection import Connection

_SECONDS_BETWEEN_SENDS = 0.03
_SECONDS_BETWEEN_SAVES = 2.0
_SECONDS_TO_RETRY = 30
_MOST_CHARACTERS = 1_000_000


class TurnIds(TypedDict):
    conversation_id: str
    turn_id: str


class StreamedReply:
    def __init__(
        self,
        reply: Reply,
        tell: Callable[[Outgoing], None],
        hand_over: Callable[[], Awaitable[None]],
        library: Library,
    ) -> None:
        self._reply = reply
        self._tell = tell
        self._hand_over = hand_over
        self._received = Received(reply.speaker, reply.text, reply.reasoning, others=reply.others)
        self._told = reply.text, reply.reasoning
        self._news = asyncio.Event()
        self._stopping = False
        self._has_words = bool(reply.text)
        self._in_memory = Host(library).in_memory
        self.ids = TurnIds(conversation_id=reply.chat.id, turn_id=reply.turn_id)

    def so_far(self) -> ReplyStarted:
        reply, (text, reasoning) = self._reply, self._told
        return ReplyStarted(
            **self.ids,
            kind=reply.kind,
            speaker=reply.speaker,
            message_id=reply.message_id,
            text=text,
            reasoning=reasoning,
        )

    def stop(self) -> None:
        self._stopping = True
        self._news.set()

    async def run(self, streams: ModelCalls, model: Connection) -> ReplyEnded:
        """Raises only if what came cannot be stored."""
        call = ReplyCall(self._reply, model)
        receiving = asyncio.create_task(self._receive(streams, call))
        receiving.add_done_callback(lambda _: self._news.set())
        try:
            await self._relay(receiving)
        finally:
            receiving.cancel()
            await asyncio.wait([receiving])
        ending, error = ("stopped", None) if receiving.cancelled() else receiving.result()
        text, reasoning = self._received.read()
        swipe = None
        with suppress(NotFoundError):
            swipe = await self._finish(text, reasoning)
        warning = await run_in_threadpool(call.settle)
        message_id = self._reply.message_id
        return ReplyEnded(
            **self.ids,
            message_id=message_id,
            swipe=swipe,
            text=text,
            reasoning=reasoning,
            ending=ending,
            error=error or warning,
        )

    async def _finish(self, text: str, reasoning: str) -> int | None:
        """The whole reply is in hand, so it waits for a database that is restarting."""
        for _ in range(0 if self._in_memory else _SECONDS_TO_RETRY):
            with suppress(StorageError):
                return await run_in_threadpool(self._reply.finish, text, reasoning)
            await asyncio.sleep(1)
        return await run_in_threadpool(self._reply.finish, text, reasoning)

    async def _receive(self, streams: ModelCalls, call: ReplyCall) -> tuple[Ending, str | None]:
        cut_off, refused, size = False, False, 0
        try:
            async with aclosing(call.pieces(streams)) as pieces:
                async for piece in pieces:
                    self._received.texts.append(piece.text)
                    self._received.thoughts.append(piece.reasoning)
                    self._news.set()
                    cut_off, size = cut_off or piece.cut_off, size + len(piece.text) + len(piece.reasoning)
                    refused |= piece.refused
                    if size > _MOST_CHARACTERS:
                        return "cut_off", None
            if refused:
                raise ModelReplyError("The model, or its provider's filter, refused to reply or to go on.")
            self._received.complete = not cut_off
            if self._received.read()[0] == self._received.earlier_text:
                if other := self._received.wrong_speaker:
                    asked = self._reply.speaker
                    raise ModelReplyError(f"The model replied as {other}, not as {asked}. Try again.")
                cause = "used up the reply's tokens on reasoning" if cut_off else "sent an empty reply"
                raise ModelReplyError(f"The model {cause}.")
        except HithertoError as error:
            return "failed", str(error)
        except Exception as error:
            log_fault(error)
            return "failed", FAULT
        return "cut_off" if cut_off else "done", None

    async def _relay(self, receiving: asyncio.Task[tuple[Ending, str | None]]) -> None:
        saved_at = time.monotonic()
        while not (receiving.done() or self._stopping):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), _SECONDS_BETWEEN_SAVES)
            self._news.clear()
            await self._tell_news()
            if time.monotonic() - saved_at >= _SECONDS_BETWEEN_SAVES:
                await self._save(*self._told)
                saved_at = time.monotonic()
            await asyncio.wait([receiving], timeout=_SECONDS_BETWEEN_SENDS)
        await self._tell_news()

    async def _save(self, text: str, reasoning: str) -> None:
        try:
            wanted = await run_in_threadpool(self._reply.save, text, reasoning)
            await self._hand_over()
        except HithertoError as error:
            wanted = not isinstance(error, NotFoundError)  # A database that is away may be back by the end.
        self._stopping |= not wanted

    async def _tell_news(self) -> None:
        now = self._received.read()
        # So that whoever sees its first words finds the reply in the chat.
        if now[0] and not self._has_words:
            self._has_words = True
            await self._save(*now)
        before, self._told = self._told, now
        if now != before:
            whole = not all(map(str.startswith, now, before))
            text, reasoning = now if whole else map(str.removeprefix, now, before)
            self._tell(ReplyText(**self.ids, text=text, reasoning=reasoning, whole=whole))
