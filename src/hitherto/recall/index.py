"""The passages of one path at one moment, in story order."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hitherto.recall.arrays import Array
from hitherto.recall.corpus import ENTRY, Corpus, rows_of

_RARE = 3
"""A stem is rare if no more passages have it than this, or than one in `_RARE_AMONG`."""
_RARE_AMONG = 1000
_NAME_WORTH = 3.0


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
        entries = np.concatenate([self.entries.compress(kept), added])
        return Index(self.corpus, entries.take(np.argsort(entries["position"], kind="stable")), counts)

    def passages_with(self, stems: Array) -> Array:
        """How many passages have each stem. One that the corpus lacks is -1."""
        counts = np.zeros(len(self.corpus.vocabulary.stem_numbers) + 1, np.float32)
        counts[: len(self.stem_counts)] = self.stem_counts
        found: Array = np.minimum(counts[stems], len(self.rows))
        return found

    def rarity(self, stems: Array) -> Array:
        """BM25's inverse document frequency, scaled so that a stem of one passage has 1."""
        total = len(self.rows) + 1
        rarity: Array = np.log(total / (np.maximum(self.passages_with(stems), 1) - 0.5))
        return rarity / np.float32(np.log(total / 0.5))

    def among(self, positions: Iterable[int]) -> Array:
        """For each entry, whether it is at one of the positions."""
        return np.isin(self.entries["position"], list(positions))

    def sum_over(self, by_term: Array) -> Array:
        sums: Array = self.corpus.sum_by_passage(by_term)[self.rows]
        return sums

    # The rest has a value for each passage.

    @cached_property
    def rows(self) -> Array:
        return rows_of(self.entries)

    @cached_property
    def owners(self) -> Array:
        """The place of its message among the entries."""
        return np.repeat(np.arange(len(self.entries)), self.entries["rows"])

    @cached_property
    def passages(self) -> Array:
        return self.corpus.passages.values.take(self.rows)

    @cached_property
    def spread(self) -> Array:
        """About the length of the sum of its words' vectors."""
        vocabulary = self.corpus.vocabulary
        spread: Array = np.sqrt(self.sum_over(vocabulary.weights.values**2 * ~vocabulary.is_name.values) + 1)
        return spread

    @cached_property
    def detail(self) -> Array:
        """How much it says that the chat seldom says: rare words, and above all rare names and numbers."""
        vocabulary = self.corpus.vocabulary
        rare = self.passages_with(vocabulary.stems.values) <= max(_RARE, len(self.rows) / _RARE_AMONG)
        worth = np.where(vocabulary.is_name.values, _NAME_WORTH, vocabulary.weights.values)
        detail: Array = np.sqrt(self.sum_over(rare * worth))
        return detail
