"""The facts of some scenes, filed by the name that their writer used. Any scene can go in or come out alone.

A long chat has far more facts than a turn looks at. So scenes are filed by their outlines, and a fact is read when
it is asked for.
"""

import json
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import chain, compress, count, islice, repeat
from operator import is_not, itemgetter
from typing import Any, Literal, NamedTuple

from hitherto.facts.directory import Directory, KnownAliasLinks
from hitherto.facts.names import Name, Words
from hitherto.memory.recaps import Fact
from hitherto.memory.spans import END
from hitherto.text.words import STOP_WORDS

# One scene's facts.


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


_Kind = Literal["quote", "cued", "other"]
"""A cued fact supersedes none by its topic, so a turn can do without the old ones that it does not find."""


class _Label(NamedTuple):
    """What a fact says of its entity's names and type."""

    kind: _Kind
    entity: str
    entity_type: str
    aliases: Sequence[str]


def is_cued(placed: Placed) -> bool:
    fact = placed.fact
    return bool(fact.cues) and fact.line.kind == "written" and not (placed.by_person or placed.pinned)


def _label(placed: Placed) -> str:
    fact = placed.fact
    kind: _Kind = "quote" if fact.line.kind == "quote" else "cued" if is_cued(placed) else "other"
    return json.dumps(_Label(kind, fact.entity, fact.entity_type, fact.aliases), ensure_ascii=False)


def rough_topic(attribute: str) -> str:
    """Facts on one topic have the same."""
    return attribute.casefold().rstrip("0123456789 ")


class Outline(NamedTuple):
    """What is known of a scene's facts without reading them. A fact's place is its number among them."""

    first: int
    last: int
    labels: dict[str, tuple[int, ...]]
    """The places of the facts that have each."""
    attributes: str
    """A line for each fact."""
    keys: tuple[int, ...]
    """Of the messages that they cite; `ids` has the id of each, and `citing` the places that cite it."""
    ids: tuple[int, ...]
    citing: tuple[tuple[int, ...], ...]
    has_secrets: bool
    """Whether one of them is a secret, or tells that one has come out."""

    @classmethod
    def of(cls, facts: Sequence[Placed]) -> "Outline":
        labels, citing, ids = (
            defaultdict[str, list[int]](list),
            defaultdict[int, list[int]](list),
            dict[int, int](),
        )
        for at, placed in enumerate(facts):
            labels[_label(placed)].append(at)
            ids.update(zip(placed.fact.line.basis, placed.fact.message_ids, strict=False))
            for key in placed.fact.line.basis:
                citing[key].append(at)
        return cls(
            *(facts[0][:2] if facts else (0, 0)),
            {label: tuple(places) for label, places in labels.items()},
            "\n".join(placed.fact.attribute.replace("\n", " ") for placed in facts),
            tuple(citing),
            tuple(ids.get(key, 0) for key in citing),
            tuple(map(tuple, citing.values())),
            any(placed.fact.known_to or placed.fact.is_out for placed in facts),
        )


class SceneFacts:
    """In the order in which they were written."""

    __slots__ = ("_read", "_unquoted", "held", "outline", "recap")

    def __init__(
        self, outline: Outline, read: Callable[[Sequence[int]], Iterable[Placed]], recap: int
    ) -> None:
        """`read` gives those at some ascending places."""
        self.outline, self._read = outline, read
        self.recap = recap
        """The id of the stored recap that they are in, or 0."""
        self.held: dict[int, Placed] = {}
        """By place, those that have been read."""
        self._unquoted: Sequence[int] | None = None

    @classmethod
    def of(cls, facts: Sequence[Placed], recap: int = 0) -> "SceneFacts":
        return cls(Outline.of(facts), lambda places: map(facts.__getitem__, places), recap)

    def __len__(self) -> int:
        return self.outline.attributes.count("\n") + bool(self.outline.labels)

    def __iter__(self) -> Iterator[Placed]:
        return iter(self.at(range(len(self))))

    def at(self, places: Sequence[int]) -> list[Placed]:
        if lacking := sorted({at for at in places if at not in self.held}):
            self.held.update(zip(lacking, self._read(lacking), strict=True))
        return [self.held[at] for at in places]

    def citing(self, key: int) -> list[Placed]:
        return self.at(self.outline.citing[self.outline.keys.index(key)])

    @property
    def has_more_than_quotes(self) -> bool:
        return not all(map(_is_of_quotes, self.outline.labels))

    def unquoted(self, number: int) -> Placed:
        """One of those that are not the built-in writer's quotes, counted from 0."""
        if self._unquoted is None:
            labels = self.outline.labels
            quotes = {at for label in filter(_is_of_quotes, labels) for at in labels[label]}
            self._unquoted = (
                [at for at in range(len(self)) if at not in quotes] if quotes else range(len(self))
            )
        return self.held.get(at := self._unquoted[number]) or self.at([at])[0]


