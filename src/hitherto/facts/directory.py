"""Finds a fact index's name groups by their names and types, at a cost that does not grow with the cast."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from itertools import combinations_with_replacement, product
from typing import Generic, TypeVar

from hitherto.facts.names import Name, Wording, Words, forms

K = TypeVar("K", bound=Hashable)
V = TypeVar("V", bound=Hashable)

_NOT_INDEXED = frozenset({"the", "of", "s"})


class _Lookup(Generic[K, V]):
    """Most keys have one value, and a tuple takes a quarter of the room of a set."""

    def __init__(self) -> None:
        self._found: dict[K, tuple[V] | set[V]] = {}

    def __getitem__(self, key: K) -> Collection[V]:
        return self._found.get(key, ())

    def under_any(self, keys: Iterable[K]) -> set[V]:
        return set[V]().union(*filter(None, map(self._found.get, keys)))

    def add(self, key: K, value: V) -> None:
        if isinstance(found := self._found.get(key), set):
            found.add(value)
        else:
            self._found[key] = {*found, value} if found else (value,)

    def discard(self, key: K, value: V) -> None:
        if len(found := self._found[key]) == 1:
            if value in found:
                del self._found[key]
        elif isinstance(found, set):
            found.discard(value)


_Entry = tuple[str, ...]
"""A kind of search, then what is searched for."""


class Directory:
    def __init__(self) -> None:
        self._entered: dict[Words, tuple[Sequence[Name], tuple[str, ...]]] = {}
        self._name_groups: _Lookup[_Entry, Words] = _Lookup()
        self._calls: _Lookup[Words, str] = _Lookup()
        """The names and their short forms, by their first two words."""

    def enter(
        self, key: Words, names: Sequence[Name], types: Iterable[str], name_of: Callable[[str], Name]
    ) -> None:
        """With no names, the name group is taken out."""
        if (known := self._entered.get(key)) == (now := (names, tuple(types))):
            return
        new = _entries(*now)
        for entry in new ^ _entries(*known) if known else new:
            (self._name_groups.add if entry in new else self._name_groups.discard)(entry, key)
            if entry[0] == "call" and len(self._name_groups[entry]) == (entry in new):  # It has come or gone.
                for opening in product(*map(forms, name_of(entry[1]).words[:2])):
                    (self._calls.add if entry in new else self._calls.discard)(opening, entry[1])
        self._entered[key] = now
        if not names:
            del self._entered[key]

    def of_type(self, kind: str) -> Collection[Words]:
        return self._name_groups["type", kind]

    def having_all(self, words: Iterable[str]) -> Set[Words]:
        """The name groups whose names and aliases have all these words."""
        found = sorted(
            (self._name_groups["word", word] for word in words if word not in _NOT_INDEXED), key=len
        )
        return set(found[0]).intersection(*found[1:]) if found else frozenset()

    def perhaps_leading_to(self, key: Words, names: Iterable[Name]) -> set[Words]:
        """Among them is every name group that has the key as an alias, or whose name is a part of one of the names."""
        pairs = {pair for name in names for pair in combinations_with_replacement(sorted(name.words), 2)}
        return self._name_groups.under_any({("alias", *key), *(("core", *pair) for pair in pairs)})

    def perhaps_called(self, wording: Wording) -> Iterator[tuple[str, Collection[Words]]]:
        """Among them is every name or short form that a text has, each with the name groups that it may mean."""
        for call in self._calls.under_any(wording.openings()):
            yield call, self._name_groups["call", call]


def _entries(names: Sequence[Name], types: Iterable[str]) -> set[_Entry]:
    entries: set[_Entry] = {("type", kind) for kind in types}
    for at, name in enumerate(names):
        entries.update(("word", form) for word in name.words for form in forms(word) - _NOT_INDEXED)
        entries.update(("call", call) for call in (name.text, *name.short_forms()))
        core = name.core or name.words
        entries.add(("alias", *name.words) if at else ("core", min(core), max(core)))
    return entries


# What has been worked out of where a fact index's names lead. It outlasts the changes that cannot touch it.


class KnownAliasLinks:
    def __init__(self, apart: Mapping[Words, Set[Words]]) -> None:
        self.apart = apart
        """The splits under which it holds."""
        self.alias_links: dict[Words, set[Words]] = {}
        self.roots: dict[Words, Words] = {}
        self.followed_from: defaultdict[Words, set[Words]] = defaultdict(set)

    def forget(self, changed: Mapping[Words, Sequence[Name]], directory: Directory) -> None:
        """Forget some name groups, given with their names old and new, and all that may lead to them."""
        if not (self.alias_links or self.roots):
            return
        waiting = set(changed).union(*(directory.perhaps_leading_to(*pair) for pair in changed.items()))
        while waiting:
            key = waiting.pop()
            self.alias_links.pop(key, None)
            self.roots.pop(key, None)
            waiting.update(self.followed_from.pop(key, ()))
