"""Finds where scenes end, without a model."""

import math
from collections.abc import Sequence
from functools import cache

from hitherto.memory.break_scores import HABIT, WINDOW, BreakScores
from hitherto.memory.recaps import Source
from hitherto.settings.profile import Settings
from hitherto.text.memo import kept

_RIVALS = 3
"""A break must score at least as high as this many places after it."""
_BAR = 2.75
"""The score that ends a scene of the usual size."""
_USUAL_MESSAGES, _USUAL_CHARACTERS = 16, 3000
_LOWEST_BAR, _HIGHEST_BAR = 2.25, 4.0


def find_breaks(sources: Sequence[Source], settings: Settings) -> list[int]:
    """The ascending indexes of the messages that end a scene. `sources` starts where a scene starts.

    More messages never change a break that was found, so a chat gets the same scenes however it arrives.
    """
    reach = settings.scene_max_messages + settings.scene_margin
    breaks: list[int] = []
    start = 0
    while (end := _first_break(sources[start : start + reach], settings)) is not None:
        breaks.append(start + end)
        start += end + 1
    return breaks


def _first_break(sources: Sequence[Source], settings: Settings) -> int | None:
    if not sources:
        return None
    open_scenes = kept(_OpenScenes)
    scene = open_scenes.pop(sources[0].key, None)  # Taken out, so that no other thread adds to it.
    if not scene or scene.settings != settings or scene.sources != list(sources[: len(scene.sources)]):
        scene = _Scene(settings)
    for source in sources[len(scene.sources) :]:
        if (end := scene.add(source)) is not None:
            return end
    open_scenes.clear()
    open_scenes[sources[0].key] = scene
    return None


class _Scene:
    """Grows a message at a time, up to the first break that can be decided."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.sources: list[Source] = []
        self._first, self._last = settings.scene_min_messages - 1, settings.scene_max_messages - 1
        self._scores = BreakScores()
        self._score = cache(self._scores.score)
        self._characters = [0]

    def add(self, source: Source) -> int | None:
        """The place where the scene ends, if this message decides it."""
        newest, settings, first, last = len(self.sources), self.settings, self._first, self._last
        self.sources.append(source)
        self._scores.add(source)
        self._characters.append(self._characters[-1] + len(source.text))
        place = newest - settings.scene_margin
        if place >= first and (self._scores.is_divided(place) or _is_pause(self.sources, place, settings)):
            return place
        ripe = newest - max(settings.scene_margin, WINDOW + _RIVALS)
        if ripe >= first and self._stands_out(ripe):
            return ripe
        if place == last:  # The scene is full. Of equal places, the latest wins.
            undecided = range(max(first, ripe + 1), last + 1)
            late = range(last, max(first, last * 3 // 4) - 1, -1)
            return next(filter(self._stands_out, undecided), max(late, key=self._score))
        return None

    def _stands_out(self, place: int) -> bool:
        score = self._score(place)
        if score < _bar(place + 1, self._characters[place + 1]):
            return False
        rivals = range(place + 1, min(place + _RIVALS, self._last) + 1)
        return all(score >= self._score(rival) for rival in rivals)


class _OpenScenes(dict[int, _Scene]):
    """The last scene that had no break yet, by its first message's key. The next turn only adds to it."""


def _bar(messages: int, characters: int) -> float:
    """Each scene costs a model call, so it takes more to end one with few messages or little text."""
    fullness = min(messages / _USUAL_MESSAGES, (characters + 1) / _USUAL_CHARACTERS)
    return max(_LOWEST_BAR, min(_HIGHEST_BAR, _BAR - math.log(fullness)))


def _is_pause(sources: Sequence[Source], place: int, settings: Settings) -> bool:
    """Whether the chat stopped here for long: by the settings, and by its own pace so far."""
    pause = _seconds_after(sources, place, settings.scene_margin)
    if pause < settings.scene_gap_minutes * 60:
        return False
    similar = sum(_seconds_after(sources, earlier, 1) * 3 > pause for earlier in range(place))
    return similar < HABIT * place


def _seconds_after(sources: Sequence[Source], place: int, look_ahead: int) -> float:
    # A late swipe or a wrong clock puts one message out of order, so its neighbours must agree.
    before = _timestamps(sources[max(0, place - 1) : place + 1])
    after = _timestamps(sources[place + 1 : place + 1 + min(2, look_ahead)])
    return min(after) - max(before) if before and sources[place + 1].sent_at else 0


def _timestamps(sources: Sequence[Source]) -> list[float]:
    return [source.sent_at.timestamp() for source in sources if source.sent_at]
