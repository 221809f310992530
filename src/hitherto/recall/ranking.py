"""Scores every passage of a path: by its own words and meaning, then by what stands around it."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np

from hitherto.recall.arrays import Array, products
from hitherto.recall.dates import named_days
from hitherto.recall.index import Index
from hitherto.recall.query import Query
from hitherto.recall.word_vectors import word_vectors
from hitherto.text.words import content_words

_MOST_TERMS = 48
_TERM_WEIGHT_POWER = 0.8
_SPEAKER_TERM_WEIGHT = 0.6

# Two words count as related from this cosine on, and never for quite as much as the word itself.
_RELATED = 0.15
_RELATED_SLOPE = 3.0
_MOST_FOR_RELATED = 0.9
_SYNONYM = 0.35
_NEARLY_THE_SAME = 0.55
_MATCH_POWER = 1.7
_LENGTH_PENALTY = 0.6

_GIST_WEIGHT = 0.5
"""The gist compares the sum of a passage's word vectors with that of the query's."""
_MODEL_WEIGHT = 1.7
_EVIDENCE_WEIGHT = 0.2
"""So that a word which most passages have still finds them."""
_BEYOND_CHANCE = 0.3
"""In standard deviations, above the highest cosine that chance would give."""

# The shares of a passage's score that its neighbours get.
_IN_THE_MESSAGE = 0.3
_TO_THE_ANSWER = 0.7
_TO_THE_NEXT = 0.45
_TO_THE_PREVIOUS = 0.3
_TWO_AWAY = 0.2
_SURROUNDINGS = np.bartlett(41) / 20
_SURROUNDINGS_WEIGHT = 0.5

_DETAIL_WEIGHT = 0.3
_MOST_DETAIL_FOR_LENT = 1.2
"""So that no passage overtakes the one that lent it its score."""
_SPEAKER_FACTOR = 3.0
_DATE_BONUS = 3.0
_DAYS_BEFORE, _DAYS_AFTER = 1, 7
"""People tell of a day in the week after it."""
_BLANKS = 4


@dataclass(frozen=True, slots=True)
class Ranking:
    scores: Array
    """For each passage, 0 or more."""
    evidence: Array
    """For each passage, the worth of the query's words and their synonyms in it: about 1 for a rare word."""
    asked: float
    """The worth of all the query's own words."""
    familiar: float
    """The share of that worth which the chat has anywhere, word for word or nearly."""
    direct: Array
    """For each passage, whether it has such a word, or stands out by an embedding model."""


def rank(index: Index, query: Query, likeness: Array | None, among: Array | None) -> Ranking:
    """`likeness` is each passage's cosine with the query by an embedding model, or NaN where it has none.

    `among` marks the entries that may be found. The others, such as the query's own, lend no score either.
    """
    wanted = np.ones(len(index.rows), np.bool_) if among is None else among[index.owners]
    with index.corpus.lock:
        speakers = _named_speakers(index, query)
        words, gist, evidence, asked, familiar, direct = _match(index, query, speakers)
        detail = np.exp(_DETAIL_WEIGHT * np.clip(_standard(index.detail), -2, 2))
    evidence *= wanted
    own = _standard(words * wanted) + _GIST_WEIGHT * _standard(gist * wanted)
    if likeness is not None and (known := wanted & ~np.isnan(likeness)).any():
        by_model = (likeness[known] - likeness[known].mean()) / (likeness[known].std() or 1)
        own[known] += _MODEL_WEIGHT * by_model
        # Each model has its own scale of cosines, so only one that stands out from the rest is evidence.
        stands_out = by_model > np.sqrt(2 * np.log(len(by_model))) + _BEYOND_CHANCE
        evidence[known] += stands_out
        direct[known] |= stands_out
    elif not evidence.any():
        own[:] = 0
    own = (np.maximum(_standard(own), 0) + _EVIDENCE_WEIGHT * evidence) * wanted * detail
    scores = own + _lent_by_neighbours(index, own) * np.minimum(detail, _MOST_DETAIL_FOR_LENT)
    scores += _DATE_BONUS * _on_named_days(index, query)[index.owners] * detail
    if len(speakers) == 1:
        scores[index.entries["speaker"][index.owners] == next(iter(speakers))] *= _SPEAKER_FACTOR
    return Ranking(scores * wanted, evidence, asked, familiar, direct)


class _Match(NamedTuple):
    words: Array
    gist: Array
    evidence: Array
    asked: float
    familiar: float
    direct: Array


