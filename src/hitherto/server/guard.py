"""Stands before every route: who may call, how much they may send, and what a browser may do with the answer.

A server on loopback can be reached by any page that its user opens. Checking Host stops DNS rebinding, and
checking Origin stops the rest.
"""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hitherto.server.errors import FAULT, RefusedError, answer_to, log_fault, problem
from hitherto.server.options import MAX_REQUEST_BYTES, MAX_UPLOAD_BYTES, Options

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_POLICY_VIOLATION = 1008
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:;"
        " connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, options: Options) -> None:
        self._app = app
        self._options = options
        self._for_other_pages = CORSMiddleware(
            app, options.allowed_origins, allow_methods=["*"], allow_headers=["*"], expose_headers=["*"]
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        answer = _Answer(send)
        try:
            await self._admit(scope)(scope, _limited(scope, receive), answer)
        except RefusedError as refusal:
            if scope["type"] == "websocket":
                await send({"type": "websocket.close", "code": _POLICY_VIOLATION})
            else:
                await answer_to(refusal)(scope, receive, answer)
        except Exception as error:
            log_fault(error)
            if scope["type"] == "http" and not answer.begun:
                await problem(500, "fault", FAULT)(scope, receive, answer)

    def _admit(self, scope: Scope) -> ASGIApp:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        if _name_in(f"//{host}") not in (*_LOOPBACK, *self._options.allowed_hosts):
            raise RefusedError(403, "unknown_host", "This server has another name. See serve --allow-host.")
        if origin is None or origin.partition("://")[2].casefold() == host.casefold():
            return self._app
        if scope["path"].startswith("/v1/") and origin in self._options.allowed_origins:
            return self._for_other_pages
        raise RefusedError(403, "foreign_origin", "Pages from that origin may not call this server.")


class _Answer:
    def __init__(self, send: Send) -> None:
        self._send = send
        self.begun = False

    async def __call__(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.begun = True
            headers = MutableHeaders(scope=message)
            for name, value in _HEADERS.items():
                headers.setdefault(name, value)
        await self._send(message)


def _name_in(address: str) -> str | None:
    try:
        return urlsplit(address).hostname
    except ValueError:
        return None


def _limited(scope: Scope, receive: Receive) -> Receive:
    limit = MAX_UPLOAD_BYTES if scope["path"] == "/api/import" else MAX_REQUEST_BYTES
    complaint = f"A request holds at most {limit >> 20:,} MiB."
    announced = Headers(scope=scope).get("content-length", "")
    if announced.isascii() and announced.isdecimal() and int(announced[:30]) > limit:
        raise RefusedError(413, "too_large", complaint)
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise HTTPException(413, complaint)  # FastAPI turns any other error here into a 400.
        return message

    return counting
