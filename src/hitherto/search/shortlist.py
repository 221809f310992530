"""The rows of an index that are worth scoring for one query, so that a long chat costs about what a short one does."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hitherto.search.arrays import Array, distinct, first_of_each, highest, runs
from hitherto.search.index import Index
from hitherto.search.records import TERM
from hitherto.search.terms import terms_of_word
from hitherto.search.vectors import Vectors
from hitherto.text.cached import cached_property

_WHOLE = 4000
"""An index of no more rows is scored whole."""
_MOST_LOOKED_UP = 20_000
"""Rows are looked up for the rarest words, until there are this many."""
_NEAR_FOR_EACH = 4
"""So many rows that are roughly near the query are measured exactly for each that is kept."""
_WITH_A_BONUS = 800
_SAMPLES, _ROWS_IN_A_SAMPLE = 80, 5
_ENOUGH_TO_TELL = 20


class Words(NamedTuple):
    """A query's words as an index has them, the weightiest first. The forms of one word count as one."""

    words: list[str]
    terms: list[set[int]]
    weights: Array
    counts: Array
    """How many rows that may be found have each."""
    rarities: Array
    """1 for a word that no more than one row has."""
    numbers: Array
    """Those of the terms that the index has; `owners` has the word of each."""
    owners: Array


def words_in(index: Index, weights: Mapping[str, float], among: Array | None = None) -> Words:
    """`among` marks the entries that may be found. Hold the corpus's lock."""
    words, terms, word_of = list[str](), list[set[int]](), dict[int, int]()
    for word in sorted(weights, key=lambda word: -weights[word]):
        own = terms_of_word(word, index.language)
        if (at := next((word_of[term] for term in own if term in word_of), len(words))) == len(words):
            words.append(word)
            terms.append(set())
        terms[at].update(own)
        word_of |= {term: at for term in own if term not in word_of}
    numbers = index.corpus.terms.vocabulary.numbers_of(np.fromiter(word_of, TERM))
    known = (numbers >= 0) & (numbers < len(index.term_counts))
    numbers, owners = numbers[known], np.fromiter(word_of.values(), np.intp)[known]
    by_term = index.term_counts[numbers]
    if among is not None:
        by_term = by_term - index.corpus.count_terms(index.slots[~among])[numbers]
    counts, total = np.zeros(len(words), np.int64), index.row_count + 1
    np.maximum.at(counts, owners, by_term)
    rarities = np.log(total / (np.maximum(counts, 1) - 0.5)) / np.log(total / 0.5)
    return Words(words, terms, np.array([weights[w] for w in words]), counts, rarities, numbers, owners)


@dataclass(frozen=True, eq=False)
class Shortlist:
    """Its arrays have a value for each of its rows, in story order. Hold the corpus's lock to use it."""

    index: Index
    places: Array
    typical: Array
    """Marks a fair sample of the index, to tell what is usual in it."""

    @cached_property
    def entries(self) -> Array:
        """For each row, its entry of the index."""
        return np.searchsorted(self.index.starts, self.places, side="right") - 1

    @cached_property
    def owners(self) -> Array:
        """The same, counting only the entries that have a row here."""
        owners: Array = np.cumsum(first_of_each(self.entries)) - 1
        return owners

    @cached_property
    def sizes(self) -> Array:
        """For each row, how many its entry has in all."""
        sizes: Array = self.index.starts[self.entries + 1] - self.index.starts[self.entries]
        return sizes

    def usual_among(self, marked: Array) -> Array:
        """The typical ones of the marked rows, unless those are too few to tell by."""
        usual: Array = marked & self.typical
        return usual if np.count_nonzero(usual) >= _ENOUGH_TO_TELL else marked

    @cached_property
    def rows(self) -> Array:
        """Their fields."""
        return self.index.corpus.rows.values.take(self._corpus_rows)

    def matches(self, words: Words, wanted: Array) -> tuple[Array, Array, Array]:
        """Each row that has one of the wanted words, once for each. With it the word, and its place in the row."""
        numbers, owners = (each[wanted[words.owners]] for each in (words.numbers, words.owners))
        found, which = self.index.corpus.terms.find(numbers, self._terms)
        rows = np.searchsorted(self._term_starts, found, side="right") - 1
        pairs = rows * len(wanted) + owners[which]
        order = np.argsort(pairs, kind="stable")
        order = order[first_of_each(pairs[order])]
        return rows[order], owners[which[order]], found[order] - self._term_starts[rows[order]]

    def rare_words(self, most: float) -> Array:
        """For each passage, how many of its words are in no more than `most` of the index's."""
        totals = np.zeros(len(self._terms) + 1, np.int32)
        np.cumsum(self.index.term_counts.take(self._terms) <= most, out=totals[1:])
        counts: Array = totals[self._term_starts + self.rows["words"]] - totals[self._term_starts]
        return counts

    @cached_property
    def vectors(self) -> Vectors:
        held = self.index.corpus.embeddings()
        assert held is not None
        return held.of(self._corpus_rows)

    @cached_property
    def _corpus_rows(self) -> Array:
        index = self.index
        first_rows = index.corpus.first_rows.values[index.slots[self.entries]]
        rows: Array = first_rows + (self.places - index.starts[self.entries])
        return rows

    @cached_property
    def _terms(self) -> Array:
        return self.index.corpus.terms.of(self._corpus_rows)

    @cached_property
    def _term_starts(self) -> Array:
        starts: Array = np.cumsum(self.rows["terms"]) - self.rows["terms"]
        return starts


