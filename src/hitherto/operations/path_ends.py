"""The first and the newest messages of a chat, which the parts of one context all ask for."""

from functools import cache

from hitherto.memory.spans import END
from hitherto.store.path import Path
from hitherto.timeline.messages import Message


class PathEnds:
    """It reads each message once, so it does not see what is written after it was made."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._first = cache(lambda limit: path.between(limit=limit))
        self._newest: list[Message] = []
        self._has_all = False

    def first(self, limit: int) -> list[Message]:
        return self._first(limit)

    def last(self, limit: int, *, start: int = 0) -> list[Message]:
        """In order, and none before the position `start`."""
        reached, lacking = self._newest[0].position if self._newest else END, limit - len(self._newest)
        if lacking > 0 and reached > start and not self._has_all:
            earlier = self._path.before(reached, lacking, after=max(start - 1, 0))
            self._newest, self._has_all = earlier + self._newest, not start and len(earlier) < lacking
        return [message for message in self._newest[-limit:] if message.position >= start]
