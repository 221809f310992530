"""Keeps a chapter from telling how a thing stood and leaving out how it changed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hitherto.memory.recaps import Draft, Fact, Line, derive
from hitherto.text.words import content_words
from hitherto.writers.model.prompting import TURNING_POINT


def with_newer_facts(chapter: Draft, parts: Sequence[Draft]) -> Draft:
    """The chapter, with the lower line that tells of a change wherever it has only the old state."""
    lower = [line for part in parts for line in part.lines]
    place = {line.key: at for at, line in enumerate(lower)}
    lines = list(chapter.lines)
    for old, new in _changes(parts):
        change = next((line for line in reversed(lower) if _tells(line, new, old)), None)
        has_old = any(_tells(line, old, new) for line in lines)
        if change and has_old and not any(_tells(line, new, old) for line in lines):
            starts = (min(place[key] for key in line.basis) for line in lines)
            after = max((at for at, start in enumerate(starts, 1) if start < place[change.key]), default=0)
            lines.insert(after, derive(change.text, [change], TURNING_POINT))
    return replace(chapter, lines=tuple(lines))


def _changes(parts: Sequence[Draft]) -> Iterator[tuple[Fact, Fact]]:
    """Each superseded fact, with the newest on its attribute."""
    history: dict[tuple[str, str], list[Fact]] = {}
    for fact in (fact for part in parts for fact in part.facts):
        history.setdefault((fact.entity.casefold(), fact.attribute.casefold()), []).append(fact)
    for *older, newest in history.values():
        yield from ((old, newest) for old in older)


def _tells(line: Line, fact: Fact, other: Fact) -> bool:
    """Whether a line rests on a fact's messages and has a word that sets it apart from the other."""
    telling = set(content_words(fact.line.text)) - set(content_words(other.line.text))
    same_source = not set(line.message_ids).isdisjoint(fact.line.message_ids)
    return same_source and not telling.isdisjoint(content_words(line.text))
