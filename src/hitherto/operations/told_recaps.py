"""The running recap for a turn, which mostly is that of the turn before."""

from collections.abc import Sequence
from typing import NamedTuple

from hitherto.context.running import running_recap
from hitherto.jobs.caches import Newest
from hitherto.jobs.open_chat import OpenChat
from hitherto.memory.spans import Part
from hitherto.memory.story import RunningRecap
from hitherto.operations.reading import parts_of
from hitherto.text.memo import kept
from hitherto.text.tokens import TokenCounter


class _Told(NamedTuple):
    recap: RunningRecap
    parts: Sequence[Part]
    opened: list[tuple[Part, list[Part]]]
    """Each chapter that it looked into, with what it found there."""


def _lately_told() -> Newest[tuple[str, int], _Told]:
    """By chat and budget."""
    return Newest(8)


def told_recap(chat: OpenChat, parts: Sequence[Part], budget: int, count: TokenCounter) -> RunningRecap:
    """Made anew unless all that it read last time is the same. `count` counts as the library does."""
    lately, key = kept(_lately_told), (chat.row.public_id, budget)
    told = lately.get(key)
    if told and told.parts == parts and all(parts_of(chat, part) == inner for part, inner in told.opened):
        return told.recap
    opened = []

    def open_chapter(chapter: Part) -> list[Part]:
        opened.append((chapter, inner := parts_of(chat, chapter)))
        return inner

    lately[key] = told = _Told(running_recap(parts, open_chapter, budget, count), parts, opened)
    return told.recap