def shortlist(
    index: Index,
    words: Words,
    direction: Array | None,
    count: int,
    factors: Array,
    bonuses: Array | None = None,
    reach: int = 0,
) -> Shortlist:
    """About `count` rows that are best by words, as many that are nearest to a direction, and a sample.

    An entry's score is multiplied by its factor, which is 0 if it may not be found, after its bonus is added.
    `reach` is how many rows on each side come with a good one. Hold the corpus's lock.
    """
    total = index.row_count
    if total <= max(_WHOLE, count * (2 * reach + 1)):
        return Shortlist(index, np.arange(total), np.ones(total, np.bool_))
    best = [_best_by_words(index, words, count, factors, bonuses)]
    if direction is not None:
        best.append(_nearest(index, direction, count, factors))
    chosen = [(places[:, None] + np.arange(-reach, reach + 1)).ravel() for places in best]
    if bonuses is not None:
        entries = highest(bonuses * factors, _WITH_A_BONUS)
        chosen.append(runs(index.starts[entries], np.diff(index.starts)[entries])[:_WITH_A_BONUS])
    starts = np.arange(_SAMPLES) * (total - _ROWS_IN_A_SAMPLE) // (_SAMPLES - 1)
    sample = (starts[:, None] + np.arange(_ROWS_IN_A_SAMPLE)).ravel()
    places = distinct(np.concatenate([*chosen, sample]).clip(0, total - 1))
    typical = np.zeros(len(places), np.bool_)
    typical[np.searchsorted(places, sample)] = True
    return Shortlist(index, places, typical)


def _best_by_words(index: Index, words: Words, count: int, factors: Array, bonuses: Array | None) -> Array:
    worth = words.weights * words.rarities * (words.counts > 0)
    order = np.argsort(-worth, kind="stable")
    wanted = np.zeros(len(worth), np.bool_)
    wanted[order] = np.cumsum(words.counts[order]) - words.counts[order] < _MOST_LOOKED_UP
    terms = np.flatnonzero(wanted[words.owners])
    rows, which = index.corpus.terms.rows_with(words.numbers[terms])
    owners, totals = (
        words.owners[terms][which].astype(np.uint16),
        np.zeros(len(index.corpus.rows), np.float32),
    )
    by_word = np.split(rows[np.argsort(owners, kind="stable")], np.bincount(owners).cumsum()[:-1])
    for its_rows, its_worth in zip(by_word, worth.astype(np.float32), strict=False):
        totals[its_rows] += its_worth  # Once for a row, however many of the word's terms it has.
    rows = np.flatnonzero(totals > 0)
    found, entries, places = _located(index, rows, factors)
    scores = totals[rows[found]] + (0 if bonuses is None else bonuses[entries])
    return _best(places, scores * factors[entries], count)


def _nearest(index: Index, direction: Array, count: int, factors: Array) -> Array:
    held = index.corpus.embeddings()
    assert held is not None
    distances, wanted = held.distances(direction), count * _NEAR_FOR_EACH
    ladder = np.sort(distances[:: (step := len(distances) // _WHOLE + 1)])
    rung = wanted // step
    while True:  # Further out, if many of the nearest may not be found.
        rows = np.flatnonzero(distances <= ladder[rung] if rung < len(ladder) else distances >= 0)
        found, entries, places = _located(index, rows, factors)
        if 2 * len(found) >= wanted or rung >= len(ladder):
            break
        rung = 2 * rung + 1
    closest = np.argsort(distances[rows[found]], kind="stable")[: 2 * wanted]
    cosines = held.of(rows[found[closest]]).cosines(held.centred(direction)[None])[0]
    cosines = np.nan_to_num(cosines, nan=-1)
    scores = (cosines - cosines.min(initial=0) + 1e-6) * factors[entries[closest]] ** 0.25
    return _best(places[closest], scores, count)


def _located(index: Index, rows: Array, factors: Array) -> tuple[Array, Array, Array]:
    """Which of some rows of the corpus may be found, and the entry and the place of each of those."""
    entries = index.entries_of(rows)
    found = np.flatnonzero((entries >= 0) & (factors[entries] > 0))
    entries = entries[found]
    first_rows = index.corpus.first_rows.values[index.slots[entries]]
    return found, entries, index.starts[entries] + (rows[found] - first_rows)


def _best(places: Array, scores: Array, count: int) -> Array:
    """Of equals the later in the story, whatever their order in the corpus."""
    if len(places) <= count:
        return places
    good = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return places[good[np.lexsort((places[good], scores[good]))[-count:]]]
