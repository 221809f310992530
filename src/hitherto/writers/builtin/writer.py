"""Recaps of a message, a scene and a chapter. Each depends on what it is given and on nothing else."""

from collections.abc import Sequence

from hitherto.memory.condense import condense
from hitherto.memory.recaps import Draft, Line, Source, join_lines
from hitherto.text.tokens import estimate_tokens
from hitherto.writers.builtin.facts import find_facts
from hitherto.writers.builtin.quotes import LONGEST_QUOTE, Quote, rank_quotes, to_line, without_overlaps
from hitherto.writers.builtin.reading import Sentence, read
from hitherto.writers.builtin.titles import chapter_title, scene_title
from hitherto.writers.builtin.voices import assign_voices

_SHORTLIST = 3
"""How many times the budget is worth weighing up against each other."""


def recap_scene(sources: Sequence[Source], tokens: int) -> Draft:
    """Quotes of at most about `tokens` in all, and at least one if there is any text."""
    sentences = read(sources)
    if not sentences:
        return Draft("", ())
    assign_voices(sentences)
    quotes = rank_quotes(sentences)
    shortlist = _shortlist(sentences, quotes, tokens)
    lines = condense([shortlist], tokens, estimate_tokens)[0] or shortlist[:1]
    return Draft(
        scene_title(sentences, join_lines(lines)), tuple(lines), tuple(find_facts(sentences, quotes))
    )


def recap_message(source: Source) -> Line | None:
    sentences = read([source])
    assign_voices(sentences)
    best = next((quote for quote in rank_quotes(sentences) if quote.end - quote.start == 1), None)
    return to_line(sentences[best.start : best.end], best.weight) if best else None


def recap_chapter(parts: Sequence[Draft], tokens: int) -> Draft:
    """The parts' own lines, as many as fit."""
    groups = condense([part.lines for part in parts], tokens, estimate_tokens)
    lines = tuple(line for group in groups for line in group)
    return Draft(chapter_title(parts, join_lines(lines)), lines)


def _shortlist(sentences: Sequence[Sentence], quotes: Sequence[Quote], tokens: int) -> list[Line]:
    lines: dict[int, Line] = {}
    room = _SHORTLIST * tokens
    for quote in without_overlaps(quotes):
        line = to_line(sentences[quote.start : quote.end], quote.weight, min(tokens - 1, LONGEST_QUOTE))
        lines[quote.start] = line
        if (room := room - estimate_tokens(line.text)) <= 0:
            break
    return [lines[start] for start in sorted(lines)]
