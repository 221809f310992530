"""Keeps users within their room, without measuring it at every write."""

import time
from dataclasses import dataclass

from hitherto.accounts.callers import Caller
from hitherto.store.database import Database
from hitherto.store.usage import stored_size

_LEAST_SECONDS, _MOST_SECONDS = 2, 600
_MOST_GUESSES = 100
"""A small request, such as for a branch, can store much, so a burst of them is measured."""
_BYTES_BESIDE_A_WRITE = 10_000
"""A guess at what a request adds beside its own text: a reply, and their memory."""
_MOST_OWNERS = 50_000


@dataclass(slots=True)
class _Estimate:
    size: int
    measured_at: float
    guesses: int = 0
    may_have_shrunk: bool = False


class Storage:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._estimates: dict[str, _Estimate] = {}

    def has_room(self, caller: Caller, size: int, *, grown: bool = False) -> bool:
        """Whether this much more may be stored. If so, it is counted. `grown` says that the estimate is behind."""
        if not (limit := caller.limits.storage_bytes):
            return True
        known = self._estimates.get(caller.owner)
        if not known or _is_stale(known, is_over=known.size + size > limit, grown=grown):
            known = self._estimate(caller.owner)
        if known.size + size > limit:
            return False
        known.size += size + _BYTES_BESIDE_A_WRITE
        known.guesses += 1
        return True

    def note_deletion(self, owner: str) -> None:
        if known := self._estimates.get(owner):
            known.may_have_shrunk = True

    def forget(self, owner: str) -> None:
        """After a write of unknown size."""
        self._estimates.pop(owner, None)

    def measure(self, owner: str) -> int:
        with self._database.reading() as transaction:
            return stored_size(transaction, owner)

    def _estimate(self, owner: str) -> _Estimate:
        if len(self._estimates) >= _MOST_OWNERS:
            self._estimates.clear()
        self._estimates[owner] = estimate = _Estimate(self.measure(owner), time.monotonic())
        return estimate


def _is_stale(known: _Estimate, *, is_over: bool, grown: bool) -> bool:
    lasts = _LEAST_SECONDS if is_over or grown or known.guesses >= _MOST_GUESSES else _MOST_SECONDS
    return (is_over and known.may_have_shrunk) or time.monotonic() - known.measured_at > lasts
