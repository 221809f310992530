"""How much a sentence tells, and how well it stands alone."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

from hitherto.text.everyday_words import EVERYDAY_WORDS, GAME_TALK, GESTURES
from hitherto.text.names import is_addressed, is_introduced
from hitherto.text.words import content_words
from hitherto.writers.builtin.cues import NUMBERS, SCENERY, STAKES, TURNING_POINTS
from hitherto.writers.builtin.reading import Sentence

# Points add up, and each whole point makes a sentence about twice as worth quoting.
_WORD = 0.2
_TOPIC = 0.1
_NEW_TOPIC = 0.35
_NAME = 0.3
_NEW_NAME = 0.2
_NEW_RECURRING_NAME = 0.7
_TURNING_POINT = 0.8
_STAKE = 0.35
_ABSTRACT = 0.4
_TAKEN_UP_IN_REPLY = 0.35
_SCENERY = -0.5
_NUMBER = 0.2
_OUTCOME = 0.45
_INTENTION = 0.3
_GOAL = 1.0
_INTRODUCTION = 0.7
_LATE_IN_SCENE = 0.5
_USER = 0.4
_FILLER = -0.65
_STAGE_BUSINESS = -1.8
"""Narration between speeches is mostly gesture, unless the story turns in it."""
_SPEECH_TAG = -0.5
_COMPARISON = -0.5
_QUESTION = -0.9
_UNFINISHED = -1.0
_COURTESY = -1.2

_FILLERS = GESTURES | GAME_TALK
_STATES_OUTCOME = re.compile(
    r"(?:'ve|'s| ha(?:s|ve)) (?:\w+ )?(?:been|\w+ed|had|made|got|gone|taken|\w+ought) "
    r"| (?:no longer|from now on|turn(?:s|ed) out|because|that's why) "
)
_STATES_INTENTION = re.compile(
    r" (?:i|we)(?:'ll| will| must| need| have to| want|(?:'m|'re| am| are) going to) "
)
_STATES_GOAL = re.compile(
    r" (?:(?:supposed|ordered|hired|sent(?: me| us)?|here|c[ao]me|(?:job|plan|mission) is) to (?!the|an? )"
    r"|find out |(?:looking|searching) for )"
)
_ABSTRACT_NOUN = re.compile(r"(?:ion|ment|nce|ity|ure)(?<=[a-z]{7})s?\b")
_COMPARES = re.compile(r" (?:like an?|as if|as though) ")
_IS_COURTESY = re.compile(
    r"\W*(?:thank|sorry|good (?:question|morning|night)|great question|sure\b|certainly|of course|let me know"
    r"|feel free|i hope|hope (?:this|that)|(?:i'm |i am )?(?:happy|glad) to|you're welcome)"
)
_REFERS_BACK = re.compile(
    r"\W*(?:(?:he|she|they|it|his|her|their|its|that|those|these|this(?! is)|both|neither|and|but|or|so"
    r"|nor|because|which|also|besides|otherwise|instead|not|er|es|aber|und|он[аи]?|это|но|а)\b"
    r"|他|她|它|但是|可是|所以|彼|それ|でも|だから)",
    re.IGNORECASE,
)
_THIRD_PERSON = re.compile(r" (?:(he|she|him|her)|they|them|it)\b")


def worths(sentences: Sequence[Sentence]) -> Iterator[float]:
    """What each sentence is worth in its scene. Small talk is worth about 1."""
    subjects = _Subjects(sentences)
    with_speech = {sentence.source.message_id for sentence in sentences if sentence.has_speech}
    for at, sentence in enumerate(sentences):
        turns = len(sentence.terms & TURNING_POINTS)
        points = (
            subjects.points(sentence)
            + _points_for_form(sentence)
            + _TURNING_POINT * min(turns, 3)
            + _STAKE * min(len(sentence.terms & STAKES), 2)
            + _FILLER * min(len(sentence.terms & _FILLERS), 2)
            + _LATE_IN_SCENE * at / len(sentences)
            + _USER * (sentence.source.role == "user")
        )
        sets_the_scene = at == 0 and sentence.names
        if sentence.has_speech:
            points += _SPEECH_TAG * sentence.has_narration
        elif sentence.source.message_id in with_speech and not sets_the_scene:
            points += _STAGE_BUSINESS / (1 + turns)
        yield math.pow(2, points)


class _Subjects:
    """The names and topics of a scene. A topic is a word that two messages use."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        speakers = set(content_words(" ".join({sentence.source.speaker for sentence in sentences})))
        said = {
            message_id: set[str]().union(*(sentence.terms for sentence in message))
            for message_id, message in groupby(sentences, key=lambda sentence: sentence.source.message_id)
        }
        self._replies = dict(zip(said, [*list(said.values())[1:], set()], strict=False))
        self._names = set(content_words(" ".join({n.name for s in sentences for n in s.names}))) - speakers
        self._ignored = (EVERYDAY_WORDS - self._names) | speakers
        self._topics = _repeated(said.values()) - self._ignored
        self._recurring = _repeated(sentence.terms & self._names for sentence in sentences)
        self._familiar = self._recurring | speakers
        self._unmentioned = self._topics | self._names

    def points(self, sentence: Sentence) -> float:
        """Call it on each sentence in turn: the first to bring a subject up counts for most."""
        terms = sentence.terms - self._ignored
        if sentence.voice and sentence.has_narration:
            terms = terms.difference(content_words(sentence.voice))
        for name in sentence.names:
            if is_addressed(sentence.text, name):
                terms = terms.difference(content_words(name.name))
        new = terms & self._unmentioned
        self._unmentioned -= new
        introduces = any(is_introduced(sentence.text, name) for name in sentence.names)
        return (
            _WORD * min(len(terms), 8)
            + _TOPIC * min(len(terms & self._topics), 4)
            + _NEW_TOPIC * min(len(new & self._topics), 3)
            + _NAME * min(len(terms & self._names), 2)
            + _NEW_NAME * min(len(new & self._names), 2)
            + _NEW_RECURRING_NAME * min(len(new & self._recurring), 2)
            + _INTRODUCTION * (introduces and not sentence.terms.isdisjoint(self._familiar))
            + _TAKEN_UP_IN_REPLY * min(len(terms & self._replies[sentence.source.message_id]), 2)
            + _SCENERY * min(len((sentence.terms & SCENERY) - self._names), 3)
            + _NUMBER * (not terms.isdisjoint(NUMBERS) or any(map(str.isdigit, terms)))
        )


