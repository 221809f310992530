"""The facts of some scenes, filed by the name that their writer used. Any scene can go in or come out alone."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, count
from operator import is_not
from typing import NamedTuple

from hitherto.memory.lore.directory import Directory
from hitherto.memory.lore.leads import KnownLeads
from hitherto.memory.lore.names import Name, Words
from hitherto.memory.recaps import Fact
from hitherto.memory.spans import END
from hitherto.text.stop_words import STOP_WORDS


@dataclass(frozen=True, slots=True)
class Place:
    """Where a person's choice lies on the path."""

    position: int
    newest_id: int = 0
    """Tells what the scene around the position already held."""
    timeless: bool = False


class Placed(NamedTuple):
    """A fact, with the first and last position of its scene."""

    first: int
    last: int
    newest_id: int
    """Of the messages that it cites."""
    fact: Fact
    by_person: Place | None = None
    pinned: bool = False

    def is_after(self, place: Place) -> bool:
        """Whether it rests on something that was said after a choice was made."""
        if self.first <= place.position < self.last:
            return self.newest_id > place.newest_id
        return place.position < self.last


SceneFacts = tuple[Placed, ...]


_Order = tuple[int, int]
"""Where a fact's scene starts, and the fact's place in it."""


class _Label(NamedTuple):
    """What a fact says of its entity's names and type."""

    entity: str
    aliases: tuple[str, ...]
    entity_type: str
    guessed: bool


class Heading:
    """All that is filed under one name, in story order. Call `sum_up` after a change."""

    name: Name
    aliases: list[Name]
    guessed_types: Counter[str]

    def __init__(self) -> None:
        self.names: list[Name] = []
        self.types: Counter[str] = Counter()
        self.type = ""
        self.facts: list[Placed] = []
        self._orders: list[_Order] = []
        self._labels: dict[_Label, list[_Order]] = {}

    def add(self, order: _Order, placed: Placed) -> None:
        at = bisect_left(self._orders, order)
        self._orders.insert(at, order)
        self.facts.insert(at, placed)
        insort(self._labels.setdefault(_label(placed.fact), []), order)

    def remove(self, order: _Order, placed: Placed) -> None:
        at = bisect_left(self._orders, order)
        del self._orders[at], self.facts[at]
        orders = self._labels[_label(placed.fact)]
        del orders[bisect_left(orders, order)]
        if not orders:
            del self._labels[_label(placed.fact)]

    def sum_up(self, name_of: Callable[[str], Name]) -> None:
        """Of equally common spellings or types, the earliest counts."""
        spellings: dict[str, int] = {}
        aliases: dict[str, None] = {}
        self.types, self.guessed_types = Counter(), Counter()
        for label, orders in sorted(self._labels.items(), key=lambda pair: pair[1][0]):
            spellings[label.entity] = spellings.get(label.entity, 0) + len(orders)
            aliases |= dict.fromkeys(label.aliases)
            if label.entity_type:
                (self.guessed_types if label.guessed else self.types)[label.entity_type] += len(orders)
        self.name = name_of(max(spellings, key=spellings.__getitem__))
        self.aliases = [name_of(alias) for alias in aliases if alias.casefold() not in STOP_WORDS]  # "she"
        self.names = [self.name, *self.aliases]
        self.type = type_of([self])

    @property
    def identity(self) -> object:
        """All that decides which other headings are the same entity."""
        return self.names, self.type, bool(self.types)

    @property
    def start(self) -> _Order:
        return self._orders[0]


def _label(fact: Fact) -> _Label:
    return _Label(fact.entity, fact.aliases, fact.entity_type, fact.line.kind == "quote")


def type_of(headings: Sequence[Heading]) -> str:
    """By majority, and a model's word goes before the built-in writer's guess. Empty if nobody has said."""
    tallies = [h.types for h in headings if h.types] or [heading.guessed_types for heading in headings]
    votes = tallies[0] if len(tallies) == 1 else sum(tallies, Counter[str]())
    return max(votes, key=votes.__getitem__, default="")


class Ledger:
    def __init__(self) -> None:
        self.headings: dict[Words, Heading] = {}
        self.directory = Directory()
        self.size = 0
        """In facts."""
        self.known = KnownLeads({})
        self._scenes: Sequence[SceneFacts] = ()
        self._own: SceneFacts = ()
        self._names: dict[str, Name] = {}

    def hold(self, scenes: Sequence[SceneFacts]) -> None:
        """Come to hold exactly these scenes, filing only those that it does not hold yet."""
        before, now = _differing(self._scenes, scenes)
        gone = [(scene[0].first, scene) for key in before.keys() - now if (scene := before[key])]
        new = [(scene[0].first, scene) for key in now.keys() - before if (scene := now[key])]
        self._scenes = tuple(scenes)
        own, self._own = self._own, ()
        self._file([*gone, (END, own)], new)

    def add_own(self, facts: SceneFacts) -> None:
        """What people wrote, as a last scene, until the next `hold`."""
        self._own = facts
        self._file([], [(END, facts)])

    def name(self, text: str) -> Name:
        if text not in self._names:
            self._names[text] = Name.of(text)
        return self._names[text]

    def in_story_order(self, keys: Iterable[Words]) -> list[Words]:
        return sorted(keys, key=lambda key: self.headings[key].start)

    def _file(self, gone: Sequence[tuple[int, SceneFacts]], new: Sequence[tuple[int, SceneFacts]]) -> None:
        self.size += sum(len(scene) for _, scene in new) - sum(len(scene) for _, scene in gone)
        touched: dict[Words, Heading] = {}
        for change, scenes in ((Heading.remove, gone), (Heading.add, new)):
            for start, scene in scenes:
                for at, placed in enumerate(scene):
                    key = self.name(placed.fact.entity).words
                    touched[key] = self.headings.get(key) or self.headings.setdefault(key, Heading())
                    change(touched[key], (start, at), placed)
        changed: dict[Words, list[Name]] = {}
        for key, heading in touched.items():
            names, identity = heading.names, heading.identity
            if heading.facts:
                heading.sum_up(self.name)
                self.directory.enter(key, heading.names, heading.types or heading.guessed_types, self.name)
            else:
                del self.headings[key]
                self.directory.enter(key, (), (), self.name)
            if not heading.facts or heading.identity != identity:
                changed[key] = [*names, *heading.names]
        self.known.forget(changed, self.directory)


def _differing(old: Sequence[SceneFacts], new: Sequence[SceneFacts]) -> list[dict[int, SceneFacts]]:
    """Each by `id` and without the start and the end that they have in common."""
    shorter = min(len(old), len(new))
    start = next(compress(count(), map(is_not, old, new)), shorter)
    end = next(compress(range(shorter - start), map(is_not, reversed(old), reversed(new))), shorter - start)
    return [{id(scene): scene for scene in scenes[start : len(scenes) - end]} for scenes in (old, new)]
