"""Fits what is to be recapped into a model's context."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import TypeVar

from hitherto.text.tokens import estimate_tokens

T = TypeVar("T")

_SMALLEST_PIECE = 400


@dataclass(frozen=True)
class Part:
    """A run of messages or lines, or a piece of one, that goes into one call."""

    start: int
    texts: tuple[str, ...]

    @property
    def rows(self) -> range:
        return range(self.start, self.start + len(self.texts))

    @cached_property
    def tokens(self) -> int:
        return sum(map(estimate_tokens, self.texts))

    def divide(self, count: int) -> list["Part"]:
        """Up to `count` parts of like size, and at least two; none if it cannot be made smaller."""
        if len(self.texts) == 1:
            return [Part(self.start, (piece,)) for piece in _pieces(self.texts[0], count)]
        totals = list(accumulate(estimate_tokens(text) + 1 for text in self.texts))
        cuts = {
            min(range(1, len(totals)), key=lambda at: abs(totals[at - 1] - totals[-1] * step / count))
            for step in range(1, min(count, 10 * len(totals)))
        }
        edges = [0, *sorted(cuts), len(totals)]
        return [Part(self.start + first, self.texts[first:end]) for first, end in pairwise(edges)]


def _pieces(text: str, count: int) -> list[str]:
    if len(text) < _SMALLEST_PIECE:
        return []
    size = max(math.ceil(len(text) / count), _SMALLEST_PIECE // 2)
    cuts = [_cut_before(text, at, size // 8) for at in range(size, len(text) - size // 8, size)]
    return [text[first:end] for first, end in pairwise([0, *cuts, len(text)])]


def _cut_before(text: str, at: int, reach: int) -> int:
    """The end of a paragraph, a sentence or a word within reach."""
    ends = (text.rfind(mark, at - reach, at) for mark in ("\n", ". ", "。", " "))
    return next((end + 1 for end in ends if end >= 0), at)


def leading(items: Iterable[T], text_of: Callable[[T], str], tokens: int) -> Sequence[T]:
    """The first items, as many as fit in the tokens."""
    kept = []
    for item in items:
        tokens -= estimate_tokens(text_of(item))
        if tokens < 0:
            break
        kept.append(item)
    return kept
