"""What is looked for: a question, or a chat's latest turns."""

from collections.abc import Sequence
from dataclasses import dataclass

from hitherto.recall.terms import Term, terms_of
from hitherto.text.memo import remembered
from hitherto.text.sentences import split_sentences

_LONGEST_TEXT = 2000
_QUESTION_WEIGHT = 1.4
_ALIAS_WEIGHT = 0.8
_ENOUGH_TERMS = 8
"""A turn with this many terms has a subject of its own. A shorter one leans on the turn before it."""
_EARLIER_WEIGHT = 0.8
_LEAST_EARLIER_WEIGHT = 0.1


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    """The part that sets the subject."""
    weights: dict[Term, float]
    aliases: frozenset[Term]
    """Those of the terms that the text itself does not have."""


def query_of(turns: Sequence[str], other_names: Sequence[str] = ()) -> Query:
    """From some turns, the latest last, and the other names of whomever and whatever they name."""
    weights: dict[Term, float] = {}
    subject: list[str] = []
    turn_weight = 1.0
    for turn in map(_ends_of, reversed(turns)):
        if len(weights) < _ENOUGH_TERMS:
            subject.insert(0, turn)
        for term, emphasis in _emphases(turn).items():
            weights[term] = max(turn_weight * emphasis, weights.get(term, 0))
        turn_weight *= max(_EARLIER_WEIGHT * (1 - len(weights) / _ENOUGH_TERMS), _LEAST_EARLIER_WEIGHT)
    aliases = dict.fromkeys(terms_of(" ".join(other_names)), _ALIAS_WEIGHT)
    return Query("\n".join(subject), aliases | weights, frozenset(aliases.keys() - weights.keys()))


@remembered(8)  # A turn is in the next few queries too.
def _emphases(turn: str) -> dict[Term, float]:
    emphases: dict[Term, float] = {}
    for sentence in split_sentences(turn):
        emphasis = _QUESTION_WEIGHT if "?" in sentence or "？" in sentence else 1
        for term in terms_of(sentence):
            emphases[term] = max(emphasis, emphases.get(term, 0))
    return emphases


def _ends_of(text: str) -> str:
    half = _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}\n{text[-half:]}"
