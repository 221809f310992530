"""Quotes: a sentence, or a few that belong together, under the name of whoever says them."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from hitherto.memory.recaps import Line, Source, cite
from hitherto.text.clean import one_line
from hitherto.text.tokens import estimate_tokens
from hitherto.writers.builtin.reading import CLOSING_MARK, Sentence, close_marks
from hitherto.writers.builtin.salience import independence, worths
from hitherto.writers.builtin.voices import UNKNOWN

LONGEST_QUOTE = 130
"""In tokens. A sentence longer than this is cut."""

_MOST_SENTENCES = 3
_LONGEST_PASSAGE = 65
_SHORTEST_TELLING = 25
"""Tokens added to every quote's length, so that a scrap does not win by being short."""
_NO_PROSE = 0.05
_SCRAP = 11
"""A quote of fewer tokens says too little, and is the last resort."""
_ORDINARY_SCORE = 0.15
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me)\b")
_UNSPACED_END = re.compile(r"[。！？][”」』）]*$")


class Quote(NamedTuple):
    weight: float
    start: int
    end: int
    """It is the scene's sentences from `start` up to `end`."""


def rank_quotes(sentences: Sequence[Sentence]) -> list[Quote]:
    """Every possible quote, best first. They overlap."""
    worth = list(worths(sentences))
    has_cast = any(s.voice and s.voice != s.source.speaker for s in sentences)
    quotes = []
    for start, first in enumerate(sentences):
        standing = independence(first) * _authority(first.source) / _ORDINARY_SCORE
        told, size = 0.0, 0
        for at in range(start, min(start + _MOST_SENTENCES, len(sentences))):
            sentence = sentences[at]
            told, size = told + worth[at], size + sentence.tokens
            if at > start and (size > _LONGEST_PASSAGE or not _goes_with(sentences[at - 1], sentence)):
                break
            if has_cast and _hides_its_speaker(sentence):
                standing *= 0.8
            score = standing * told / (size + _SHORTEST_TELLING)
            if (size < _SCRAP and len(first.terms) < 4) or (
                at > start and (_is_aside(first) or _is_aside(sentence))
            ):
                score *= 0.03
            quotes.append(Quote(math.sqrt(score), start, at + 1))
    return sorted(quotes, key=lambda quote: -quote.weight)


def runs(sentences: Sequence[Sentence]) -> Iterator[range]:
    """The longest runs of sentences that can share a line."""
    cuts = [at for at in range(1, len(sentences)) if not _goes_with(sentences[at - 1], sentences[at])]
    return (range(start, end) for start, end in pairwise([0, *cuts, len(sentences)]))


def without_overlaps(quotes: Sequence[Quote]) -> Iterator[Quote]:
    used: set[int] = set()
    for quote in quotes:
        if used.isdisjoint(span := range(quote.start, quote.end)):
            used.update(span)
            yield quote


def to_line(sentences: Sequence[Sentence], weight: float, tokens: int = LONGEST_QUOTE) -> Line:
    """Adjacent sentences as one line of at most about `tokens`, with their quotation marks closed."""
    first, last = sentences[0], sentences[-1]
    label = _label(sentences)
    text = "".join(s.text + ("" if _UNSPACED_END.search(s.text[-4:]) else " ") for s in sentences).strip()
    text = first.open_before + text + CLOSING_MARK.get(last.open_after, "")
    text = _shorten(text, tokens - estimate_tokens(label) - 1)
    return cite(f"{label}: {text}", [first.source], "quote", round(weight, 3))


def as_written(source: Source, tokens: int) -> Line | None:
    """The start of a message that has no prose: code, a status block, an aside or an emoji."""
    text, label = one_line(source.text.lstrip()[: 10 * LONGEST_QUOTE]), one_line(source.speaker)
    text = close_marks(text.replace("*", "").replace("```", "").strip()) or text
    room = min(tokens, LONGEST_QUOTE) - estimate_tokens(label) - 2
    return cite(f"{label}: {_shorten(text, room)}", [source], "quote", _NO_PROSE) if text else None


def _authority(source: Source) -> float:
    unnamed = source.speaker.lower() in ("", source.role)
    return 0.25 if source.role == "tool" or (source.role == "system" and unnamed) else 1.0


def _goes_with(previous: Sentence, sentence: Sentence) -> bool:
    if previous.stretch != sentence.stretch:
        return False
    if previous.has_speech and sentence.has_speech:
        return previous.voice == sentence.voice
    return not previous.has_speech and not sentence.has_speech


def _is_aside(sentence: Sentence) -> bool:
    return len(sentence.terms) < 2 and not sentence.names


def _hides_its_speaker(sentence: Sentence) -> bool:
    unsure = sentence.voice == UNKNOWN or (sentence.voice is None and sentence.source.role != "user")
    return unsure and sentence.has_speech and bool(_FIRST_PERSON.search(sentence.text))


def _label(sentences: Sequence[Sentence]) -> str:
    speaker, voice = one_line(sentences[0].source.speaker), sentences[0].voice
    if not voice or voice.split()[0] in speaker.split() or voice.split()[-1] in speaker.split():
        return speaker
    if any(voice.lower() in sentence.narration.lower() for sentence in sentences):
        return speaker
    return f"{speaker} (as {voice})"


def _shorten(text: str, tokens: int) -> str:
    size = estimate_tokens(text)
    tokens = max(tokens, _SCRAP)
    if size <= tokens:
        return text
    keep = len(text)
    while size > tokens - 4 and keep > 1:
        keep = max(1, min(keep - 1, keep * (tokens - 4) // size))
        size = estimate_tokens(text[:keep])
    words, _, broken = text[: keep + 1].rpartition(" ")
    kept = words if words and len(broken) < 20 else text[:keep]
    return close_marks(kept.rstrip(" ,;:") + "…")
