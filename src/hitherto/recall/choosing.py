"""Picks from a ranking: the best messages, or the passages that are worth a place in a context."""

from typing import NamedTuple

import numpy as np

from hitherto.recall.arrays import Array, highest
from hitherto.recall.index import Index
from hitherto.recall.ranking import Ranking

_PASSAGES_IN_A_HIT = 3
_ENOUGH_EVIDENCE = 1.0
_ENOUGH_OF_THE_QUERY = 0.3
_LEAST_OF_THE_BEST = 0.2
_ON_THE_CHATS_SUBJECTS = 0.6
_MOST_FOR_A_STRANGE_QUERY = 4


class Found(NamedTuple):
    message_id: int
    start: int
    end: int
    score: float
    age: int
    """How many messages follow its own."""


def best_messages(ranking: Ranking, limit: int) -> list[Found]:
    """Each with the stretch of its text around its best passage."""
    scores, selection, index = ranking.scores, ranking.selection, ranking.selection.index
    bounds = np.flatnonzero(np.diff(selection.owners, prepend=-1, append=-1))
    best = [
        bounds[at] + scores[bounds[at] : bounds[at + 1]].argmax()
        for at in highest(np.maximum.reduceat(scores, bounds[:-1]), limit)
    ]
    owners = selection.owners[best]
    stops = index.ends[owners]
    starts = stops - index.entries["rows"][owners]
    first = np.maximum(
        np.minimum(selection.places[best] - _PASSAGES_IN_A_HIT // 2, stops - _PASSAGES_IN_A_HIT), starts
    )
    return _found(index, first, np.minimum(first + _PASSAGES_IN_A_HIT, stops) - 1, scores[best])


def relevant_passages(ranking: Ranking, limit: int) -> list[Found]:
    """Best first. None, unless some passage has more in common with the query than a chance word."""
    if not ranking.evidence.any() or ranking.evidence.max() < min(
        _ENOUGH_EVIDENCE, _ENOUGH_OF_THE_QUERY * ranking.asked
    ):
        return []
    if ranking.familiar < _ON_THE_CHATS_SUBJECTS:  # What it shares may be chance, so it gets little room.
        best = highest(ranking.scores * ranking.direct, min(limit, _MOST_FOR_A_STRANGE_QUERY))
    else:
        best = highest(ranking.scores * (ranking.scores >= _LEAST_OF_THE_BEST * ranking.scores.max()), limit)
    places = ranking.selection.places[best]
    return _found(ranking.selection.index, places, places, ranking.scores[best])


def _found(index: Index, first: Array, last: Array, scores: Array) -> list[Found]:
    """Stretches from a first passage to a last, by their places."""
    owners, passages = index.owners(first), index.corpus.passages.values
    columns = (
        index.entries["message_id"][owners],
        passages["start"][index.rows(first, owners)],
        passages["end"][index.rows(last, owners)],
        scores,
        len(index.entries) - 1 - owners,
    )
    return [Found(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]
