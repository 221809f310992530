"""The passages of a path that one query is scored against."""

import numpy as np

from hitherto.recall.arrays import Array
from hitherto.recall.index import Index

_RARE = 3
"""A stem is rare if no more passages have it than this, or than one in `_RARE_AMONG`."""
_RARE_AMONG = 1000
_NAME_WORTH = 3.0


class Selection:
    """Its arrays have a value for each of its passages, in story order. Hold the corpus's lock to use it."""

    def __init__(self, index: Index, places: Array, stands_for: Array) -> None:
        """`stands_for` is how many passages of the path each one represents in an average."""
        self.index, self.places, self.stands_for = index, places, stands_for
        self.owners = index.owners(places)
        self.passages = index.corpus.passages.values.take(index.rows(places, self.owners))
        terms = index.corpus.terms_of(self.passages)
        numbers = np.zeros(len(index.corpus.vocabulary.stems), np.intp)
        numbers[terms] = 1
        self.vocabulary = np.flatnonzero(numbers)
        """The numbers of the terms that its passages have."""
        numbers[self.vocabulary] = np.arange(len(self.vocabulary))
        self._terms = numbers.take(terms)
        self._starts = np.cumsum(self.passages["terms"]) - self.passages["terms"]

    def sum_over(self, by_term: Array) -> Array:
        """For each passage, the sum over its terms of a value that is given for all of `vocabulary`."""
        values = np.zeros(len(self._terms) + 1, np.float32)  # One more, for a last passage with no terms.
        by_term.astype(np.float32).take(self._terms, out=values[:-1], mode="clip")
        sums: Array = np.add.reduceat(values, self._starts) * (self.passages["terms"] > 0)
        return sums

    def spread(self) -> Array:
        """About the length of the sum of a passage's word vectors."""
        weights, is_name = self._weights_and_names()
        spread: Array = np.sqrt(self.sum_over(weights**2 * ~is_name) + 1)
        return spread

    def detail(self) -> Array:
        """How much a passage says that the chat seldom says: rare words, and above all rare names and numbers."""
        index, (weights, is_name) = self.index, self._weights_and_names()
        uses = index.passages_with(index.corpus.vocabulary.stems.values[self.vocabulary])
        rare = uses <= max(_RARE, index.passage_count / _RARE_AMONG)
        detail: Array = np.sqrt(self.sum_over(rare * np.where(is_name, _NAME_WORTH, weights)))
        return detail

    def mean(self, values: Array, *, blanks: int = 0) -> float:
        """Over the whole path, as far as the selection shows it, and over some more zeros."""
        return float((values * self.stands_for).sum() / (self.stands_for.sum() + blanks))

    def _weights_and_names(self) -> tuple[Array, Array]:
        vocabulary = self.index.corpus.vocabulary
        return vocabulary.weights.values[self.vocabulary], vocabulary.is_name.values[self.vocabulary]
