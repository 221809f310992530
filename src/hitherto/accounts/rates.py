"""Limits on how often something may happen, counted in this process."""

import threading
import time

_MOST_KEYS = 50_000


class Rates:
    """A bucket for each key, which holds a minute's worth and fills again steadily."""

    def __init__(self) -> None:
        self._used: dict[str, tuple[float, float]] = {}
        self._lock = threading.Lock()

    def wait(self, key: str, per_minute: int) -> float:
        """The seconds until one more is allowed."""
        return max(self._now_used(key, per_minute) + 1 - per_minute, 0) * 60 / per_minute

    def count(self, key: str, per_minute: int) -> None:
        with self._lock:
            used = self._now_used(key, per_minute)
            self._used.pop(key, None)
            self._used[key] = used + 1, time.monotonic()
            if len(self._used) > _MOST_KEYS:
                del self._used[next(iter(self._used))]

    def _now_used(self, key: str, per_minute: int) -> float:
        used, at = self._used.get(key, (0, 0))
        return max(used - (time.monotonic() - at) * per_minute / 60, 0)
