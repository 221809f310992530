"""The records of many texts in memory, and the index of those that count at one moment.

A record is a message with a row for each passage, or a scene with a row for each fact.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hitherto.search.arrays import Array, Growing, no_numbers, runs
from hitherto.search.postings import Postings
from hitherto.search.records import TERM, Layout
from hitherto.search.terms import plain_terms
from hitherto.search.vectors import Embeddings
from hitherto.text.cached import cached_property
from hitherto.text.language import LANGUAGES

_BYTES_A_SLOT = 150
_ENTRIES_AT_ONCE = 5000
_SPARE_ROWS = 5000
_ENTRIES_THAT_TELL = 2000


class Corpus:
    """Every record that some chats have had, each in a slot. It only grows. Hold `lock` to use it."""

    def __init__(self, layout: Layout) -> None:
        self.lock = threading.RLock()
        self.slots: defaultdict[int, dict[int, int]] = defaultdict(dict)
        """By how the records were made, and then by the id of the text."""
        self.speakers: dict[str, frozenset[int]] = {}
        """The terms of each name."""
        self.entries = Growing(layout.entry)
        self.row_counts = Growing(np.int32)
        self.first_rows = Growing(np.int32)
        self.rows = Growing(layout.row)
        self.row_slots = Growing(np.int32)
        self.terms = Postings()
        self.embeddings: Callable[[], Embeddings | None] = lambda: None
        """A weak reference, since a cache may drop them and keep the rest."""
        self.largest_index = 0
        """In rows."""
        self._layout = layout

    @property
    def size(self) -> int:
        """Roughly, in bytes, without its embeddings."""
        by_row = len(self.rows) * (self._layout.row.itemsize + 4) + self.terms.size
        return len(self.entries) * _BYTES_A_SLOT + by_row

    @property
    def is_mostly_unused(self) -> bool:
        """Whether edits and branches have made it so much larger than any index that a new one should be read."""
        return len(self.rows) > 2 * self.largest_index + _SPARE_ROWS

    def add(self, records: Sequence[Sequence[Any]]) -> range:
        """Each has the fields of a Record. Returns their slots."""
        slots = range(len(self.entries), len(self.entries) + len(records))
        if not records:
            return slots
        columns = list(zip(*records, strict=True))
        layouts = (*self._layout, TERM)
        entries, rows, terms = (np.frombuffer(b"".join(c), t) for c, t in zip(columns, layouts, strict=False))
        counts = entries["rows"]
        self.speakers |= {
            name: frozenset(plain_terms(name)) for name in set(columns[3]) - self.speakers.keys()
        }
        self.first_rows.extend(len(self.rows) + np.cumsum(counts) - counts)
        self.row_counts.extend(counts)
        self.row_slots.extend(np.repeat(np.arange(slots.start, slots.stop), counts))
        self.terms.add(terms, rows["terms"])
        self.rows.extend(rows)
        self.entries.extend(entries)
        return slots

    def rows_of(self, slots: Array) -> Array:
        return runs(self.first_rows.values[slots], self.row_counts.values[slots])

    def count_terms(self, slots: Array) -> Array:
        """For each term, how many rows of these records have it."""
        if 2 * len(slots) > len(self.entries):  # The others are fewer.
            others = np.ones(len(self.entries), np.bool_)
            others[slots] = False
            counts: Array = self.terms.counts() - self.count_terms(np.flatnonzero(others))
            return counts
        counts = np.zeros(len(self.terms.vocabulary), np.int32)
        for start in range(0, len(slots), _ENTRIES_AT_ONCE):
            np.add.at(
                counts, self.terms.of(self.rows_of(slots[start : start + _ENTRIES_AT_ONCE])), np.int32(1)
            )
        return counts


@dataclass(frozen=True, eq=False)
class Index:
    """Some records in story order, each of which is an entry. It never changes.

    Whatever else the corpus holds has no effect on a score. A row's place is its number among those of the entries.
    """

    corpus: Corpus
    slots: Array = field(default_factory=no_numbers)
    positions: Array = field(default_factory=no_numbers)
    """Where each entry is on its chat's path."""
    term_counts: Array = field(default_factory=no_numbers)
    """By a term's number, how many rows have it. Later terms are in none."""

    def moved_to(self, slots: Array, positions: Array) -> "Index":
        """One with these entries, each once. Only those that come or go are read."""
        corpus = self.corpus
        with corpus.lock:
            shorter = min(len(slots), len(self.slots))
            differs = slots[:shorter] != self.slots[:shorter]
            same = int(differs.argmax()) if differs.any() else shorter
            change = np.zeros(len(corpus.entries), np.int8)
            change[slots[same:]] = 1
            change[self.slots[same:]] -= 1
            counts = corpus.count_terms(np.flatnonzero(change > 0))
            if len(gone := np.flatnonzero(change < 0)):
                counts -= corpus.count_terms(gone)
        counts[: len(self.term_counts)] += self.term_counts
        index = Index(corpus, slots, positions, counts)
        corpus.largest_index = max(corpus.largest_index, index.row_count)
        return index

    def __len__(self) -> int:
        return len(self.slots)

    @property
    def size(self) -> int:
        """Roughly, in bytes, without the corpus."""
        return 40 * len(self) + self.term_counts.nbytes

    def column(self, name: str, entries: Array | slice = slice(None)) -> Array:
        """A field of the entries."""
        values: Array = self.corpus.entries.values[name][self.slots[entries]]
        return values

    def among(self, positions: Iterable[int]) -> Array:
        """For each entry of one chat's index, whether it is at one of the positions."""
        wanted = np.fromiter(positions, np.int64)
        marks = np.zeros(len(self), np.bool_)
        at = np.searchsorted(self.positions, wanted)
        marks[at[at != np.searchsorted(self.positions, wanted, side="right")]] = True
        return marks

    @cached_property
    def language(self) -> str:
        some = slice(
            None, None, len(self) // _ENTRIES_THAT_TELL | 1
        )  # Odd, or it could pass over one speaker.
        votes = np.bincount(self.column("language", some), self.column("signs", some), len(LANGUAGES))
        return LANGUAGES[votes.argmax()]

    @cached_property
    def starts(self) -> Array:
        """The place of each entry's first row, and of the one after the last."""
        starts = np.zeros(len(self) + 1, np.int64)
        np.cumsum(self.corpus.row_counts.values.take(self.slots), out=starts[1:])
        return starts

    @property
    def row_count(self) -> int:
        return int(self.starts[-1])

    def entries_of(self, rows: Array) -> Array:
        """For each of some rows of the corpus its entry, or -1 if it is no part of this."""
        entries: Array = self._entries_by_slot.take(self.corpus.row_slots.values.take(rows), mode="clip")
        return entries

    @cached_property
    def _entries_by_slot(self) -> Array:
        """The last stands for all later slots."""
        entries = np.full(self.slots.max(initial=0) + 2, -1, np.int32)
        entries[self.slots] = np.arange(len(self), dtype=np.int32)
        return entries
