"""What is looked for: a question, or a chat's latest turns. It does not load NumPy."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from hitherto.search.passages import passage_bounds
from hitherto.search.terms import is_telling, words_of
from hitherto.text.language import speaks_of_self
from hitherto.text.memo import memoize
from hitherto.text.sentences import split_sentences

_LONGEST_TEXT = 2000
_QUESTION_WEIGHT = 1.2
_EVERYDAY_WEIGHT = 0.8
_ALIAS_WEIGHT = 0.8
_ENOUGH_WORDS = 3
"""A turn with this many telling words has a subject of its own. A shorter one leans on the turn before it."""
_EARLIER_WEIGHT = 0.6
_END_OF_A_TURN = 400
_MOST_KEY_WORDS = 8
_PASSAGES_EMBEDDED_WHOLE = 2
_QUESTION_MARK = re.compile("[?？؟]")


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    """The part that sets the subject."""
    weights: dict[str, float]
    """By word."""
    borrowed: frozenset[str]
    """Those of the words that the text itself does not have."""
    is_idle: bool
    """It asks nothing and has no telling word, like "I wait some more"."""
    about_self: bool
    """It is a question in the first person."""
    asked_on: date | None
    """None for today."""


def query_of(turns: Sequence[str], other_names: Sequence[str] = (), asked_on: date | None = None) -> Query:
    """From some turns, the latest last, and the other names of whomever and whatever they name."""
    *earlier, text = [_ends_of(turn) for turn in turns] or [""]
    asks, weights = bool(_QUESTION_MARK.search(text)), dict(_emphases(text))
    about_self = asks and speaks_of_self(text)
    borrowed = dict.fromkeys(words_of(" ".join(other_names)), _ALIAS_WEIGHT)
    for turn in reversed(earlier):
        if (telling := sum(map(is_telling, weights))) >= _ENOUGH_WORDS:
            break
        # "Where was it?" is about what went before. "Yes" is about the question that it answers, if there is one.
        sentences = split_sentences(turn[-_END_OF_A_TURN:])
        before = " ".join(sentences if asks or telling else filter(_QUESTION_MARK.search, sentences))
        if telling:
            share = _EARLIER_WEIGHT * (1 - telling / _ENOUGH_WORDS)
            borrowed = {word: share * worth for word, worth in _emphases(before).items()} | borrowed
        elif before:
            text, weights = f"{before}\n{text}", _emphases(before) | weights
        if telling or not asks:
            break
    is_idle = not (asks or any(map(is_telling, weights)))
    only_borrowed = frozenset(borrowed.keys() - weights.keys())
    return Query(text if weights else "", borrowed | weights, only_borrowed, is_idle, about_self, asked_on)


def point_of(text: str) -> str:
    """What is embedded of a query's text. Of a long one that is its last question, or else its end.

    The vector of a whole long turn takes five times as long, and finds no more: it is near to nothing in particular.
    """
    if len(passages := [text[start:end] for start, end in passage_bounds(text)]) <= _PASSAGES_EMBEDDED_WHOLE:
        return text
    return next(filter(_QUESTION_MARK.search, reversed(passages)), passages[-1])


def key_words(text: str) -> list[str]:
    """The last few telling words of a query's text, which are embedded one by one too. Names mean nothing alone."""
    names = set(words_of(" ".join(re.findall(r"(?<=[a-z,] )[A-Z]\w+", text)))) if text.isascii() else set()
    words = [word for word in dict.fromkeys(words_of(text)) if is_telling(word)]
    return ([word for word in words if word not in names] or words)[-_MOST_KEY_WORDS:]


@memoize(8)  # A turn is in the next few queries too.
def _emphases(turn: str) -> dict[str, float]:
    emphases: dict[str, float] = {}
    for sentence in split_sentences(turn):
        emphasis = _QUESTION_WEIGHT if _QUESTION_MARK.search(sentence) else 1
        for word in words_of(sentence):
            emphases[word] = max(
                emphasis * (1 if is_telling(word) else _EVERYDAY_WEIGHT), emphases.get(word, 0)
            )
    return emphases


def _ends_of(text: str) -> str:
    half = _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}\n{text[-half:]}"
