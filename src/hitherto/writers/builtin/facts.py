"""Facts: for each name that recurs, the quotes that say what it is and what last became of it."""

from collections.abc import Iterator, Sequence

from hitherto.memory.condense import DESCRIPTION
from hitherto.memory.recaps import Fact
from hitherto.text.everyday_words import GESTURES
from hitherto.text.names import Mention
from hitherto.writers.builtin.cues import TURNING_POINTS
from hitherto.writers.builtin.entities import Entity, kind_of
from hitherto.writers.builtin.quotes import Quotes, to_line
from hitherto.writers.builtin.reading import Sentence

_FULL_ENOUGH = 18
"""A shorter sentence, in tokens, takes the next one along."""
_SUBJECT_WITHIN = 6
_WELL_KNOWN = 3
"""A name in this many sentences gets a fact even if none of them is about it."""
_LEAST_INTRODUCTION = 0.25
"""The weight below which a quote is too slight to make an entity of a name that is used once."""
_LEAST_NEWS = 0.5
"""The weight below which a quote is too slight to replace what was last known."""


def find_facts(sentences: Sequence[Sentence], entities: Sequence[Entity], quotes: Quotes) -> Iterator[Fact]:
    voices = {sentence.voice for sentence in sentences} | {sentence.source.speaker for sentence in sentences}
    alone = [weights[0] for weights in quotes.weights]
    for entity in entities:
        if not (starts := _telling_sentences(entity, sentences, alone)):
            continue
        names = (mention.name for _, mention in entity.places)
        spellings = (sentences[at].text[mention.start : mention.end] for at, mention in entity.places)
        aliases = tuple(dict.fromkeys([entity.name, *names, *spellings]))
        kind = "character" if voices.intersection(aliases) else kind_of(entity, sentences)
        for attribute, start in starts.items():
            weights, end = quotes.weights[start], start + 1
            while end - start < len(weights) and sum(s.tokens for s in sentences[start:end]) < _FULL_ENOUGH:
                end += 1
            line = to_line(sentences[start:end], weights[end - start - 1])
            yield Fact(entity.name, attribute, line, kind, aliases[1:])


def _telling_sentences(
    entity: Entity, sentences: Sequence[Sentence], weights: Sequence[float]
) -> dict[str, int]:
    """Where the quote for each attribute starts."""
    _, places, defined_in = entity
    starts = {}
    if defined_in and (len(places) > 1 or weights[defined_in[0]] >= _LEAST_INTRODUCTION):
        starts[DESCRIPTION] = defined_in[0]
    news = [
        at
        for at, mention in places
        if weights[at] >= _LEAST_NEWS and at not in defined_in and _is_about(sentences[at], mention)
    ]
    if news and len(places) > 1:
        starts["latest"] = max(news, key=lambda at: weights[at] * (1 + at / len(sentences)))
    elif len({at for at, _ in places}) >= _WELL_KNOWN:
        starts["mention"] = max((at for at, _ in places), key=weights.__getitem__)
    return starts


def _is_about(sentence: Sentence, mention: Mention) -> bool:
    """A sentence is about its subject, or about anyone in a turning point, but not whom it addresses."""
    if mention.is_addressed:
        return False
    if sentence.has_speech and sentence.narration[mention.start] != " ":
        return False
    if not sentence.terms.isdisjoint(TURNING_POINTS):
        return True
    return mention.start <= _SUBJECT_WITHIN and sentence.terms.isdisjoint(GESTURES)
