"""Takes a `call` from a socket through the same guard and routes as a request, to a library in memory."""

from base64 import b64decode, b64encode
from urllib.parse import unquote

from starlette.datastructures import Headers
from starlette.types import Message, Scope

from hitherto.errors import InvalidValueError
from hitherto.library import Library
from hitherto.server.access import PRIVATE_LIBRARY
from hitherto.server.errors import RefusedError
from hitherto.server.socket import protocol

_OF_THE_STORED_LIBRARY = ("/api/connections", "/api/session")
"""The only routes that write there in any mode. Without them, nothing that comes this way can be stored."""
_OF_THE_CONNECTION = ("client", "server", "root_path", "asgi")
_HEADERS_TOLD = ("content-type", "content-disposition", "retry-after")


async def answer(socket_scope: Scope, call: protocol.Call, library: Library) -> protocol.Answer:
    try:
        body = b64decode(call.body, validate=True) if call.base64 else call.body.encode()
    except ValueError:
        raise InvalidValueError("The call's body is not base64.") from None
    unread: list[Message] = [{"type": "http.disconnect"}, {"type": "http.request", "body": body}]
    sent: list[Message] = []

    async def receive() -> Message:
        return unread.pop() if len(unread) > 1 else unread[0]

    async def send(message: Message) -> None:
        sent.append(message)

    scope = _request(socket_scope, call, len(body)) | {PRIVATE_LIBRARY: library}
    await socket_scope["app"](scope, receive, send)
    headers = Headers(raw=sent[0]["headers"])
    content = b"".join(message.get("body", b"") for message in sent)
    is_text = headers.get("content-type") == "application/json"
    return protocol.Answer(
        call_id=call.call_id,
        status=sent[0]["status"],
        headers={name: headers[name] for name in _HEADERS_TOLD if name in headers},
        body=(content if is_text else b64encode(content)).decode(),
        base64=not is_text,
    )


def _request(socket_scope: Scope, call: protocol.Call, size: int) -> dict[str, object]:
    """With the headers that opened the socket, so that it is from the same caller."""
    raw_path, _, query = call.path.partition("?")
    path = unquote(raw_path)
    if not path.startswith("/api/") or path.startswith(_OF_THE_STORED_LIBRARY):
        raise RefusedError(
            403, "route_refused", "A call reaches the routes under /api, but not connections or the session."
        )
    own = {b"content-type": call.content_type.encode(), b"content-length": b"%d" % size}
    return {key: socket_scope[key] for key in _OF_THE_CONNECTION if key in socket_scope} | {
        "type": "http",
        "http_version": "1.1",
        "scheme": "http",
        "method": call.method,
        "path": path,
        "raw_path": raw_path.encode(),
        "query_string": query.encode(),
        "headers": [*(header for header in socket_scope["headers"] if header[0] not in own), *own.items()],
    }
