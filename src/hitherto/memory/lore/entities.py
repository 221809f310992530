"""Which of a ledger's headings are one entity. Only the names that are asked about are worked out.

A name leads to each fuller name that it is short for, and to each that has it as an alias. It joins them if
they all lead to one place, so a first name that two people bear joins neither.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain

from hitherto.memory.lore.leads import KnownLeads
from hitherto.memory.lore.ledger import Heading, Ledger
from hitherto.memory.lore.names import Name, Words
from hitherto.settings.lore import CHARACTER


class Entities:
    """An entity is known by the words of one of its headings, its root."""

    def __init__(self, ledger: Ledger, apart: Mapping[Words, Set[Words]]) -> None:
        """`apart` has the names that a person split off, each with those that it was split from."""
        self._ledger = ledger
        self._headings = ledger.headings
        self._apart = apart
        if ledger.known.apart != apart:
            ledger.known = KnownLeads(apart)
        self._leads, self._roots = ledger.known.leads, ledger.known.roots
        self._merged: dict[Words, Words] = {}
        self._members: dict[Words, list[Heading]] = {}

    def root(self, key: Words) -> Words:
        root = self.unmerged_root(key)
        while root in self._merged:
            root = self._merged[root]
        return root

    def unmerged_root(self, key: Words) -> Words:
        if key not in self._roots:
            self._roots[key] = self._end(key)
        return self._roots[key]

    def is_shared(self, key: Words) -> bool:
        """Whether a name stands alone because it could mean several entities."""
        return any(self.root(lead) != self.root(key) for lead in self._leads_of(key))

    def merge(self, key: Words, into: Words) -> None:
        if self.root(key) != self.root(into):
            self._merged[self.root(key)] = self.root(into)
            self._members.clear()

    def headings(self, root: Words) -> list[Heading]:
        """An entity's headings, the one with the fullest name first."""
        if root not in self._members:
            self._members[root] = self._find_members(root)
        return self._members[root]

    def bearers(self, name: Name) -> Iterator[Words]:
        """The entities that a name could mean, some perhaps more than once."""
        own = [name.words] * (name.words in self._headings)
        return map(self.root, own or self._fitting(name, ""))

    def find(self, names: Sequence[str]) -> Words | None:
        """A heading of the entity that once had these names, though a rebuild may have named it otherwise."""
        parsed = [self._ledger.name(name) for name in names]
        if not parsed:
            return None
        if parsed[0].words in self._headings:
            return parsed[0].words
        fitting = sorted(self._fitting(parsed[0], ""))
        if len({self.root(key) for key in fitting}) == 1:
            return fitting[0]
        # A lesser name counts only if it has not come to mean somebody else.
        keys = [name.words for name in parsed]
        return next((key for key in keys if key in self._headings and self.unmerged_root(key) in keys), None)

    def _find_members(self, root: Words) -> list[Heading]:
        found = {root, *(key for key in self._merged if self.root(key) == root)}
        waiting = list(found)
        while waiting:
            last = waiting.pop()
            near = self._ledger.directory.perhaps_leading_to(last, self._headings[last].names) - found
            joined = [key for key in near if self.root(key) == root]
            found.update(joined)
            waiting += joined

        def fullness(key: Words) -> tuple[object, ...]:
            name = self._headings[key].name
            kept = self.unmerged_root(key) == root
            return kept, name.proper, min(len(name.core), 2), key == root, len(self._headings[key].facts), key

        return [self._headings[key] for key in sorted(found, key=fullness, reverse=True)]

    def _end(self, key: Words) -> Words:
        """Where all its leads lead. Two that part ways settle it, however many people share a name."""
        reached = (other for lead in self._find_leads(key) for other in self._reach(lead) if other != key)
        ends: set[Words] = set()
        for other in reached:
            if not (ends := ends & self._reach(other) if ends else self._reach(other)):
                break
        return max(ends, default=key)

    def _reach(self, key: Words) -> set[Words]:
        reached, waiting = {key}, [key]
        while waiting:
            further = self._leads_of(waiting.pop()) - reached
            reached |= further
            waiting += further
        return reached

    def _leads_of(self, key: Words) -> set[Words]:
        if key not in self._leads:
            self._leads[key] = set(self._find_leads(key))
        return self._leads[key]

    def _find_leads(self, key: Words) -> Iterator[Words]:
        if key in self._apart:
            return
        heading = self._headings[key]
        fitting = self._fitting(heading.name, heading.type, guessed=not heading.types)
        # A writer may file a fact under "the captain" and give the real name as an alias.
        given = (self._headings.get(alias.words) for alias in heading.aliases)
        better = (other.name.words for other in given if other and _is_lesser(heading, other))
        fuller = (other for other in fitting if not _is_lesser(self._headings[other], heading))
        for lead in chain(better, fuller):
            if key not in self._apart.get(lead, ()):
                self._ledger.known.followed_from[lead].add(key)
                yield lead

    def _fitting(self, name: Name, kind: str, *, guessed: bool = True) -> Iterable[Words]:
        """The headings that have a name as an alias, or that it is short for."""
        if name.words in self._apart:
            return
        for key in self._ledger.directory.having_all(name.core or name.words):
            other = self._headings[key]
            other_kind = other.type
            same_kind = kind == other_kind or not (kind and other_kind)
            if any(alias.words == name.words for alias in other.names):
                if same_kind or guessed or not other.types:
                    yield key
            elif (same_kind or (guessed and not name.core)) and _is_short_for(
                name, other, other_kind or kind
            ):
                yield key


def _is_short_for(name: Name, heading: Heading, kind: str) -> bool:
    if kind != CHARACTER:
        return name.is_short_for_thing(heading.name)
    titles = {title for full in heading.names for title in full.titles}
    return any(name.is_short_for_person(full, titles) for full in heading.names)


def _is_lesser(heading: Heading, other: Heading) -> bool:
    name, full = heading.name, other.name
    return (full.proper and not name.proper) or name.is_short_for_person(full, full.titles)
