"""What each word of a chat is worth to a query."""

from collections.abc import Set
from typing import NamedTuple

import numpy as np

from hitherto.recall.arrays import Array, products
from hitherto.recall.index import Index
from hitherto.recall.query import Query
from hitherto.recall.selection import Selection
from hitherto.recall.word_vectors import sketched

_MOST_TERMS = 48
_TERM_WEIGHT_POWER = 0.8
_SPEAKER_TERM_WEIGHT = 0.6

# Two words count as related from this cosine on, and never for quite as much as the word itself.
_RELATED = 0.15
_RELATED_SLOPE = 3.0
_MOST_FOR_RELATED = 0.9
_SYNONYM = 0.35
_SYNONYM_BY_SKETCH = 0.45
_NEARLY_THE_SAME = 0.55
_MATCH_POWER = 1.7
_LENGTH_PENALTY = 0.6
_TERMS_WITH_SYNONYMS = 16


class Match(NamedTuple):
    words: Array
    gist: Array
    evidence: Array
    direct: Array
    familiar: float


class _Pairs(NamedTuple):
    """The pairs of a term of the corpus and one of the query that are related: a few in a hundred."""

    term_count: int
    theirs: Array
    own: Array
    cosines: Array
    """Infinite where the two have one stem."""
    worth: Array

    def best_worth(self, least_cosine: float = _RELATED) -> Array:
        """For each term of the corpus."""
        best = np.zeros(self.term_count, np.float32)
        np.maximum.at(best, self.theirs, self.worth * (self.cosines >= least_cosine))
        return best


class Sought:
    """The terms of a query that can tell most, the best first. Hold the corpus's lock to use it."""

    def __init__(self, index: Index, query: Query, names: Set[str]) -> None:
        """`names` are the stems of the speakers' names."""
        self._index, self._vocabulary, terms = index, index.corpus.vocabulary, list(query.weights)
        stems = np.array([self._vocabulary.stem_numbers.get(term.stem, -1) for term in terms], np.int32)
        given = np.array(
            [query.weights[t] * (_SPEAKER_TERM_WEIGHT if t.stem in names else 1) for t in terms], "f4"
        )
        directions, says = self._vocabulary.vectors(terms)
        weights, rarity = given * says**_TERM_WEIGHT_POWER, index.rarity(stems)
        findable = (index.passages_with(stems) > 0) | directions.any(axis=1)
        best = np.argsort(-weights * rarity * findable, kind="stable")[:_MOST_TERMS]
        self._stems, self._directions = stems[best], directions[best]
        self._weights, self._rarity, self._in_the_gist = weights[best], rarity[best], (given * says)[best]
        self.worth = float(self._weights * self._rarity @ [terms[at] not in query.aliases for at in best])
        """Of all the query's own words."""

    def telling_terms(self) -> tuple[Array, Array]:
        """The terms of the corpus that are its own or synonyms of its best, and what each adds to a passage."""
        best = sketched(self._directions[:_TERMS_WITH_SYNONYMS])
        cosines = products(self._vocabulary.sketches.values, best)
        telling = self._has_own_stem(self._vocabulary.stems.values)
        telling[np.flatnonzero(cosines >= _SYNONYM_BY_SKETCH) // max(cosines.shape[1], 1)] = True
        terms = np.flatnonzero(telling)
        return terms, self._related(terms, self._cosines(terms)).best_worth() ** _MATCH_POWER

    def match(self, selection: Selection) -> Match:
        """Each measure gives every word a value, and a passage the sum over its words."""
        terms = selection.vocabulary
        cosines = self._cosines(terms)
        says = self._vocabulary.weights.values[terms]
        gist = selection.sum_over(np.einsum("tq,q", cosines, self._in_the_gist) * says) / selection.spread()
        pairs = self._related(terms, cosines)
        lengths = selection.passages["terms"] / max(selection.mean(selection.passages["terms"]), 1)
        words = selection.sum_over(pairs.best_worth() ** _MATCH_POWER)
        words /= 1 - _LENGTH_PENALTY + _LENGTH_PENALTY * lengths
        evidence = selection.sum_over(pairs.best_worth(_SYNONYM))
        same = pairs.cosines >= _NEARLY_THE_SAME
        known = self._index.passages_with(self._stems) > 0
        known[pairs.own[same]] = True
        familiar = float(self._weights * self._rarity @ known) / (float(self._weights @ self._rarity) or 1)
        direct = selection.sum_over(np.bincount(pairs.theirs[same], minlength=len(terms))) > 0
        return Match(words, gist, evidence, direct, familiar)

    def _has_own_stem(self, stems: Array) -> Array:
        is_own = np.zeros(len(self._vocabulary.stem_numbers), np.bool_)
        is_own[self._stems[self._stems >= 0]] = True
        return is_own.take(stems)

    def _cosines(self, terms: Array) -> Array:
        """A row for each of these terms, and a column for each of its own."""
        return products(self._vocabulary.directions.values.take(terms, axis=0), self._directions)

    def _related(self, terms: Array, cosines: Array) -> _Pairs:
        stems = self._vocabulary.stems.values[terms]
        shared = np.flatnonzero(self._has_own_stem(stems))
        related = cosines > _RELATED
        related[shared] |= stems[shared, None] == self._stems
        theirs, own = np.divmod(np.flatnonzero(related), max(len(self._stems), 1))
        close = np.where(stems[theirs] == self._stems[own], np.inf, cosines[theirs, own])
        worth = np.minimum(self._rarity[own], self._index.rarity(stems)[theirs]) * self._weights[own]
        worth *= np.where(
            close == np.inf, 1, np.minimum((close - _RELATED) * _RELATED_SLOPE, _MOST_FOR_RELATED)
        )
        return _Pairs(len(terms), theirs, own, close, worth)