def _is_of_quotes(label: str) -> bool:
    return label.startswith('["quote"')


# The facts of many scenes.


_Started = tuple[int, SceneFacts]
"""A scene, after the position at which it starts."""
_start = itemgetter(0)


class _Filed:
    """The scenes that have facts with one label, in story order."""

    __slots__ = ("count", "label", "scenes", "text")

    def __init__(self, text: str) -> None:
        kind, entity, entity_type, aliases = json.loads(text)
        self.text, self.label = text, _Label(kind, entity, entity_type, tuple(aliases))
        self.scenes: list[_Started] = []
        self.count = 0

    def add(self, scene: _Started) -> None:
        self.count += len(scene[1].outline.labels[self.text])
        if self.scenes and scene[0] < self.scenes[-1][0]:
            insort(self.scenes, scene, key=_start)
        else:
            self.scenes.append(scene)

    def remove(self, scene: _Started) -> None:
        self.count -= len(scene[1].outline.labels[self.text])
        del self.scenes[bisect_left(self.scenes, scene[0], key=_start)]

    def start(self) -> tuple[int, int]:
        start, scene = self.scenes[0]
        return start, scene.outline.labels[self.text][0]

    def places(self) -> Iterator[tuple[_Started, int]]:
        """The newest first."""
        return ((s, at) for s in reversed(self.scenes) for at in s[1].outline.labels[self.text][::-1])


class NameGroup:
    """All that is filed under one name. Call `sum_up` after a change."""

    __slots__ = ("filed", "guessed_types", "names", "type", "types")

    guessed_types: dict[str, int]

    def __init__(self) -> None:
        self.names: tuple[Name, ...] = ()
        self.types: dict[str, int] = {}
        self.type = ""
        self.filed: list[_Filed] = []

    @property
    def name(self) -> Name:
        return self.names[0]

    @property
    def aliases(self) -> Sequence[Name]:
        return self.names[1:]

    @property
    def count(self) -> int:
        return sum(filed.count for filed in self.filed)

    @property
    def facts(self) -> list[Placed]:
        """In story order."""
        return _read(chain.from_iterable(filed.places() for filed in self.filed))

    def has(self, kind: _Kind) -> bool:
        return any(filed.label.kind == kind for filed in self.filed)

    def of_kind(self, kind: _Kind) -> list[Placed]:
        return _read(chain.from_iterable(f.places() for f in self.filed if f.label.kind == kind))

    def cued_attributes(self) -> Iterator[tuple[str, _Started, int]]:
        """Each with its fact's place. No fact is read."""
        for filed in (filed for filed in self.filed if filed.label.kind == "cued"):
            for scene in filed.scenes:
                attributes = (outline := scene[1].outline).attributes.split("\n")
                yield from ((attributes[at], scene, at) for at in outline.labels[filed.text])

    def in_brief(self, newest: int, topics: Set[str]) -> list[Placed]:
        """Of the cued facts it has only the newest, and those on some rough topics."""
        places = [place for filed in self.filed if filed.label.kind != "cued" for place in filed.places()]
        cued = [filed for filed in self.filed if filed.label.kind == "cued"]
        latest = chain.from_iterable(islice(filed.places(), newest) for filed in cued)
        places += sorted(latest, key=lambda place: (place[0][0], place[1]))[-newest:]
        if topics:
            places += ((scene, at) for one, scene, at in self.cued_attributes() if rough_topic(one) in topics)
        return _read(places)

    def sum_up(self, name_of: Callable[[str], Name]) -> None:
        """Of equally common spellings or types, the earliest counts."""
        spellings: dict[str, int] = {}
        aliases: dict[str, None] = {}
        self.types, self.guessed_types = {}, {}
        self.filed.sort(key=_Filed.start)
        for filed in self.filed:
            kind, entity, entity_type, its_aliases = filed.label
            spellings[entity] = spellings.get(entity, 0) + filed.count
            aliases |= dict.fromkeys(its_aliases)
            if entity_type:
                types = self.guessed_types if kind == "quote" else self.types
                types[entity_type] = types.get(entity_type, 0) + filed.count
        others = (alias for alias in aliases if alias.casefold() not in STOP_WORDS)  # "she"
        self.names = tuple(map(name_of, (max(spellings, key=spellings.__getitem__), *others)))
        self.type = type_of([self])

    @property
    def identity(self) -> object:
        """All that decides which other name groups are the same entity."""
        return self.names, self.type, bool(self.types)

    @property
    def start(self) -> tuple[int, int]:
        return self.filed[0].start()


def _read(places: Iterable[tuple[_Started, int]]) -> list[Placed]:
    """In story order, each once."""
    by_scene: defaultdict[_Started, set[int]] = defaultdict(set)
    for scene, at in places:
        by_scene[scene].add(at)
    return [one for scene in sorted(by_scene, key=_start) for one in scene[1].at(sorted(by_scene[scene]))]


