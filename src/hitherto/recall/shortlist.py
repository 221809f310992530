"""Chooses the passages of a long chat that are worth scoring, so that a search costs the same at any length.

They are those that the query's words and synonyms point to, those beside them, and an even sample of the
rest, which shows what an ordinary score is.
"""

import numpy as np

from hitherto.recall.arrays import Array, highest
from hitherto.recall.index import Index
from hitherto.recall.matching import Sought
from hitherto.recall.selection import Selection

_SCORED_WHOLE = 4000
"""A chat of no more passages needs no shortlist."""
_LEAST_LEADS = 300
_BESIDE = np.arange(-2, 3)
_SAMPLE = 400
_MOST_ROWS_READ = 15_000
"""Terms are looked up from the most telling down, until they have led to this many passages."""


def select(index: Index, sought: Sought, favour: Array, limit: int, other_leads: list[Array]) -> Selection:
    """`favour` is a factor for each entry. `other_leads` are places, the most promising first."""
    total = index.passage_count
    if total <= _SCORED_WHOLE:
        return Selection(index, np.arange(total), np.ones(total))
    count = max(_LEAST_LEADS, limit)
    leads = np.concatenate(
        [found[:count] for found in (_by_words(index, sought, favour, count), *other_leads)]
    )
    marks = np.zeros(total, np.bool_)
    marks[np.clip(leads[:, None] + _BESIDE, 0, total - 1)] = True
    chosen = marks.copy()
    marks[:: total // _SAMPLE] = True
    places = np.flatnonzero(marks)
    sampled = ~chosen[places]
    each_sampled = (total - len(places)) / max(int(sampled.sum()), 1)
    return Selection(index, places, 1 + each_sampled * sampled)


def _by_words(index: Index, sought: Sought, favour: Array, count: int) -> Array:
    terms, worths = sought.telling_terms()
    order = highest(worths, len(worths))
    lists = [index.corpus.rows_with(term) for term in terms[order].tolist()]
    lengths = np.array([len(rows) for rows in lists], np.int64)
    read = np.searchsorted(np.cumsum(lengths), _MOST_ROWS_READ) + 1
    rows, numbers = np.unique(np.frombuffer(b"".join(lists[:read]), np.intc), return_inverse=True)
    sums = np.bincount(numbers, np.repeat(worths[order[:read]], lengths[:read]))
    places, owners = index.locate(rows)
    return places[highest(sums * favour[owners] * (places >= 0), count)]
