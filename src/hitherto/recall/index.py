"""The passages of one path at one moment, in story order."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hitherto.recall.arrays import Array
from hitherto.recall.corpus import ENTRY, Corpus


@dataclass(frozen=True, eq=False)
class Index:
    """It never changes. Whatever else the corpus holds has no effect on a ranking."""

    corpus: Corpus = field(default_factory=Corpus)
    entries: Array = field(default_factory=lambda: np.zeros(0, ENTRY))
    stem_counts: Array = field(default_factory=lambda: np.zeros(0, np.int64))

    def changed(self, kept: Array, added: Array) -> "Index":
        """With only the entries that `kept` marks, and some new ones."""
        if kept.all() and not len(added):
            return self
        counts = self.corpus.count_stems(added) - self.corpus.count_stems(self.entries[~kept])
        counts[: len(self.stem_counts)] += self.stem_counts
        entries = _joined(self.entries if kept.all() else self.entries.compress(kept), added)
        return Index(self.corpus, entries, counts)

    @property
    def size(self) -> int:
        """Roughly, in bytes, without the corpus."""
        return 2 * (self.entries.nbytes + self.stem_counts.nbytes)

    def passages_with(self, stems: Array) -> Array:
        """How many passages have each stem. One that the corpus lacks is -1."""
        known = (stems >= 0) & (stems < len(self.stem_counts))
        counts = self.stem_counts.take(stems, mode="clip") * known if known.any() else known
        found: Array = np.minimum(counts.astype(np.float32), self.passage_count)
        return found

    def rarity(self, stems: Array) -> Array:
        """BM25's inverse document frequency, scaled so that a stem of one passage has 1."""
        total = self.passage_count + 1
        rarity: Array = np.log(total / (np.maximum(self.passages_with(stems), 1) - 0.5))
        return rarity / np.float32(np.log(total / 0.5))

    def among(self, positions: Iterable[int]) -> Array:
        """For each entry, whether it is at one of the positions."""
        wanted = np.fromiter(positions, np.int64)
        marks = np.zeros(len(self.entries), np.bool_)
        at = np.searchsorted(self.positions, wanted)
        marks[at[at != np.searchsorted(self.positions, wanted, side="right")]] = True
        return marks

    # A passage's place is its number on the path, and its owner is the place of its message among the entries.

    def owners(self, places: Array) -> Array:
        return np.searchsorted(self.ends, places, side="right")

    def rows(self, places: Array, owners: Array) -> Array:
        entries = self.entries.take(owners)
        rows: Array = entries["first_row"] + entries["rows"] - (self.ends[owners] - places)
        return rows

    def locate(self, rows: Array) -> tuple[Array, Array]:
        """The places and owners of some rows of the corpus. One that is not on this path has the place -1."""
        positions = self.corpus.passages.values["position"][rows]
        owners = np.minimum(np.searchsorted(self.positions, positions), len(self.entries) - 1)
        lengths = self.entries["rows"][owners]
        from_end = self.entries["first_row"][owners] + lengths - rows
        return np.where((from_end > 0) & (from_end <= lengths), self.ends[owners] - from_end, -1), owners

    @cached_property
    def positions(self) -> Array:
        return np.ascontiguousarray(self.entries["position"])

    @cached_property
    def ends(self) -> Array:
        """For each entry, the place after its last passage."""
        return np.cumsum(self.entries["rows"], dtype=np.int64)

    @property
    def passage_count(self) -> int:
        return int(self.ends[-1]) if len(self.ends) else 0


def _joined(entries: Array, added: Array) -> Array:
    """Both are in order. NumPy copies records as bytes many times faster than it does field by field."""
    as_bytes = np.dtype((np.void, ENTRY.itemsize))
    at = np.searchsorted(entries["position"], added["position"])
    return np.insert(entries.view(as_bytes), at, added.view(as_bytes)).view(ENTRY)
