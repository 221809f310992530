"""Carries one call to the model's server, and its answer back as it comes. A client that hangs up ends the call."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

import httpx2
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from hitherto.errors import ModelError
from hitherto.proxy.reply import Answer
from hitherto.server.errors import RefusedError, answer_to
from hitherto.settings.connection import Connection
from hitherto.writers.model import transport
from hitherto.writers.model.failures import without_secret
from hitherto.writers.model.streaming import Streams, whole_body

_VIA, _THIS_SERVER = "x-hitherto-via", secrets.token_hex(8)
# Each list has the starts of names.
_OF_ONE_HOP = ("connection", "keep-alive", "transfer-", "te", "trailer", "upgrade", "proxy-", "x-hitherto-")
_NOT_SENT_ON = (
    *_OF_ONE_HOP,
    *("host", "content-", "accept-encoding", "expect"),
    *("origin", "referer", "sec-", "forwarded", "x-forwarded-"),
    *("authorization", "cookie", "api-key", "x-api-key"),  # Those are for Hitherto.
)
_NOT_SENT_BACK = (
    *_OF_ONE_HOP,
    *("content-length", "content-encoding", "content-security-", "date", "server", "alt-svc", "strict-"),
    *("set-cookie", "access-control-"),
)


@dataclass(frozen=True, slots=True)
class Call:
    connection: Connection
    route: str
    headers: Headers
    """The client's."""
    content: bytes | None = None


def refuse_a_loop(headers: Headers) -> None:
    if _THIS_SERVER in headers.get(_VIA, ""):
        raise RefusedError(
            508,
            "loop",
            "Hitherto's connection points at Hitherto itself. Give it the model server's address.",
        )


class Relay(Response):
    def __init__(
        self,
        streams: Streams,
        call: Call,
        report: Mapping[str, str] | None = None,
        keep: Callable[[Answer], Awaitable[None]] | None = None,
        count: Callable[[Answer], Awaitable[None]] | None = None,
    ) -> None:
        """`keep` gets a whole answer, and `count` any that was begun, before the client's next request can come."""
        super().__init__()
        self._streams = streams
        self._call = call
        self._report = [(name.lower().encode(), value.encode()) for name, value in (report or {}).items()]
        self._keep = keep
        self._count = count
        # A hang-up before any answer has cost the prompt.
        self._answer: Answer | None = Answer()
        self._is_streaming = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        relaying, hang_up = asyncio.create_task(self._relay(send)), asyncio.create_task(_hang_up(receive))
        try:
            await asyncio.wait((relaying, hang_up), return_when=asyncio.FIRST_COMPLETED)
        finally:
            hang_up.cancel()
            relaying.cancel()
            await asyncio.wait((relaying,))
            await self._charge()
        if not relaying.cancelled():
            relaying.result()

    async def _relay(self, send: Send) -> None:
        call = self._call
        try:
            async with self._streams.open(
                call.connection, call.route, call.content, _sent_on(call)
            ) as response:
                is_stream = "event-stream" in response.headers.get("content-type", "")
                await (self._stream if is_stream and response.is_success else self._whole)(response, send)
        except ModelError as error:
            failure = answer_to(error)
            if self._is_streaming:
                await _send_body(send, b"\n\ndata: " + failure.body + b"\n\n")
            else:
                self._answer = None
                await self._start(send, failure.status_code, failure.raw_headers)
                await _send_body(send, bytes(failure.body))

    async def _stream(self, response: httpx2.Response, send: Send) -> None:
        await self._start(send, response.status_code, _sent_back(response))
        self._answer = answer = Answer()
        self._is_streaming, size = True, 0
        async for raw in response.aiter_bytes():
            piece = self._without_secret(raw)
            if (size := size + len(piece)) > transport.MAX_RESPONSE_BYTES:
                self._keep = None
            elif self._keep or self._count:
                answer.feed(piece)
            if answer.is_done:
                await self._hand_over(answer)
            await _send_body(send, piece, more=True)
        await self._hand_over(answer)
        await _send_body(send, b"")

    async def _whole(self, response: httpx2.Response, send: Send) -> None:
        connection, answer = self._call.connection, Answer()
        self._answer = answer if response.is_success else None
        content = self._without_secret(await whole_body(connection, response))
        if response.is_success:
            answer.feed(content)
            await self._hand_over(answer)
        else:
            # It raises for a redirect, which would take the client's key elsewhere.
            transport.failure_of(connection, response, "")
        length = (b"content-length", b"%d" % len(content))
        await self._start(send, response.status_code, [*_sent_back(response), length])
        await _send_body(send, content)

    def _without_secret(self, content: bytes) -> bytes:
        """An error may quote the key, and may come with any status."""
        return without_secret(content.decode("latin-1"), self._call.connection).encode("latin-1")

    async def _hand_over(self, answer: Answer) -> None:
        keep, self._keep = self._keep, None
        if keep:
            await keep(answer)
        await self._charge()

    async def _charge(self) -> None:
        count, self._count = self._count, None
        if count and self._answer:
            await count(self._answer)

    async def _start(self, send: Send, status: int, headers: list[tuple[bytes, bytes]]) -> None:
        await send({"type": "http.response.start", "status": status, "headers": headers + self._report})


async def _hang_up(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def _send_body(send: Send, body: bytes, *, more: bool = False) -> None:
    await send({"type": "http.response.body", "body": body, "more_body": more})


def _sent_on(call: Call) -> httpx2.Headers:
    headers = httpx2.Headers([pair for pair in call.headers.raw if not _is_among(pair[0], _NOT_SENT_ON)])
    earlier = [name for name in call.headers.get(_VIA, "").split() if name.isascii()]
    headers[_VIA] = " ".join([*earlier, _THIS_SERVER])
    return headers


def _sent_back(response: httpx2.Response) -> list[tuple[bytes, bytes]]:
    return [
        (name.lower(), value) for name, value in response.headers.raw if not _is_among(name, _NOT_SENT_BACK)
    ]


def _is_among(name: bytes, starts: tuple[str, ...]) -> bool:
    return name.decode("latin-1").lower().startswith(starts)
