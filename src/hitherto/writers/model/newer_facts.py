"""Puts back into a chapter the changes that a model left out."""

from collections.abc import Sequence
from dataclasses import replace

from hitherto.memory.newer_facts import changes, tells
from hitherto.memory.recaps import Draft, derive
from hitherto.writers.model.prompting import TURNING_POINT


def with_newer_facts(chapter: Draft, parts: Sequence[Draft]) -> Draft:
    """The chapter, with the lower line that tells of a change wherever it has only the old state."""
    lower = [line for part in parts for line in part.lines]
    place = {line.key: at for at, line in enumerate(lower)}
    lines = list(chapter.lines)
    for old, new in changes(fact for part in parts for fact in part.facts):
        change = next((line for line in reversed(lower) if tells(line, new, old)), None)
        has_old = any(tells(line, old, new) for line in lines)
        if change and has_old and not any(tells(line, new, old) for line in lines):
            starts = (min(place[key] for key in line.basis) for line in lines)
            after = max((at for at, start in enumerate(starts, 1) if start < place[change.key]), default=0)
            lines.insert(after, derive(change.text, [change], TURNING_POINT))
    return replace(chapter, lines=tuple(lines))
