"""How much each user may have under way at once, so that nobody takes the threads that all of them share."""

import asyncio
from contextlib import AbstractAsyncContextManager, nullcontext
from weakref import WeakValueDictionary

from starlette.types import Scope

from hitherto.server.errors import RefusedError
from hitherto.server.options import MOST_CALLS_AT_ONCE, MOST_REQUESTS_AT_ONCE, MOST_SOCKETS, PROXY_ROUTES
from hitherto.store.accounts import OPERATOR


class Lanes:
    def __init__(self) -> None:
        self._lanes = WeakValueDictionary[tuple[str, str], asyncio.Semaphore]()

    def place_for(self, owner: str, scope: Scope) -> AbstractAsyncContextManager[None]:
        """A request waits for its place. A socket, which would wait for ever, is refused."""
        if scope["type"] == "http" and not scope["path"].startswith(PROXY_ROUTES):
            return self._lane(owner, "requests", MOST_REQUESTS_AT_ONCE)
        if owner == OPERATOR:
            return nullcontext()
        if scope["type"] == "http":
            return self._lane(owner, "proxy", MOST_CALLS_AT_ONCE)
        if (sockets := self._lane(owner, "sockets", MOST_SOCKETS)).locked():
            raise RefusedError(429, "rate_limit", f"You may have {MOST_SOCKETS} sockets open.")
        return sockets

    def _lane(self, owner: str, kind: str, width: int) -> asyncio.Semaphore:
        return self._lanes.setdefault((owner, kind), asyncio.Semaphore(width))
