"""How much a sentence tells, and how well it stands alone."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

from hitherto.text.everyday_words import EVERYDAY_WORDS
from hitherto.text.names import is_addressed, is_place
from hitherto.text.words import content_words
from hitherto.writers.builtin.cues import FILLERS, NUMBERS, REVERSALS, SCENERY, STAKES, TURNING_POINTS
from hitherto.writers.builtin.reading import Sentence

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


_LONG_NARRATION = 4

_DEDUCTION = re.compile(r", \w+n['’]t (?:s?he|you|it|we|they)\?")
_FORMS = {
    "goal": (
        1.0,
        r" (?:(?:supposed|ordered|hired|sent(?: me| us)?|here|c[ao]me|(?:job|plan|mission) is) to (?!the|an? )"
        r"|(?:looking|searching) for )",
    ),
    "inquiry": (1.0, r" (?:find|found|figure|work) out "),
    "intention": (0.35, r" (?:i|we)(?:'ll| will| must| need| have to| want|(?:'m|'re| am| are) going to) "),
    "naming": (0.9, r" (?:calls? (?:her|him|it|them|this)|known as) "),
    "report": (0.2, r"(?:[^e]ed|was|were|had|made|went|took|gave|told|came|sent|kept|found|left) "),
    "outcome": (
        0.35,
        r" (?:(?:be|been|is|are|was|were) \w+(?:ed|en)\b|no longer|from now on|turn(?:s|ed) out)",
    ),
    "rule": (0.4, r" (?:every|all|anyone|anybody|whole|only|same|unless|until) "),
    "date": (0.4, r" (?:(?:year|month|week|day|night)s?|ago|last|since|tomorrow|tonight|later)\b"),
    "upshot": (0.35, r"^ (?:and|so|then|but) "),
    "common cause": (0.25, r" (?:we|us|our)\b"),
    "abstraction": (0.2, r"(?:ion|ment|nce|ity|ure)(?<=[a-z]{7})s?\b"),
    "chatter": (
        -0.7,
        r"(?:^ (?:oh|ah|well|yes|sure|wait)|all right|alright|okay| ok|yeah| u[mh]|i mean|like),| kind of |\(",
    ),
    "banter": (-0.4, r" your?\b"),
    "reminiscence": (-0.25, r" (?:i|my|me)\b"),
    "manner": (-0.35, r"ly(?<=\w{6})(?<!finally)\b| (?:like an?|as if|as though|with an?) "),
    "question": (-0.9, r"[?？؟]!?$"),
    "deduction": (2.2, _DEDUCTION.pattern),
    "discovery": (0.5, r"(?: is| are|'s|'re) .{8,}!$"),
    "denial": (0.4, r"(?:(?: is| are| was| were)n't|(?:'s|'re|'m| is| are| was) not) |n't think "),
    "unfinished": (-0.8, r"(?:--|\.\.\.|[—,:：…])$"),
    "courtesy": (
        -1.0,
        r"^\W*(?:thank|sorry|good (?:question|morning|night)|great question|sure\b|certainly|of course"
        r"|let me know|feel free|i hope|hope (?:this|that)|(?:i'm |i am )?(?:happy|glad) to|you're welcome)",
    ),
}
_POINTS_BY_FORM = [(points, re.compile(pattern).search) for points, pattern in _FORMS.values()]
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
        turns = len(sentence.terms & TURNING_POINTS)
        points = (
            _SMALL_TALK
            + subjects.points(sentence)
            + _points_for_form(sentence)
            + _TURNING_POINT * min(turns, 2)
            + _REVERSAL * (not sentence.terms.isdisjoint(REVERSALS))
            + _STAKE * min(len(sentence.terms & STAKES), 2)
            + _FILLER * min(len(sentence.terms & FILLERS), 2)
            + _ASIDE * (len(sentence.terms) < 2)
            + _NOTHING_NEW * (sentence.terms <= EVERYDAY_WORDS)
            + _ONLY_PLAYER * (sentence.source.role == "user" and len(players) == 1)
        )
        if sentence.has_speech:
            points += _SPEECH_TAG * sentence.has_narration
        elif at == 0:
            points += _OPENS_SCENE * bool(sentence.names)
        elif sentence.source.message_id in with_speech:
            points += (_NARRATION if at in telling else _STAGE_BUSINESS) / (1 + turns)
        yield 1 / (1 + math.exp(-points))


def _long_narration(sentences: Sequence[Sentence]) -> Iterator[int]:
    """Narration that goes on for some time tells of more than a gesture."""
    kinds = [(sentence.paragraph, sentence.has_speech) for sentence in sentences]
    for _, group in groupby(range(len(kinds)), key=kinds.__getitem__):
        if len(run := list(group)) >= _LONG_NARRATION:
            yield from run


class _Subjects:
    """The names and topics of a scene. A topic is a word that two different messages use."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        speakers = set(content_words(" ".join({sentence.source.speaker for sentence in sentences})))
        said = {
            message_id: set[str]().union(*(sentence.terms for sentence in message))
            for message_id, message in groupby(sentences, key=lambda sentence: sentence.source.message_id)
        }
        self._replies = dict(zip(said, [*list(said.values())[1:], set()], strict=False))
        self._names = set(content_words(" ".join({n.name for s in sentences for n in s.names}))) - speakers
        self._ignored = EVERYDAY_WORDS | speakers
        self._topics = _repeated(set(map(frozenset, said.values()))) - self._ignored - NUMBERS
        self._recurring = _repeated(sentence.terms & self._names for sentence in sentences)
        self._unmentioned = self._topics - self._names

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
        names = [set(content_words(name.name)) & terms for name in sentence.names]
        return (
            _WORD * min(len(terms), 8)
            + _TOPIC * min(len(terms & self._topics), 4)
            + _NEW_TOPIC * min(len(new), 3)
            + _NAME * min(sum(map(bool, names)), 3)
            + _RECURRING_NAME * min(sum(name <= self._recurring for name in names if name), 2)
            + _PLACE * min(sum(is_place(sentence.text, name) for name in sentence.names), 2)
            + _TAKEN_UP_IN_REPLY * min(len(terms & self._replies[sentence.source.message_id]), 2)
            + _SCENERY * min(len((sentence.terms & SCENERY) - self._names), 3)
        )


def _repeated(sets: Iterable[Iterable[str]]) -> set[str]:
    return {term for term, times in Counter(chain.from_iterable(sets)).items() if times > 1}


def independence(sentence: Sentence) -> float:
    """1 for a sentence that a reader can follow without the one before it, and less for the others."""
    if _DEDUCTION.search(sentence.text):
        return 1.0
    if _REFERS_BACK.match(sentence.text):
        return 0.5
    end = sentence.names[0].start if sentence.names else len(sentence.text)
    pronoun = _THIRD_PERSON.search(sentence.text, 0, end)
    return 0.6 if pronoun and (pronoun[1] or pronoun.start() < 30) else 1.0


def _points_for_form(sentence: Sentence) -> float:
    text = " " + sentence.text.lower().replace("’", "'").strip('"“”„«»「」')
    return sum(points for points, has_form in _POINTS_BY_FORM if has_form(text))
