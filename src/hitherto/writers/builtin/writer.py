"""Recaps of a message, a scene and a chapter. Each depends on what it is given and on nothing else."""

from collections.abc import Sequence
from itertools import islice

from hitherto.memory.condense import condense
from hitherto.memory.recaps import Draft, Line, Source
from hitherto.text.tokens import estimate_tokens
from hitherto.writers.builtin.choice import choose_lines
from hitherto.writers.builtin.entities import find_entities
from hitherto.writers.builtin.facts import find_facts
from hitherto.writers.builtin.quotes import LONGEST_QUOTE, Quotes, as_written, runs, to_line
from hitherto.writers.builtin.reading import Sentence, read
from hitherto.writers.builtin.titles import chapter_title, scene_title
from hitherto.writers.builtin.voices import assign_voices

_QUOTED_WHOLE = 160
"""A scene of no more tokens than this needs no recap. A longer one is cut to half its length or less."""


def recap_scene(sources: Sequence[Source], tokens: int) -> Draft:
    """Quotes of at most about `tokens` in all, and at least one if there is any text."""
    sentences = read(sources)
    if not sentences:
        return Draft("", tuple(islice(filter(None, (as_written(source, tokens) for source in sources)), 1)))
    assign_voices(sentences)
    quotes, entities = Quotes(sentences), find_entities(sentences)
    facts = tuple(find_facts(sentences, entities, quotes))
    size = sum(sentence.tokens for sentence in sentences)
    tokens = min(tokens, max(size // 2, _QUOTED_WHOLE))
    lines = _whole(sentences, quotes) if size <= tokens else []
    if not lines or sum(estimate_tokens(line.text) + 1 for line in lines) > tokens:
        lines = choose_lines(sentences, quotes, tokens)
    return Draft(scene_title(sentences, entities, lines), tuple(lines), facts)


def recap_message(source: Source) -> Line | None:
    if not (sentences := read([source])):
        return as_written(source, LONGEST_QUOTE)
    assign_voices(sentences)
    best = next(quote for quote in Quotes(sentences).ranked() if len(quote.passage) == 1)
    return to_line([sentences[best.passage.start]], best.weight)


def recap_chapter(parts: Sequence[Draft], tokens: int) -> Draft:
    """The parts' own lines, as many as fit."""
    facts = [fact for part in parts for fact in part.facts]
    groups = condense([part.lines for part in parts], tokens, estimate_tokens, facts)
    lines = tuple(line for group in groups for line in group)
    return Draft(chapter_title(parts, lines), lines)


def _whole(sentences: Sequence[Sentence], quotes: Quotes) -> list[Line]:
    lines, ranked = [], quotes.ranked()
    for run in runs(sentences):
        weight = next(quote.weight for quote in ranked if quote.passage.start in run)
        lines.append(to_line(sentences[run.start : run.stop], weight, _QUOTED_WHOLE))
    return lines
