"""How much a sentence tells, and how well it stands alone."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import groupby
from operator import attrgetter

from hitherto.text.everyday_words import EVERYDAY_WORDS
from hitherto.text.words import content_words
from hitherto.writers.builtin.cues import FILLERS, NUMBERS, REVERSALS, SCENERY, STAKES, TURNING_POINTS
from hitherto.writers.builtin.forms import is_deduction
from hitherto.writers.builtin.reading import Sentence, speaker_terms

# Points add up to the log-odds that a sentence carries the plot.
_SMALL_TALK = -2.7
_WORD = 0.17
_TOPIC = 0.2
_NEW_TOPIC = 0.3
_NAME = 0.7
_RECURRING_NAME = 0.25
_PLACE = 0.6
_TURNING_POINT = 0.55
_REVERSAL = 0.3
_STAKE = 0.4
_TAKEN_UP_IN_REPLY = 0.15
_SCENERY = -0.45
_FILLER = -0.4
_ASIDE = -0.3
_NOTHING_NEW = -0.9
_OPENS_SCENE = 0.4
_ONLY_PLAYER = 0.35
"""One player's turns are short and steer the story. Several players also chat among themselves."""
_STAGE_BUSINESS = -1.8
"""Narration between speeches is mostly gesture, unless the story turns in it."""
_NARRATION = -0.7
_SPEECH_TAG = -0.3

_CUES = TURNING_POINTS | STAKES | FILLERS
_LONG_NARRATION = 4
"""In sentences."""

_REFERS_BACK = re.compile(
    r"\W*(?:(?:he|she|they|it|his|her|their|its|that|those|these|this(?! is)|both|neither|and|but|or|so"
    r"|nor|because|which|also|besides|otherwise|instead|not|er|es|aber|und|он[аи]?|это|но|а)\b"
    r"|他|她|它|但是|可是|所以|彼|それ|でも|だから)",
    re.IGNORECASE,
)
_THIRD_PERSON = re.compile(r" (?:(he|she|him|her)|they|them|it)\b")


def worths(sentences: Sequence[Sentence]) -> Iterator[float]:
    """How likely each sentence of a scene is to carry its plot, from 0 to 1."""
    subjects = _Subjects(sentences)
    with_speech = {sentence.source.message_id for sentence in sentences if sentence.has_speech}
    players = {sentence.source.speaker for sentence in sentences if sentence.source.role == "user"}
    telling = set(_long_narration(sentences))
    for at, sentence in enumerate(sentences):
        points, turns = _SMALL_TALK + subjects.points(sentence) + sentence.form_points, 0
        if cues := sentence.terms & _CUES:
            turns = len(cues & TURNING_POINTS)
            points += _TURNING_POINT * min(turns, 2)
            points += _REVERSAL * (not cues.isdisjoint(REVERSALS))
            points += _STAKE * min(len(cues & STAKES), 2)
            points += _FILLER * min(len(cues & FILLERS), 2)
        if len(sentence.terms) < 2:
            points += _ASIDE
        if sentence.terms <= EVERYDAY_WORDS:
            points += _NOTHING_NEW
        if sentence.source.role == "user" and len(players) == 1:
            points += _ONLY_PLAYER
        if sentence.has_speech:
            points += _SPEECH_TAG * sentence.has_narration
        elif at == 0:
            points += _OPENS_SCENE * bool(sentence.names)
        elif sentence.source.message_id in with_speech:
            points += (_NARRATION if at in telling else _STAGE_BUSINESS) / (1 + turns)
        yield 1 / (1 + math.exp(-points))


def _long_narration(sentences: Sequence[Sentence]) -> Iterator[int]:
    """Narration that goes on for some time tells of more than a gesture."""
    start = 0
    for _, run in groupby(map(attrgetter("paragraph", "has_speech"), sentences)):
        end = start + len(list(run))
        if end - start >= _LONG_NARRATION:
            yield from range(start, end)
        start = end


class _Subjects:
    """The names and topics of a scene. A topic is a word that two different messages use."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        speakers = speaker_terms(sentences)
        said = {
            message_id: frozenset[str]().union(*[sentence.terms for sentence in message])
            for message_id, message in groupby(sentences, key=lambda sentence: sentence.source.message_id)
        }
        self._replies = dict(zip(said, [*list(said.values())[1:], frozenset()], strict=False))
        self._names = {term for s in sentences for name in s.names for term in name.terms} - speakers
        self._ignored = EVERYDAY_WORDS | speakers
        self._topics = _repeated(set(said.values())) - self._ignored - NUMBERS
        self._recurring = _repeated([sentence.terms & self._names for sentence in sentences])
        self._scenery = SCENERY - self._names
        self._unmentioned = self._topics - self._names

    def points(self, sentence: Sentence) -> float:
        """Call it on each sentence in turn: the first to bring a subject up counts for most."""
        terms = sentence.terms - self._ignored
        if sentence.voice and sentence.has_narration:
            terms = terms.difference(content_words(sentence.voice))
        names = []
        for name in sentence.names:
            if name.is_addressed:
                terms = terms.difference(name.terms)
            elif words := terms.intersection(name.terms):
                names.append(words)
        points = _WORD * min(len(terms), 8)
        if topics := terms & self._topics:
            points += _TOPIC * min(len(topics), 4)
            if new := topics & self._unmentioned:
                self._unmentioned -= new
                points += _NEW_TOPIC * min(len(new), 3)
        if sentence.names:
            points += _NAME * min(len(names), 3)
            points += _RECURRING_NAME * min(sum(map(self._recurring.issuperset, names)), 2)
            points += _PLACE * min(sum([name.is_place for name in sentence.names]), 2)
        if taken_up := terms & self._replies[sentence.source.message_id]:
            points += _TAKEN_UP_IN_REPLY * min(len(taken_up), 2)
        if scenery := sentence.terms & self._scenery:
            points += _SCENERY * min(len(scenery), 3)
        return points


def _repeated(sets: Iterable[Set[str]]) -> set[str]:
    seen: set[str] = set()
    repeated: set[str] = set()
    for terms in filter(None, sets):
        repeated |= seen & terms
        seen |= terms
    return repeated


def independence(sentence: Sentence) -> float:
    """1 for a sentence that a reader can follow without the one before it, and less for the others."""
    if is_deduction(sentence.text):
        return 1.0
    if _REFERS_BACK.match(sentence.text):
        return 0.5
    end = sentence.names[0].start if sentence.names else len(sentence.text)
    pronoun = _THIRD_PERSON.search(sentence.text, 0, end)
    return 0.6 if pronoun and (pronoun[1] or pronoun.start() < 30) else 1.0
