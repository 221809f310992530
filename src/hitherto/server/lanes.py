"""How much each user may have under way at once, so that nobody takes the threads that all of them share."""

import asyncio
from contextlib import AbstractAsyncContextManager, nullcontext
from weakref import WeakValueDictionary

from starlette.types import Scope

from hitherto.accounts.callers import Caller
from hitherto.server.door import PROXY_ROUTES
from hitherto.server.errors import RefusedError
from hitherto.server.limits import MOST_CALLS_AT_ONCE, MOST_REQUESTS_AT_ONCE, MOST_SOCKETS


class Lanes:
    def __init__(self) -> None:
        self._lanes = WeakValueDictionary[tuple[str, str], asyncio.Semaphore]()

    def place_for(self, caller: Caller, scope: Scope) -> AbstractAsyncContextManager[None]:
        """A request waits for its place. A socket, which would wait for ever, is refused."""
        if scope["type"] == "http" and not scope["path"].startswith(PROXY_ROUTES):
            return self._lane(caller, "requests", MOST_REQUESTS_AT_ONCE)
        if caller.is_operator:
            return nullcontext()
        if scope["type"] == "http":
            return self._lane(caller, "proxy", MOST_CALLS_AT_ONCE)
        if (sockets := self._lane(caller, "sockets", MOST_SOCKETS)).locked():
            raise RefusedError(429, "rate_limit", f"You may have {MOST_SOCKETS} sockets open.")
        return sockets

    def _lane(self, caller: Caller, kind: str, width: int) -> asyncio.Semaphore:
        return self._lanes.setdefault((caller.owner, kind), asyncio.Semaphore(width))
