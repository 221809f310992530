"""Checks what a model wrote against what it was written from.

A line goes when a message that it cites changes. That keeps memory true only if the line cites every
message that it draws on, and draws on nothing else. A model can be trusted with neither, so here each
word of a line is traced: to a cited passage, to another one (which is then cited too), or to something
outside the scene (and the line is dropped).
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from hitherto.memory.line_names import (
    HONORIFICS,
    PLAIN_WORDS,
    capitalised_terms,
    inflects,
    language_of,
    names_in,
)
from hitherto.memory.recaps import Hints, KnownEntity
from hitherto.text.names import find_names
from hitherto.text.numbers import figures_in, numbers_in
from hitherto.text.words import content_words

NO_HINTS = Hints()

_RARE = 2
"""A word in no more passages than this was taken from one of them."""
_INNER_WORD = re.compile(r"(?<=\w )\w+")
_WORD_EDGE = re.compile(r"\b")


@dataclass(frozen=True, slots=True)
class Passage:
    """What a line can cite: a message, or a line of a lower recap."""

    text: str
    speaker: str = ""


class Evidence:
    """The passages that a recap may rest on, which are named by their index.

    `hints` and `beyond`, the messages past the scene's end, are what else the model has seen.
    """

    def __init__(
        self, passages: Sequence[Passage], hints: Hints = NO_HINTS, beyond: Sequence[Passage] = ()
    ) -> None:
        self._texts = [f"{passage.speaker}\n{passage.text}" for passage in passages]
        self._language = language_of(" ".join(passage.text for passage in passages))
        self._words: defaultdict[str, set[int]] = defaultdict(set)
        self._capitalised: defaultdict[str, set[int]] = defaultdict(set)
        self._numbers: defaultdict[str, set[int]] = defaultdict(set)
        for at, text in enumerate(self._texts):
            for index, terms in (
                (self._words, content_words(text)),
                (self._capitalised, capitalised_terms(text)),
                (self._numbers, numbers_in(text)),
            ):
                for term in terms:
                    index[term].add(at)
        self._by_opening: defaultdict[str, list[str]] = defaultdict(list)
        for word in self._capitalised:
            self._by_opening[word[:2]].append(word)
        self._speakers = {word for p in (*passages, *beyond) for word in content_words(p.speaker)}
        people = [entity for entity in hints.entities if entity.entity_type == "character"]
        bearers = Counter(word for person in people for word in capitalised_terms(person.name) - PLAIN_WORDS)
        self._known = [(entity, self._mentions(entity, bearers)) for entity in hints.entities]
        self._known_names = [
            (name, parts, mentions)
            for entity, mentions in self._known
            for name in (entity.name, *entity.aliases)
            if (parts := set(content_words(name))) or _is_caseless(name)
        ]
        self._hinted = [set(content_words(line.text)) for line in hints.previous]
        self._beyond = {word for passage in beyond for word in content_words(passage.text)}
        seen = [*(line.text for line in hints.previous), *(passage.text for passage in beyond)]
        self._names = self._speakers.union(bearers, *(names_in(text, self._language) for text in seen))
        others = {mention.name for mentions in find_names(seen) for mention in mentions}
        others |= {passage.speaker for passage in (*passages, *beyond)}
        self._known_names += [(name, set(), self._places(name)) for name in filter(_is_caseless, others)]

    def mentioned(self) -> list[KnownEntity]:
        """The known entities that the passages name, the most often named first."""
        return [entity for entity, places in sorted(self._known, key=lambda known: -len(known[1])) if places]

    def sources(self, text: str, cited: Iterable[int]) -> list[int]:
        """Every passage that a line rests on, the cited ones first; empty if the line has to go."""
        words = set(content_words(text))
        found = list(dict.fromkeys(at for at in cited if 0 <= at < len(self._texts))) or self._evident(words)
        if not found or self._is_borrowed(words):
            return []
        distinctive = [
            self._words[word] for word in words - PLAIN_WORDS if 0 < len(self._words[word]) <= _RARE
        ]
        return _widened(found, [*self._needs(text), *distinctive])

    def label_sources(self, entity: str, attribute: str, cited: Sequence[int]) -> list[int]:
        """The cited passages and those that a fact's entity and attribute rest on; empty if it has to go."""
        words = set(content_words(entity))
        # "Brass Key" is a name, word for word; "brass key" is the model's own label for a thing.
        named = capitalised_terms(entity) - HONORIFICS if entity.istitle() else set()
        needs = [*self._needs(entity), *map(self._name_places, named)]
        if _is_caseless(entity):
            needs.append(
                self._places(entity).union(*(p for name, _, p in self._known_names if name == entity))
            )
        elif words:
            needs.append(set().union(*map(self._name_places, words)))
        if not any(attribute in known.attributes for known, mentions in self._known if mentions):
            needs += self._needs(attribute)
        return _widened(cited, needs)

    def place_of(self, name: str, cited: Sequence[int]) -> int | None:
        """The passage nearest to the cited ones that has every word of a name, if there is one."""
        places = self._places(name)
        if not places:
            return None
        return next((at for at in cited if at in places), _nearest(places, cited[0]))

    def allows_title(self, title: str, lines: Iterable[str]) -> bool:
        """`lines` are all those written with the title; they show which of its words are names."""
        words = set(content_words(title))
        named = words & set().union(*(names_in(line, self._language) for line in lines))
        supported = all(self._needs(title)) and all(map(self._name_places, named))
        return supported and not self._is_borrowed(words, least_echo=1)

    def share_found(self, text: str) -> float:
        """How much of a text's wording, speakers' names aside, is in the passages."""
        words = set(content_words(text)) - self._speakers
        return sum(bool(self._words[word]) for word in words) / len(words) if words else 1.0

    def _needs(self, text: str) -> list[set[int]]:
        """For each name and number in the text, the passages that would support it."""
        words = set(content_words(text))
        names = names_in(text, self._language) | (self._names & capitalised_terms(text))
        candidates = ((name, places) for name, parts, places in self._known_names if parts <= words)
        entities = [places for name, places in candidates if _is_named(name, text)]
        figures = figures_in(text, english=self._language == "english")
        return [
            *map(self._name_places, names - HONORIFICS),
            *entities,
            *(self._numbers[figure] for figure in figures),
        ]

    def _name_places(self, word: str) -> set[int]:
        """Where a word of a name stands, in any case ending, or another name of the same entity does."""
        places = self._forms(word)
        for _, parts, mentions in self._known_names:
            if word in parts:
                places |= mentions
        return places

    def _forms(self, word: str) -> set[int]:
        if self._language == "english" or _is_caseless(word):
            # "Wells" is a content word, and the "Well" that it comes from is a stop word.
            name = word.capitalize()
            return set(self._words[word]) or {
                at
                for at, text in enumerate(self._texts)
                if name in text and name in _INNER_WORD.findall(text)
            }
        cases = (self._capitalised[other] for other in self._by_opening[word[:2]] if inflects(word, other))
        return self._words[word].union(*cases)

    def _places(self, name: str) -> set[int]:
        if _is_caseless(name):
            return {at for at, text in enumerate(self._texts) if name in text}
        forms = [self._forms(word) for word in content_words(name)]
        return set.intersection(*forms) if forms else set()

    def _mentions(self, entity: KnownEntity, bearers: Counter[str]) -> set[int]:
        """People also go by their first name, and by a surname that nobody else bears."""
        places = set().union(*map(self._places, (entity.name, *entity.aliases)))
        if entity.entity_type == "character":
            parts = (word for word in content_words(entity.name) if bearers[word] and word not in HONORIFICS)
            for nth, part in enumerate(parts):
                if nth == 0 or bearers[part] == 1:
                    places |= self._capitalised.get(part, set())
        return places

    def _is_borrowed(self, words: set[str], least_echo: int = 2) -> bool:
        """Whether the words come from past the scene's end, or from the hints more than from the scene."""
        own = {word for word in words - self._speakers - PLAIN_WORDS if self._words[word]}
        strange = {word for word in words - own - PLAIN_WORDS if not self._name_places(word)}
        if _weight(strange & self._beyond) >= 1:
            return True
        for hinted in self._hinted:
            echoed = strange & hinted
            mostly_echoes = _weight(echoed) >= least_echo and len(echoed) >= len(own - hinted)
            repeats_it = len(words & hinted) >= 0.8 * len(words | hinted)
            if mostly_echoes or (repeats_it and not all(self._words[word] for word in words)):
                return True
        return False

    def _evident(self, words: Collection[str]) -> list[int]:
        """For a line that cites nothing, the passage that clearly has the most of its words."""
        scores: defaultdict[int, float] = defaultdict(float)
        for word in words:
            for at in self._words[word]:
                scores[at] += 1 / len(self._words[word])
        best = max(sorted(scores), key=scores.__getitem__, default=None)
        return [best] if best is not None and scores[best] >= 1 else []