def type_of(name_groups: Sequence[NameGroup]) -> str:
    """By majority, and a model's word goes before the built-in writer's guess. Empty if nobody has said."""
    tallies = [h.types for h in name_groups if h.types] or [
        name_group.guessed_types for name_group in name_groups
    ]
    votes = tallies[0] if len(tallies) == 1 else sum(map(Counter, tallies), Counter[str]())
    return max(votes, key=votes.__getitem__, default="")


_NO_FACTS = SceneFacts.of(())


class FactIndex:
    def __init__(self) -> None:
        self.name_groups: dict[Words, NameGroup] = {}
        self.directory = Directory()
        self.size = 0
        """In labels, each counted for every scene that has it."""
        self.known = KnownAliasLinks({})
        self._scenes: Sequence[SceneFacts] = ()
        self._own = _NO_FACTS
        self._names: dict[str, Name] = {}
        self._filed: dict[str, _Filed] = {}
        self._citing: dict[int, SceneFacts] = {}
        self.key_of: dict[int, int] = {}
        """By a message's id, the key under which a fact last cited it."""
        self.table: Any = None
        """What the search made of `scenes` last time."""

    @property
    def scenes(self) -> tuple[SceneFacts, ...]:
        return (*self._scenes, self._own)

    def citing(self, key: int) -> Sequence[Fact]:
        return [placed.fact for placed in self.placed_at(key)]

    def placed_at(self, key: int) -> Sequence[Placed]:
        """The facts that rest on a message's key."""
        return scene.citing(key) if (scene := self._citing.get(key)) is not None else ()

    def hold(self, scenes: Sequence[SceneFacts]) -> None:
        """Come to hold exactly these scenes, filing only those that it does not hold yet."""
        before, now = _differing(self._scenes, scenes)
        gone = [(scene.outline.first, scene) for key in before.keys() - now if (scene := before[key])]
        new = [(scene.outline.first, scene) for key in now.keys() - before if (scene := now[key])]
        self._scenes = tuple(scenes)
        for key in (key for _, scene in gone for key in scene.outline.keys):
            self._citing.pop(key, None)
        for _, scene in new:
            self.key_of.update(zip(scene.outline.ids, scene.outline.keys, strict=True))
            self._citing.update(zip(scene.outline.keys, repeat(scene)))
        own, self._own = self._own, _NO_FACTS
        self._file([*gone, (END, own)], sorted(new, key=_start))

    def add_own(self, facts: Sequence[Placed]) -> None:
        """What people wrote, as a last scene, until the next `hold`."""
        self._own = SceneFacts.of(facts) if facts else _NO_FACTS
        self._file([], [(END, self._own)])

    def name(self, text: str) -> Name:
        if text not in self._names:
            self._names[text] = Name.of(text)
        return self._names[text]

    def in_story_order(self, keys: Iterable[Words]) -> list[Words]:
        return sorted(keys, key=lambda key: self.name_groups[key].start)

    def _file(self, gone: Sequence[_Started], new: Sequence[_Started]) -> None:
        labels: dict[str, object] = {}
        for change, scenes, step in ((_Filed.remove, gone, -1), (_Filed.add, new, 1)):
            for scene in scenes:
                labels |= (its := scene[1].outline.labels)
                self.size += step * len(its)
                for label in its:
                    change(self._filed.get(label) or self._begin(label), scene)
        touched: dict[Words, NameGroup] = {}
        for filed in map(self._filed.__getitem__, labels):
            key = self.name(filed.label.entity).words
            touched[key] = self.name_groups[key]
            if not filed.scenes:
                touched[key].filed.remove(self._filed.pop(filed.text))
        changed: dict[Words, list[Name]] = {}
        for key, name_group in touched.items():
            names, identity = name_group.names, name_group.identity
            if name_group.filed:
                name_group.sum_up(self.name)
                self.directory.enter(
                    key, name_group.names, name_group.types or name_group.guessed_types, self.name
                )
            else:
                del self.name_groups[key]
                self.directory.enter(key, (), (), self.name)
            if not name_group.filed or name_group.identity != identity:
                changed[key] = [*names, *name_group.names]
        self.known.forget(changed, self.directory)

    def _begin(self, label: str) -> _Filed:
        filed = self._filed[label] = _Filed(label)
        self.name_groups.setdefault(self.name(filed.label.entity).words, NameGroup()).filed.append(filed)
        return filed


def _differing(old: Sequence[SceneFacts], new: Sequence[SceneFacts]) -> list[dict[int, SceneFacts]]:
    """Each by `id` and without the start and the end that they have in common."""
    shorter = min(len(old), len(new))
    start = next(compress(count(), map(is_not, old, new)), shorter)
    end = next(compress(range(shorter - start), map(is_not, reversed(old), reversed(new))), shorter - start)
    return [{id(scene): scene for scene in scenes[start : len(scenes) - end]} for scenes in (old, new)]
