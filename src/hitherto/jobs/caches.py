"""What a library keeps in memory between calls."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any, TypeVar, cast

from hitherto.jobs.shelves import Shelf
from hitherto.text.memo import Memo

K = TypeVar("K")
T = TypeVar("T")
V = TypeVar("V")

_FULL_MEMO_BYTES = 12_000_000


class Newest(OrderedDict[K, V]):
    """Keeps the items that were set last."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self._size = size

    def __setitem__(self, key: K, value: V) -> None:
        super().__setitem__(key, value)
        self.move_to_end(key)
        if len(self) > self._size:
            del self[next(iter(self))]


class _Memos(Shelf[Memo]):
    pass


class Caches:
    """One object of each kind for a library, which goes when the library does.

    Another process may write at any time and a transaction may be rolled back, so a cache is either keyed by
    content or checked against the database on each use.
    """

    def __init__(self) -> None:
        self._by_kind: dict[object, Any] = {}

    @property
    def memo(self) -> Memo:
        shelf = self.of(_Memos)
        memo = shelf.get("")
        memo = Memo() if memo is None else memo
        shelf.keep("", memo, "", {id(memo): _FULL_MEMO_BYTES})
        return memo

    def clear(self) -> None:
        self._by_kind = {}

    def of(self, kind: Callable[[], T]) -> T:
        by_kind = self._by_kind
        return cast(T, by_kind[kind] if kind in by_kind else by_kind.setdefault(kind, kind()))
