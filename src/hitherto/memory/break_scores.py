"""How strongly the messages around a place suggest that a scene ends there.

A place is the index of the message that would end the scene.
"""

import math
import re
from dataclasses import dataclass
from statistics import fmean, median

from hitherto.memory.break_cues import Cue, find_cues
from hitherto.memory.recaps import Source
from hitherto.text.memo import remembered
from hitherto.text.words import content_words

WINDOW = 6
"""How many messages after a place its score depends on."""
HABIT = 1 / 3
"""A sign that shows at this share of places is the chat's style, and says nothing."""

# Weights, chosen on the development chats of benchmarks/scenes.py.
_OPENING = {Cue.TIME_SKIP: 4.5, Cue.TIME_OF_DAY: 1.5, Cue.ARRIVAL: 2.0, Cue.GREETING: 2.0}
_CLOSING = {Cue.FAREWELL: 1.5, Cue.TIME_PASSES: 2.5, Cue.QUESTION: -2.0}
_SPEAKS_AGAIN = 2.0
_TOPIC_SHIFT = 1.1
_CAST_SHIFT = 1.5
_LONG_OPENING = 2.5

_FULL_TURN_CHARACTERS = 100
_EDGE_CHARACTERS = 600
_CAPITALISED = re.compile(r"[A-ZÀ-ÞĀ-ŽΑ-ΩА-Я]\w+")


class BreakScores:
    """Scores the places of one scene, as its messages are added."""

    def __init__(self) -> None:
        self._sources: list[Source] = []
        self._cues: list[frozenset[Cue]] = []
        self._signs: list[dict[Cue | str, float]] = []
        self._topic = _Cohesion()
        self._cast = _Cohesion()

    def add(self, source: Source) -> None:
        reading = _read(source.speaker, _edges(source.text))
        if self._sources:
            signs: dict[Cue | str, float] = {cue: _OPENING[cue] for cue in reading.cues if cue in _OPENING}
            signs |= {cue: _CLOSING[cue] for cue in self._cues[-1] if cue in _CLOSING}
            if source.speaker == self._sources[-1].speaker:
                signs["speaks again"] = _SPEAKS_AGAIN
            self._signs.append(signs)
        self._sources.append(source)
        self._cues.append(reading.cues)
        self._topic.add(reading.words)
        self._cast.add(reading.names)

    def is_divided(self, place: int) -> bool:
        """Whether a rule or a heading marks the place, in a chat that doesn't use them all the time."""
        return self._has_divider(place) and sum(map(self._has_divider, range(place))) < HABIT * place

    def score(self, place: int) -> float:
        """About 0 where the text flows on, and 4 or more where it plainly starts afresh."""
        signs = math.fsum(weight * self._rarity(sign, place) for sign, weight in self._signs[place].items())
        drift = (
            _TOPIC_SHIFT * self._topic.shift(place)
            + _CAST_SHIFT * self._cast.shift(place)
            + _LONG_OPENING * self._lengthening(place)
        )
        # In quick back-and-forth, topics, speakers and lengths jump about all the time.
        recent = self._sources[max(0, place - 3 * WINDOW) : place + 1]
        return signs + drift * min(1, median(len(source.text) for source in recent) / _FULL_TURN_CHARACTERS)

    def _has_divider(self, place: int) -> bool:
        return Cue.LAST_DIVIDER in self._cues[place] or Cue.DIVIDER in self._cues[place + 1]

    def _rarity(self, sign: Cue | str, place: int) -> float:
        if sign is Cue.QUESTION:  # It waits for its answer, however many there are.
            return 1
        nearby = self._signs[max(0, place - 3 * WINDOW) : place + WINDOW]
        others = sum(sign in signs for signs in nearby) - 1
        return max(0, 1 - others / (HABIT * len(nearby)))

    def _lengthening(self, place: int) -> float:
        """How much longer the next message is than its speaker's last few: a scene takes words to set."""
        opening = self._sources[place + 1]
        recent = self._sources[max(0, place + 1 - 2 * WINDOW) : place + 1]
        usual = [len(source.text) for source in recent if source.speaker == opening.speaker]
        if not usual:
            return 0
        return max(-0.5, min(0.5, math.log((len(opening.text) + 30) / (fmean(usual) + 30))))


class _Cohesion:
    """The terms that nearby messages share."""

    def __init__(self) -> None:
        self._terms: list[frozenset[str]] = []
        self._sizes: list[float] = []
        self._shared: list[list[int]] = []
        """For each message, how many terms it shares with each of those before it, nearest first."""

    def add(self, terms: frozenset[str]) -> None:
        self._shared.append([len(terms & earlier) for earlier in self._terms[: -2 * WINDOW : -1]])
        self._terms.append(terms)
        self._sizes.append(math.sqrt(len(terms)))

    def shift(self, place: int) -> float:
        """How far the terms shared across the place fall short of chance, in standard deviations."""
        first, middle = max(0, place + 1 - WINDOW), place + 1
        stop = min(len(self._terms), middle + WINDOW)
        shared = sum(sum(self._shared[at][: at - first]) for at in range(first, stop))
        if not shared:
            return 0
        across = sum(sum(self._shared[at][at - middle : at - first]) for at in range(middle, stop))
        before, after = sum(self._sizes[first:middle]), sum(self._sizes[middle:stop])
        pairs = ((before + after) ** 2 - sum(map(len, self._terms[first:stop]))) / 2
        expected = shared * before * after / pairs
        return (expected - across) / math.sqrt(expected + 1)


@dataclass(frozen=True, slots=True)
class _Reading:
    cues: frozenset[Cue]
    words: frozenset[str]
    names: frozenset[str]


@remembered(128)  # A scene is looked at again after a swipe, and its last messages start the next one.
def _read(speaker: str, text: str) -> _Reading:
    names = content_words(" ".join([speaker, *_CAPITALISED.findall(text)]))
    return _Reading(find_cues(text), frozenset(content_words(text)), frozenset(names))


def _edges(text: str) -> str:
    """The start and end of a long message: enough to judge it by, and it keeps the cache small."""
    if len(text) <= 2 * _EDGE_CHARACTERS:
        return text
    return f"{text[:_EDGE_CHARACTERS]} {text[-_EDGE_CHARACTERS:]}"
