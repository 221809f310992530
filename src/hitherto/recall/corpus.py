"""The terms of every passage that a family of chats has had. It only grows; an Index says which count."""

import math
import threading
from collections.abc import Callable, Sequence

import numpy as np

from hitherto.recall.arrays import Array, Growing
from hitherto.recall.embeddings import Embeddings
from hitherto.recall.passages import passage_bounds
from hitherto.recall.terms import Vocabulary
from hitherto.timeline.messages import Message

_PASSAGE = np.dtype([("start", "i4"), ("end", "i4"), ("first_term", "i8"), ("terms", "i4"), ("asks", "?")])
_QUESTION_MARKS = frozenset("?？")
_QUESTION_REACH = 60
"""A passage with a question mark this near its end is answered by what follows."""

ENTRY = np.dtype(
    [
        ("position", "i8"),
        ("revision", "i8"),
        ("message_id", "i8"),
        ("speaker", "i4"),
        ("day", "f4"),
        ("first_row", "i8"),
        ("rows", "i4"),
    ]
)
"""One message of a path. Its passages are `rows` rows of the corpus; `day` is an ordinal, or NaN."""


class Corpus:
    """Hold `lock` to use it."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.vocabulary = Vocabulary()
        self.speakers: dict[str, int] = {}
        self.passages = Growing(_PASSAGE)
        self.terms = Growing(np.int32)
        """Each passage's terms, one passage after another."""
        self.embeddings: Embeddings | None = None

    def add(self, messages: Sequence[tuple[int, Message]], stripped: Callable[[str], str]) -> Array:
        """Take in messages, each with its revision, and return their entries."""
        entries = []
        passages: list[tuple[int, int, int, int, bool]] = []
        terms: list[int] = []
        first_row, first_term = len(self.passages), len(self.terms)
        for revision, message in messages:
            bounds = passage_bounds(said := stripped(message.text))
            speaker = self.speakers.setdefault(message.speaker, len(self.speakers))
            day = message.sent_at.toordinal() if message.sent_at else math.nan
            row = first_row + len(passages)
            entries.append((message.position, revision, message.id, speaker, day, row, len(bounds)))
            for start, end in bounds:
                text = said[start:end]
                numbers = self.vocabulary.numbers(text)
                asks = not _QUESTION_MARKS.isdisjoint(text[-_QUESTION_REACH:])
                passages.append((start, end, first_term + len(terms), len(numbers), asks))
                terms += numbers
        self.vocabulary.complete()
        self.terms.extend(terms)
        self.passages.extend(np.array(passages, _PASSAGE))
        return np.array(entries, ENTRY)

    def sum_by_passage(self, by_term: Array) -> Array:
        """For each row, the sum of a value over its terms."""
        passages = self.passages.values
        values = np.zeros(len(self.terms) + 1, np.float32)  # One more, for a last passage with no terms.
        by_term.astype(np.float32).take(self.terms.values, out=values[:-1], mode="clip")
        sums: Array = np.add.reduceat(values, passages["first_term"]) * (passages["terms"] > 0)
        return sums

    def count_stems(self, entries: Array) -> Array:
        """For each stem, how many passages of these messages have it."""
        passages = self.passages.values[rows_of(entries)]
        terms = self.terms.values[_runs(passages["first_term"], passages["terms"])]
        return np.bincount(self.vocabulary.stems.values[terms], minlength=len(self.vocabulary.stem_numbers))


def rows_of(entries: Array) -> Array:
    return _runs(entries["first_row"], entries["rows"])


def _runs(starts: Array, lengths: Array) -> Array:
    """The numbers of several ranges, one after another."""
    numbers: Array = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
    return numbers
