"""The terms of every passage that a family of chats has had. It only grows; an Index says which count."""

import math
import threading
from array import array
from collections.abc import Callable, Sequence

import numpy as np

from hitherto.recall.arrays import Array, Growing, runs
from hitherto.recall.embeddings import Embeddings
from hitherto.recall.passages import passage_bounds
from hitherto.recall.terms import Vocabulary
from hitherto.timeline.messages import Message

_PASSAGE = np.dtype(
    [("position", "i8"), ("start", "i4"), ("end", "i4"), ("first_term", "i8"), ("terms", "i4"), ("asks", "?")]
)
_BYTES_A_TERM = 2000
_ENTRIES_AT_ONCE = 2000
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
        self._rows_by_term: list[array[int]] = []
        self.embeddings: Embeddings | None = None

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        vectors = self.embeddings.dimensions if self.embeddings else 0
        by_passage = len(self.passages) * (_PASSAGE.itemsize + vectors)
        return len(self._rows_by_term) * _BYTES_A_TERM + len(self.terms) * 8 + by_passage

    def add(self, messages: Sequence[tuple[int, Message]], stripped: Callable[[str], str]) -> Array:
        """Take in messages, each with its revision, and return their entries."""
        entries = []
        passages: list[tuple[int, int, int, int, int, bool]] = []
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
                passages.append((message.position, start, end, first_term + len(terms), len(numbers), asks))
                terms += numbers
        self.vocabulary.complete()
        self.terms.extend(terms)
        self.passages.extend(np.array(passages, _PASSAGE))
        self._rows_by_term += (array("i") for _ in range(len(self._rows_by_term), len(self.vocabulary.stems)))
        rows = np.repeat(np.arange(first_row, len(self.passages)), self.passages.values["terms"][first_row:])
        for term, row in zip(terms, rows.tolist(), strict=True):
            self._rows_by_term[term].append(row)
        return np.array(entries, ENTRY)

    def rows_with(self, term: int) -> "array[int]":
        return self._rows_by_term[term]

    def terms_of(self, passages: Array) -> Array:
        """Those of each passage, one after another."""
        return self.terms.values.take(runs(passages["first_term"], passages["terms"]))

    def count_stems(self, entries: Array) -> Array:
        """For each stem, how many passages of these messages have it."""
        counts = np.zeros(len(self.vocabulary.stem_numbers), np.int64)
        for start in range(0, len(entries), _ENTRIES_AT_ONCE):
            terms = self.terms_of(
                self.passages.values.take(rows_of(entries[start : start + _ENTRIES_AT_ONCE]))
            )
            counts += np.bincount(self.vocabulary.stems.values[terms], minlength=len(counts))
        return counts


def rows_of(entries: Array) -> Array:
    return runs(entries["first_row"], entries["rows"])
