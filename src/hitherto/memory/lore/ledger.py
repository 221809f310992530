"""The facts of a run of scenes, filed by the name that their writer used. Scenes go on and come off the end."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple, TypeVar

from hitherto.memory.lore.names import Name, Words, forms
from hitherto.memory.recaps import Fact
from hitherto.text.stop_words import STOP_WORDS

T = TypeVar("T", bound=Hashable)

_NOT_INDEXED = frozenset({"the", "of", "s"})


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


@dataclass(slots=True)
class Heading:
    """All that is filed under one name."""

    facts: list[Placed] = field(default_factory=list)
    spellings: Counter[Name] = field(default_factory=Counter)
    aliases: Counter[Name] = field(default_factory=Counter)
    types: Counter[str] = field(default_factory=Counter)
    guessed_types: Counter[str] = field(default_factory=Counter)

    @property
    def name(self) -> Name:
        return max(self.spellings.items(), key=itemgetter(1))[0]

    @property
    def names(self) -> list[Name]:
        return [self.name, *self.aliases]


def type_of(headings: Sequence[Heading]) -> str:
    """By majority, and a model's word goes before the built-in writer's guess. Empty if nobody has said."""
    tallies = [h.types for h in headings if h.types] or [heading.guessed_types for heading in headings]
    votes = tallies[0] if len(tallies) == 1 else sum(tallies, Counter[str]())
    return max(votes, key=votes.__getitem__, default="")


class Ledger:
    def __init__(self) -> None:
        self.headings: dict[Words, Heading] = {}
        self._scenes: list[SceneFacts] = []
        self._by_word: defaultdict[str, Counter[Words]] = defaultdict(Counter)
        self._names: dict[str, Name] = {}

    def hold(self, scenes: Sequence[SceneFacts]) -> None:
        """Come to hold exactly these scenes, filing only those from the first that differs."""
        pairs = enumerate(zip(self._scenes, scenes, strict=False))
        kept = next((at for at, (old, new) in pairs if old is not new), min(len(scenes), len(self._scenes)))
        while len(self._scenes) > kept:
            for placed in reversed(self._scenes.pop()):
                self._file(placed, -1)
        for scene in scenes[kept:]:
            self.add(scene)

    def add(self, scene: SceneFacts) -> None:
        self._scenes.append(scene)
        for placed in scene:
            self._file(placed, 1)

    def name(self, text: str) -> Name:
        if text not in self._names:
            self._names[text] = Name.of(text)
        return self._names[text]

    def having(self, words: Iterable[str]) -> set[Words]:
        """The headings that have any of these words in a name or an alias."""
        return {key for word in words for key in self._by_word.get(word, ())}

    def having_all(self, words: Iterable[str]) -> set[Words]:
        found = [self.having([word]) for word in words if word not in _NOT_INDEXED]
        return set.intersection(*found) if found else set()

    def _file(self, placed: Placed, step: int) -> None:
        fact = placed.fact
        name = self.name(fact.entity)
        heading = self.headings.get(name.words) or self.headings.setdefault(name.words, Heading())
        if fact.entity_type:
            _count(
                heading.guessed_types if fact.line.kind == "quote" else heading.types, fact.entity_type, step
            )
        aliases = (self.name(alias) for alias in fact.aliases if alias.casefold() not in STOP_WORDS)  # "she"
        named = [(heading.spellings, name), *((heading.aliases, alias) for alias in aliases)]
        for counts, one in named:
            if _count(counts, one, step):
                for form in {form for word in one.words for form in forms(word)} - _NOT_INDEXED:
                    _count(self._by_word[form], name.words, step)
        if step > 0:
            heading.facts.append(placed)
        elif heading.facts.pop() and not heading.facts:
            del self.headings[name.words]


def _count(counts: Counter[T], item: T, step: int) -> bool:
    """Whether the item has just come or gone."""
    counts[item] = total = counts.get(item, 0) + step
    if not total:
        del counts[item]
    return total == max(step, 0)