def _match(index: Index, query: Query, speakers: dict[int, set[str]]) -> _Match:
    """Each measure gives every word of the vocabulary a value, and a passage the sum over its words."""
    vocabulary, terms = index.corpus.vocabulary, list(query.weights)
    names = set().union(*speakers.values())
    stems = np.array([vocabulary.stem_numbers.get(term.stem, -1) for term in terms], np.int32)
    given = np.array(
        [query.weights[t] * (_SPEAKER_TERM_WEIGHT if t.stem in names else 1) for t in terms], "f4"
    )
    directions, says = word_vectors([term.spelling for term in terms])
    weights, rarity = given * says**_TERM_WEIGHT_POWER, index.rarity(stems)
    findable = (index.passages_with(stems) > 0) | directions.any(axis=1)
    best = np.argsort(-weights * rarity * findable, kind="stable")[:_MOST_TERMS]
    stems, directions, weights, rarity = stems[best], directions[best], weights[best], rarity[best]
    asked = float(weights * rarity @ [terms[at] not in query.aliases for at in best])

    cosines = products(vocabulary.directions.values, directions).T
    exact = stems[:, None] == vocabulary.stems.values
    worth = np.minimum(rarity[:, None], index.rarity(vocabulary.stems.values)) * weights[:, None]
    worth *= np.maximum(np.clip((cosines - _RELATED) * _RELATED_SLOPE, 0, _MOST_FOR_RELATED), exact)
    lengths = index.passages["terms"] / max(index.passages["terms"].mean(), 1)
    words = index.sum_over(worth.max(axis=0, initial=0) ** _MATCH_POWER)
    gist = index.sum_over((given * says)[best] @ cosines * vocabulary.weights.values) / index.spread
    evidence = index.sum_over((worth * (exact | (cosines >= _SYNONYM))).max(axis=0, initial=0))
    same = (exact | (cosines >= _NEARLY_THE_SAME)) & (index.passages_with(vocabulary.stems.values) > 0)
    familiar = float(weights * rarity @ same.any(axis=1)) / (float(weights @ rarity) or 1)
    direct = index.sum_over(same.any(axis=0).astype("f4")) > 0
    words /= 1 - _LENGTH_PENALTY + _LENGTH_PENALTY * lengths
    return _Match(words, gist, evidence, asked, familiar, direct)


def _lent_by_neighbours(index: Index, own: Array) -> Array:
    """An answer seldom repeats the words of its question, and a subject runs on for some turns."""
    joined = index.owners[1:] == index.owners[:-1]
    onward = np.where(index.passages["asks"][:-1], _TO_THE_ANSWER, _TO_THE_NEXT)
    scores = np.zeros_like(own)
    scores[1:] += own[:-1] * np.where(joined, _IN_THE_MESSAGE, onward)
    scores[:-1] += own[1:] * np.where(joined, _IN_THE_MESSAGE, _TO_THE_PREVIOUS)
    scores[2:] += own[:-2] * _TWO_AWAY
    scores[:-2] += own[2:] * _TWO_AWAY
    around = np.convolve(own**2, _SURROUNDINGS)[len(_SURROUNDINGS) // 2 :][: len(own)]
    scores += _SURROUNDINGS_WEIGHT * np.sqrt(around)
    return scores


def _named_speakers(index: Index, query: Query) -> dict[int, set[str]]:
    """The speakers of this path whom the query names, each with the stems of the name."""
    said = set(content_words(query.text))
    names = {number: said.intersection(content_words(name)) for name, number in index.corpus.speakers.items()}
    return {n: stems for n, stems in names.items() if stems and (index.entries["speaker"] == n).any()}


def _on_named_days(index: Index, query: Query) -> Array:
    days = index.entries["day"]
    named = np.zeros(len(days), np.bool_)
    if not np.isnan(days).all():
        first, last = (date.fromordinal(int(day)).year for day in (np.nanmin(days), np.nanmax(days)))
        for start, end in named_days(query.text, range(first, last + 1)):
            named |= (days >= start - _DAYS_BEFORE) & (days <= end + _DAYS_AFTER)
    return named


def _standard(values: Array) -> Array:
    """Standard scores, as if among a few blanks too, so that the only passages of a short chat can stand out."""
    padded = np.concatenate([values, np.zeros(_BLANKS, values.dtype)])
    standard: Array = (values - padded.mean()) / (padded.std() or 1)
    return standard
