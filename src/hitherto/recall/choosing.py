"""Picks from a ranking: the best messages, or the passages that are worth a place in a context."""

from typing import NamedTuple

import numpy as np

from hitherto.recall.arrays import Array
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


def best_messages(index: Index, ranking: Ranking, limit: int) -> list[Found]:
    """Each with the stretch of its text around its best passage."""
    scores, told = ranking.scores, np.flatnonzero(index.entries["rows"])
    lengths = index.entries["rows"][told]
    starts = np.cumsum(lengths) - lengths
    found = []
    for at in _best_first(np.maximum.reduceat(scores, starts), limit):
        start, stop = starts[at], starts[at] + lengths[at]
        best = start + scores[start:stop].argmax()
        first = max(min(best - _PASSAGES_IN_A_HIT // 2, stop - _PASSAGES_IN_A_HIT), start)
        found.append(_found(index, first, min(first + _PASSAGES_IN_A_HIT, stop) - 1, scores[best]))
    return found


def relevant_passages(index: Index, ranking: Ranking, limit: int) -> list[Found]:
    """Best first. None, unless some passage has more in common with the query than a chance word."""
    if not ranking.evidence.any() or ranking.evidence.max() < min(
        _ENOUGH_EVIDENCE, _ENOUGH_OF_THE_QUERY * ranking.asked
    ):
        return []
    if ranking.familiar < _ON_THE_CHATS_SUBJECTS:  # What it shares may be chance, so it gets little room.
        direct = _best_first(ranking.scores * ranking.direct, min(limit, _MOST_FOR_A_STRANGE_QUERY))
        return [_found(index, at, at, ranking.scores[at]) for at in direct]
    scores = ranking.scores * (ranking.scores >= _LEAST_OF_THE_BEST * ranking.scores.max())
    return [_found(index, at, at, scores[at]) for at in _best_first(scores, limit)]


def _best_first(scores: Array, limit: int) -> Array:
    """The places of the highest scores above 0. Of equals, the later goes first."""
    least = np.partition(scores, -limit)[-limit] if limit < len(scores) else 0
    places = np.flatnonzero((scores >= least) & (scores > 0))[::-1]
    return places[np.argsort(-scores[places], kind="stable")][:limit]


def _found(index: Index, first: int, last: int, score: float) -> Found:
    owner = int(index.owners[first])
    start, end = int(index.passages["start"][first]), int(index.passages["end"][last])
    return Found(
        int(index.entries["message_id"][owner]), start, end, float(score), len(index.entries) - 1 - owner
    )
