"""What a library keeps in memory between calls."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from hitherto.text.memo import Memo

T = TypeVar("T")


class Caches:
    """One object of each kind for a library, which goes when the library does.

    Another process may write at any time and a transaction may be rolled back, so a cache is either keyed by
    content or checked against the database on each use.
    """

    def __init__(self) -> None:
        self.memo = Memo()
        self._by_kind: dict[object, Any] = {}

    def of(self, kind: Callable[[], T]) -> T:
        if kind not in self._by_kind:
            self._by_kind.setdefault(kind, kind())
        return cast(T, self._by_kind[kind])