def _repeated(sets: Iterable[Iterable[str]]) -> set[str]:
    return {term for term, times in Counter(chain.from_iterable(sets)).items() if times > 1}


def independence(sentence: Sentence) -> float:
    """1 for a sentence that a reader can follow without the one before it, and less for the others."""
    if _REFERS_BACK.match(sentence.text):
        return 0.5
    end = sentence.names[0].start if sentence.names else len(sentence.text)
    pronoun = _THIRD_PERSON.search(sentence.text, 0, end)
    return 0.6 if pronoun and (pronoun[1] or pronoun.start() < 30) else 1.0


def _points_for_form(sentence: Sentence) -> float:
    """Statements of what has happened or will count for more than questions, comparisons and courtesies."""
    text = " " + sentence.text.lower().replace("’", "'").strip('"“”„«»「」')
    return (
        _GOAL * bool(_STATES_GOAL.search(text))
        + _OUTCOME * bool(_STATES_OUTCOME.search(text))
        + _INTENTION * bool(_STATES_INTENTION.search(text))
        + _ABSTRACT * bool(_ABSTRACT_NOUN.search(text))
        + _COMPARISON * bool(_COMPARES.search(text))
        + _COURTESY * bool(_IS_COURTESY.match(text))
        + _QUESTION * text.endswith(("?", "？", "؟", "?!"))
        + _UNFINISHED * text.endswith(("--", "—", ",", ":", "：", "...", "…"))
    )
