"""The large things that libraries keep in memory, under one limit for the whole process."""

import threading
from collections import Counter
from collections.abc import Mapping
from itertools import count
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar
from weakref import WeakSet

T = TypeVar("T")

_MOST_BYTES = 400_000_000
"""Beside the largest thing of each kind, so that any one chat fits. A chat of 10,000 messages takes 90 MB."""


class _Item(NamedTuple, Generic[T]):
    thing: T
    family: str
    sizes: Mapping[int, int]
    turn: int


class Shelf(Generic[T]):
    """One library's things of one kind. Whatever was used longest ago, on any shelf, makes room."""

    _all: ClassVar["WeakSet[Shelf[Any]]"] = WeakSet()
    _lock: ClassVar = threading.Lock()
    _turns: ClassVar = count()

    def __init__(self) -> None:
        self._items: dict[str, _Item[T]] = {}
        with self._lock:
            self._all.add(self)

    def get(self, name: str) -> T | None:
        item = self._items.get(name)
        return None if item is None else item.thing

    def take(self, name: str) -> T | None:
        with self._lock:
            item = self._items.pop(name, None)
        return None if item is None else item.thing

    def of_family(self, family: str) -> list[T]:
        """The last used first."""
        with self._lock:
            return [item.thing for item in reversed(self._items.values()) if item.family == family]

    def keep(self, name: str, thing: T, family: str, sizes: Mapping[int, int]) -> None:
        """`sizes` are in bytes, by the `id` of each part, so that a part which things share counts once."""
        with self._lock:
            old = self._items.pop(name, None)
            self._items[name] = _Item(thing, family, sizes, next(self._turns))
            if old is None or old.sizes != sizes:
                self._make_room()

    def _make_room(self) -> None:
        items = [(item, shelf, name) for shelf in self._all for name, item in shelf._items.items()]
        largest: Counter[type] = Counter()
        for item, shelf, _ in items:
            largest[type(shelf)] = max(largest[type(shelf)], sum(item.sizes.values()))
        room, counted = _MOST_BYTES + largest.total(), set[int]()
        for item, shelf, name in sorted(items, key=lambda found: found[0].turn, reverse=True):
            room -= sum(item.sizes[part] for part in item.sizes.keys() - counted)
            counted.update(item.sizes)
            if room < 0:
                del shelf._items[name]
