"""Facts: for each name that recurs, the quotes that say what it is and what last became of it."""

from collections.abc import Iterator, Sequence

from hitherto.memory.condense import DESCRIPTION
from hitherto.memory.recaps import Fact
from hitherto.text.everyday_words import GESTURES
from hitherto.text.names import Mention, is_addressed
from hitherto.writers.builtin.cues import TURNING_POINTS
from hitherto.writers.builtin.entities import defines, entities, kind_of
from hitherto.writers.builtin.quotes import Quote, to_line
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


def find_facts(sentences: Sequence[Sentence], quotes: Sequence[Quote]) -> Iterator[Fact]:
    weights = {(q.passage.start, q.passage.stop): q.weight for q in quotes if not q.question}
    voices = {sentence.voice for sentence in sentences} | {sentence.source.speaker for sentence in sentences}
    for name, places in entities(sentences).items():
        starts: dict[str, int] = {}
        defining = [at for at, mention in places if defines(sentences[at], mention)]
        if defining and (len(places) > 1 or weights[defining[0], defining[0] + 1] >= _LEAST_INTRODUCTION):
            starts[DESCRIPTION] = defining[0]
        news = {at: weights[at, at + 1] for at, mention in places if _is_about(sentences[at], mention)}
        news = {at: weight for at, weight in news.items() if weight >= _LEAST_NEWS and at not in defining}
        if news and len(places) > 1:
            starts["latest"] = max(news, key=lambda at: news[at] * (1 + at / len(sentences)))
        elif len({at for at, _ in places}) >= _WELL_KNOWN:
            starts["mention"] = max((at for at, _ in places), key=lambda at: weights[at, at + 1])
        if not starts:
            continue
        spellings = (sentences[at].text[mention.start : mention.end] for at, mention in places)
        aliases = tuple(dict.fromkeys([name, *(mention.name for _, mention in places), *spellings]))
        kind = "character" if voices.intersection(aliases) else kind_of(name, places, sentences)
        for attribute, start in starts.items():
            end = start + 1
            while (start, end + 1) in weights and sum(s.tokens for s in sentences[start:end]) < _FULL_ENOUGH:
                end += 1
            yield Fact(name, attribute, to_line(sentences[start:end], weights[start, end]), kind, aliases[1:])


def _is_about(sentence: Sentence, mention: Mention) -> bool:
    """A sentence is about its subject, or about anyone in a turning point, but not whom it addresses."""
    if is_addressed(sentence.text, mention):
        return False
    if sentence.has_speech and sentence.narration[mention.start] != " ":
        return False
    if not sentence.terms.isdisjoint(TURNING_POINTS):
        return True
    return mention.start <= _SUBJECT_WITHIN and sentence.terms.isdisjoint(GESTURES)
