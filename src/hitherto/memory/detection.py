"""Finds where scenes end, without a model."""

from collections.abc import Sequence
from datetime import timedelta

from hitherto.memory.recaps import Source
from hitherto.settings.profile import Settings


def find_breaks(sources: Sequence[Source], settings: Settings) -> list[int]:
    """The ascending indexes of the messages that end a scene. `sources` starts where a scene starts."""
    pause = timedelta(minutes=settings.scene_gap_minutes)
    breaks: list[int] = []
    start = 0
    for index in range(len(sources) - settings.scene_margin):
        size = index + 1 - start
        before, after = sources[index].sent_at, sources[index + 1].sent_at
        paused = before is not None and after is not None and after - before >= pause
        if size >= settings.scene_max_messages or (paused and size >= settings.scene_min_messages):
            breaks.append(index)
            start = index + 1
    return breaks
