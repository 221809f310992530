"""Finds a ledger's headings by their names and types, at a cost that does not grow with the cast."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from functools import reduce
from itertools import combinations_with_replacement, product
from operator import and_
from typing import Generic, TypeVar

from hitherto.memory.lore.names import Name, Wording, Words, forms

K = TypeVar("K", bound=Hashable)
V = TypeVar("V", bound=Hashable)

_NOT_INDEXED = frozenset({"the", "of", "s"})


class _Lookup(Generic[K, V]):
    def __init__(self) -> None:
        self._found: dict[K, set[V]] = {}

    def __getitem__(self, key: K) -> Set[V]:
        return self._found.get(key) or frozenset()

    def under_any(self, keys: Set[K]) -> set[V]:
        return set[V]().union(*filter(None, map(self._found.get, keys)))

    def add(self, key: K, value: V) -> None:
        self._found.setdefault(key, set()).add(value)

    def discard(self, key: K, value: V) -> None:
        self._found[key].discard(value)
        if not self._found[key]:
            del self._found[key]


_Entry = tuple[str, ...]
"""A kind of search, then what is searched for."""


class Directory:
    def __init__(self) -> None:
        self._entered: dict[Words, tuple[object, tuple[_Entry, ...]]] = {}
        self._headings: _Lookup[_Entry, Words] = _Lookup()
        self._calls: _Lookup[Words, str] = _Lookup()
        """The names and their short forms, by their first two words."""

    def enter(
        self, key: Words, names: Sequence[Name], types: Iterable[str], name_of: Callable[[str], Name]
    ) -> None:
        """With no names, the heading is taken out."""
        known, old = self._entered.get(key, (None, ()))
        if known == (now := (names, tuple(types))):
            return
        new = {("type", kind) for kind in now[1]}.union(*map(_entries, names), _leads(names))
        for entry in new.symmetric_difference(old):
            (self._headings.add if entry in new else self._headings.discard)(entry, key)
            if entry[0] == "call" and len(self._headings[entry]) == (entry in new):  # It has come or gone.
                for opening in product(*map(forms, name_of(entry[1]).words[:2])):
                    (self._calls.add if entry in new else self._calls.discard)(opening, entry[1])
        self._entered[key] = now, tuple(new)
        if not names:
            del self._entered[key]

    def of_type(self, kind: str) -> Set[Words]:
        return self._headings["type", kind]

    def having_all(self, words: Iterable[str]) -> Set[Words]:
        """The headings whose names and aliases have all these words."""
        found = sorted((self._headings["word", word] for word in words if word not in _NOT_INDEXED), key=len)
        return reduce(and_, found) if found else frozenset()

    def perhaps_leading_to(self, key: Words, names: Iterable[Name]) -> set[Words]:
        """Among them is every heading that has the key as an alias, or whose name is a part of one of the names."""
        pairs = {pair for name in names for pair in combinations_with_replacement(sorted(name.words), 2)}
        return self._headings.under_any({("alias", *key), *(("core", *pair) for pair in pairs)})

    def perhaps_called(self, wording: Wording) -> Iterator[tuple[str, Set[Words]]]:
        """Among them is every name or short form that a text has, each with the headings that it may mean."""
        for call in self._calls.under_any(wording.openings()):
            yield call, self._headings["call", call]


def _leads(names: Sequence[Name]) -> Iterator[_Entry]:
    for name in names[:1]:
        core = name.core or name.words
        yield "core", min(core), max(core)
    yield from (("alias", *alias.words) for alias in names[1:])


def _entries(name: Name) -> Iterator[_Entry]:
    yield from (("word", form) for word in name.words for form in forms(word) - _NOT_INDEXED)
    yield from (("call", call) for call in (name.text, *name.short_forms()))
