"""The rooms of the stored libraries that have a page open, kept up with what any process writes."""

import asyncio
from collections import Counter

from starlette.concurrency import run_in_threadpool

from hitherto.errors import StorageError
from hitherto.handles import workspace_of
from hitherto.library import Library
from hitherto.server.socket.room import SECONDS_BETWEEN_LOOKS, Room
from hitherto.text.faults import log_fault


class Rooms:
    def __init__(self, library: Library) -> None:
        self._database = workspace_of(library).database
        self._by_owner: dict[str, Room] = {}
        self.private_count = Counter[str]()
        """How many libraries in memory each owner has."""

    def of(self, library: Library) -> Room:
        """Enter it before the next await, since an empty room is closed."""
        return self._by_owner.setdefault(workspace_of(library).owner, Room(library))

    async def watch(self) -> None:
        """One query a look, however many pages are open."""
        seen: dict[str, int] = {}
        while True:
            await asyncio.sleep(SECONDS_BETWEEN_LOOKS)
            self._by_owner = {owner: room for owner, room in self._by_owner.items() if not room.is_empty}
            if not (rooms := dict(self._by_owner)):
                continue
            try:
                stamps = await run_in_threadpool(self._database.stamps, list(rooms))
                for owner, room in rooms.items():
                    if stamps.get(owner) != seen.get(owner):
                        await room.look()
                seen = stamps
            except StorageError:
                continue
            except Exception as error:
                log_fault(error)

    async def stop_replies(self) -> None:
        await asyncio.gather(*(room.stop_replies() for room in self._by_owner.values()))
