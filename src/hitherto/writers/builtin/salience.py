"""How much a sentence tells, and how well it stands alone."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from hitherto.text.everyday_words import EVERYDAY_WORDS, GAME_TALK, GESTURES
from hitherto.text.words import content_words
from hitherto.writers.builtin.cues import NUMBERS, TURNING_POINTS
from hitherto.writers.builtin.reading import Sentence

_PLAIN_WORD = 0.5
_EVERYDAY_WORD = 0.15
_GESTURE = -0.3
_TOPIC = 0.45
"""Added for each doubling of the messages that use a word."""
_TURNING_POINT = 1.6
_NAME = 1.0
_NUMBER = 0.6

_QUESTION = re.compile(r"[?？؟]\W*$")
_UNFINISHED = re.compile(r"(?:--|—|[,:：]|\.\.\.|…)\W?$")
_SUPPOSED = re.compile(
    r"\b(?:like an?|as if|as though|maybe|perhaps|might|probably|suppose|would|could|if|\w+'d)\b"
)
_PLEASANTRY = re.compile(
    r"\W*(?:thank|sorry|good (?:question|morning|night)|great question|sure\b|certainly|of course|let me know"
    r"|feel free|i hope|hope (?:this|that)|(?:i'm |i am )?(?:happy|glad) to|you're welcome|here(?:'s| is| are))"
)
_COMMITMENT = re.compile(
    r"\b(?:my name is|from now on|no longer|turns? out|the truth is|that's why|because|(?:i|we)(?:'ll| will"
    r"| must| need| have to|'m going to|'re going to|'ve been| am going to| are going to)|has been|have been)\b"
)
_REFERS_BACK = re.compile(
    r"\W*(?:he|she|they|it|his|her|their|its|that|those|these|this(?! is)|both|neither|either|and|but|or|so|nor"
    r"|because|which|also|besides|otherwise|instead|not|yes|no,|er|es|aber|und|он|она|они|это|но|а)\b"
    r"|\W*(?:他|她|它|但是|可是|所以|彼|それ|でも|だから)"
)
_THIRD_PERSON = re.compile(r"\b(?:he|she|him|her|his|they|them|it)\b")


def word_values(sentences: Sequence[Sentence]) -> dict[str, float]:
    """What each word of a scene adds to a sentence that has it."""
    uses = Counter(term for _, term in {(s.source.message_id, term) for s in sentences for term in s.terms})
    speakers = set(content_words(" ".join({sentence.source.speaker for sentence in sentences})))
    names = set(content_words(" ".join({name.name for s in sentences for name in s.names})))

    def value(term: str, messages: int) -> float:
        if term in speakers:
            return _PLAIN_WORD
        if term in EVERYDAY_WORDS and term not in names:
            return _GESTURE if term in GESTURES or term in GAME_TALK else _EVERYDAY_WORD
        if term in NUMBERS or term.isdigit():
            return _NUMBER
        topic = _TOPIC * min(math.log2(messages), 2.5)
        return _PLAIN_WORD + topic + _NAME * (term in names) + _TURNING_POINT * (term in TURNING_POINTS)

    return {term: value(term, messages) for term, messages in uses.items()}


def worth(sentence: Sentence, values: dict[str, float]) -> float:
    """Statements of what is so count for more than questions, guesses, comparisons and courtesies."""
    total = max(0.05, math.fsum(map(values.__getitem__, sentence.terms)))
    text = sentence.text.lower().replace("’", "'")
    ending = text[-4:]
    if _QUESTION.search(ending):
        total *= 0.5
    elif _UNFINISHED.search(ending):
        total *= 0.5
    if _PLEASANTRY.match(text):
        total *= 0.4
    if _SUPPOSED.search(text):
        total *= 0.75
    if _COMMITMENT.search(text):
        total *= 1.2
    return total


def independence(sentence: Sentence) -> float:
    """1 for a sentence that a reader can follow without the one before it, and less for the others."""
    text = sentence.text.lower()
    if _REFERS_BACK.match(text):
        return 0.8 if sentence.voice and not sentence.has_speech else 0.5
    pronoun = _THIRD_PERSON.search(text, 0, sentence.names[0].start if sentence.names else len(text))
    if pronoun and (pronoun.start() < 30 or pronoun[0] not in ("it", "they", "them")):
        return 0.7
    return 1.0
