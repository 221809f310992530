"""Keeps users within their room, without measuring it at every write."""

import time
from dataclasses import dataclass

from hitherto.accounts.callers import Caller
from hitherto.store.database import Database
from hitherto.store.usage import stored_size

_SECONDS_BETWEEN_MEASURES = 600
_SECONDS_IN_DOUBT = 2
_BYTES_BESIDE_A_WRITE = 10_000
"""A guess at what a request adds beside its own text: a reply, and their memory."""
_MOST_OWNERS = 50_000


@dataclass(slots=True)
class _Estimate:
    size: int
    measured_at: float


class Storage:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._estimates: dict[str, _Estimate] = {}

    def has_room(self, caller: Caller, size: int, *, grown: bool = False) -> bool:
        """Whether this much more may be stored. If so, it is counted. `grown` says that the estimate is behind."""
        if not (limit := caller.limits.storage_mb * 10**6):
            return True
        known = self._estimates.get(caller.owner)
        doubtful = grown or (known and known.size + size > limit)
        patience = _SECONDS_IN_DOUBT if doubtful else _SECONDS_BETWEEN_MEASURES
        if not known or time.monotonic() - known.measured_at > patience:
            if len(self._estimates) >= _MOST_OWNERS:
                self._estimates.clear()
            known = self._estimates[caller.owner] = _Estimate(self.measure(caller.owner), time.monotonic())
        if known.size + size > limit:
            return False
        known.size += size + _BYTES_BESIDE_A_WRITE
        return True

    def forget(self, owner: str) -> None:
        """After a deletion, or a write of unknown size."""
        self._estimates.pop(owner, None)

    def measure(self, owner: str) -> int:
        with self._database.reading() as transaction:
            return stored_size(transaction, owner)
