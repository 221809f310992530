"""Keeps a shortened recap from telling how a thing stood and leaving out how it changed."""

from collections.abc import Iterable, Iterator, Sequence

from hitherto.memory.recaps import Fact, Line
from hitherto.text.words import content_words


def changes(facts: Iterable[Fact]) -> Iterator[tuple[Fact, Fact]]:
    """Each superseded fact, with the newest on its attribute."""
    for *older, newest in _histories(facts):
        yield from ((old, newest) for old in older)


def tells(line: Line, fact: Fact, other: Fact) -> bool:
    """Whether a line rests on a fact's messages and has a word that sets it apart from the other."""
    if set(line.message_ids).isdisjoint(fact.line.message_ids):
        return False
    telling = set(content_words(fact.line.text)) - set(content_words(other.line.text))
    return not telling.isdisjoint(content_words(line.text))


def outdated(lines: Sequence[Line], facts: Iterable[Fact]) -> set[Line]:
    """The lines that tell an old state, where none of them tells the new one. A note is never outdated."""
    return {
        line
        for old, new in changes(facts)
        if not any(tells(other, new, old) for other in lines)
        for line in lines
        if line.kind != "note" and tells(line, old, new)
    }


def facts_behind(lines: Iterable[Line], facts: Iterable[Fact]) -> tuple[Fact, ...]:
    """What a chapter keeps of its parts' facts: those from messages that it cites, and what replaced them."""
    cited = {id_ for line in lines for id_ in line.message_ids}
    kept: list[Fact] = []
    for *older, newest in _histories(facts):
        told = [fact for fact in (*older, newest) if not cited.isdisjoint(fact.line.message_ids)]
        kept += dict.fromkeys([*told, newest] if told else ())
    return tuple(kept)


def _histories(facts: Iterable[Fact]) -> Iterable[list[Fact]]:
    # The built-in writer's later quote on a name need not contradict the earlier one.
    history: dict[tuple[str, str], list[Fact]] = {}
    for fact in (fact for fact in facts if fact.line.kind != "quote"):
        history.setdefault((fact.entity.casefold(), fact.attribute.casefold()), []).append(fact)
    return history.values()