def _is_named(name: str, text: str) -> bool:
    """An entity called Hope is not named by "she has no hope", nor Ada's watch by "Ada watches"."""
    if _is_caseless(name):
        return len(name) > 1 and name in text
    phrase = re.sub(r"(?i)^(?:the|an?) ", "", name)
    if " " in phrase:
        phrase, text = phrase.lower(), text.lower()
    # A pattern made of the name would stay in the cache of `re`, and outlive an Incognito chat.
    return phrase in text and _WORD_EDGE.sub("\0", phrase) in _WORD_EDGE.sub("\0", text)


def _is_caseless(name: str) -> bool:
    """Such scripts join a name to its particles, or to everything, so there it is sought as it stands."""
    return name.upper() == name.lower() and not name.isascii()


def _weight(words: Iterable[str]) -> float:
    """A pair of characters from a script with no spaces may straddle two words, so it counts less."""
    return sum(0.5 if len(word) <= 2 and not word.isascii() else 1 for word in words)


def _widened(cited: Sequence[int], needs: list[set[int]]) -> list[int]:
    """The cited passages and the few more that meet every need; empty if a need cannot be met."""
    if not all(needs):
        return []
    found = list(cited)
    for places in sorted(needs, key=lambda places: (len(places), sorted(places))):
        if places.isdisjoint(found):
            found.append(_nearest(places, found[0]))
    return found


def _nearest(places: Iterable[int], at: int) -> int:
    """Earlier passages come first, so that a branch from the middle of the scene keeps the line."""
    return min(places, key=lambda place: (place > at, abs(place - at)))
