"""How strongly the messages around a place suggest that a scene ends there."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean, median

from hitherto.memory.cues import Cue, find_cues
from hitherto.memory.recaps import Source
from hitherto.text.words import content_words

WINDOW = 6
"""How many messages after a place its score depends on."""

# Weights, chosen on the development stories of benchmarks/scenes.py.
_OPENING = {Cue.TIME_SKIP: 4.5, Cue.TIME_OF_DAY: 1.5, Cue.ARRIVAL: 2.0, Cue.GREETING: 2.0}
_CLOSING = {Cue.FAREWELL: 1.5, Cue.TIME_PASSES: 2.5, Cue.QUESTION: -2.0}
_SPEAKS_AGAIN = 2.0
_TOPIC_SHIFT = 1.5
_LONG_OPENING = 2.5
HABIT = 1 / 3
"""A sign that shows at this share of places is the chat's style, and says nothing."""

_CAPITALISED = re.compile(r"[A-ZÀ-ÞĀ-ŽΑ-ΩА-Я]\w+")
_EDGE_CHARACTERS = 600
_FULL_TURN_CHARACTERS = 100


@dataclass(frozen=True, slots=True)
class _Reading:
    cues: frozenset[Cue]
    terms: frozenset[str]


@lru_cache(maxsize=4096)  # Every turn looks at the whole open scene again.
def _read(speaker: str, text: str) -> _Reading:
    # Speakers and names are terms of their own, so a change of cast weighs more than one of topic.
    names = [speaker, *content_words(" ".join(_CAPITALISED.findall(text)))]
    return _Reading(find_cues(text), frozenset([*content_words(text), *(f"@{name}" for name in names)]))


def _edges(text: str) -> str:
    if len(text) <= 2 * _EDGE_CHARACTERS:
        return text
    return f"{text[:_EDGE_CHARACTERS]} {text[-_EDGE_CHARACTERS:]}"


class Evidence:
    """The messages of one scene so far. A place is the index of the message that would end the scene."""

    def __init__(self) -> None:
        self._sources: list[Source] = []
        self._readings: list[_Reading] = []
        self._signs: list[dict[object, float]] = []
        self._shared: list[list[int]] = []
        """For each message, the terms that it shares with each of those before it, nearest first."""

    def add(self, source: Source) -> None:
        reading = _read(source.speaker, _edges(source.text))
        if self._sources:
            signs: dict[object, float] = {cue: _OPENING[cue] for cue in reading.cues if cue in _OPENING}
            signs |= {cue: _CLOSING[cue] for cue in self._readings[-1].cues if cue in _CLOSING}
            if source.speaker == self._sources[-1].speaker:
                signs["speaks again"] = _SPEAKS_AGAIN
            self._signs.append(signs)
        earlier = self._readings[: -2 * WINDOW : -1]
        self._shared.append([len(reading.terms & other.terms) for other in earlier])
        self._sources.append(source)
        self._readings.append(reading)

    def is_divided(self, place: int) -> bool:
        """Whether a writer marked the place with a rule or a heading, and doesn't do so all the time."""
        return self._has_divider(place) and sum(map(self._has_divider, range(place))) < HABIT * place

    def score(self, place: int) -> float:
        """About 0 where the text flows on, and 4 or more where it plainly starts afresh."""
        signs = sum(weight * self._rarity(sign, place) for sign, weight in self._signs[place].items())
        drift = _TOPIC_SHIFT * self._topic_shift(place) + _LONG_OPENING * self._lengthening(place)
        # In quick back-and-forth, topics and lengths jump about all the time.
        nearby = self._sources[max(0, place - 3 * WINDOW) : place + 1]
        return signs + drift * min(1, median(len(source.text) for source in nearby) / _FULL_TURN_CHARACTERS)

    def _has_divider(self, place: int) -> bool:
        return Cue.LAST_DIVIDER in self._readings[place].cues or Cue.DIVIDER in self._readings[place + 1].cues

    def _rarity(self, sign: object, place: int) -> float:
        if sign is Cue.QUESTION:  # It waits for its answer, however many there are.
            return 1
        nearby = self._signs[max(0, place - 3 * WINDOW) : place + WINDOW]
        others = sum(sign in signs for signs in nearby) - 1
        return max(0, 1 - others / (HABIT * len(nearby)))

    def _topic_shift(self, place: int) -> float:
        """How far the terms shared across the place fall short of chance, in standard deviations."""
        first, stop = max(0, place + 1 - WINDOW), min(len(self._sources), place + 1 + WINDOW)
        shared = sum(sum(self._shared[at][: at - first]) for at in range(first, stop))
        across = sum(sum(self._shared[at][at - place - 1 : at - first]) for at in range(place + 1, stop))
        sizes = [math.sqrt(len(reading.terms)) for reading in self._readings[first:stop]]
        pairs = (sum(sizes) ** 2 - sum(size * size for size in sizes)) / 2
        expected = shared * sum(sizes[: place + 1 - first]) * sum(sizes[place + 1 - first :]) / pairs
        return (expected - across) / math.sqrt(expected + 1)

    def _lengthening(self, place: int) -> float:
        """How much longer the next message is than its speaker's last few: a scene takes words to set."""
        opening = self._sources[place + 1]
        recent = self._sources[max(0, place + 1 - 2 * WINDOW) : place + 1]
        usual = [len(source.text) for source in recent if source.speaker == opening.speaker]
        if not usual:
            return 0
        return max(-0.5, min(0.5, math.log((len(opening.text) + 30) / (fmean(usual) + 30))))
