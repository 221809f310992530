"""What the form of an English sentence says of its part in a story, in the points of `salience`."""

import math
import re
from collections import defaultdict
from string import ascii_lowercase

from hitherto.text.sentences import is_question

_DEDUCTION = re.compile(r", \w+n['’]t (?:s?he|you|it|we|they)\?")
_POINTS = {
    "rule": 0.4,
    "date": 0.4,
    "common cause": 0.25,
    "report": 0.2,
    "reminiscence": -0.25,
    "banter": -0.4,
    "upshot": 0.35,
    "courtesy": -1.0,
    "deduction": 2.2,  # It makes up for being a question: "You took it, didn't you?" states more than it asks.
    "goal": 1.0,
    "inquiry": 1.0,
    "naming": 0.9,
    "discovery": 0.5,
    "denial": 0.4,
    "intention": 0.35,
    "outcome": 0.35,
    "abstraction": 0.2,
    "manner": -0.35,
    "chatter": -0.7,
}
_QUESTION = -0.9
_UNFINISHED = -0.8

# A sentence has a form if it has one of these words.
_WORDS = {
    "rule": "every all anyone anybody whole only same unless until",
    "date": "year years month months week weeks day days night nights ago last since tomorrow tonight later",
    "common cause": "we us our",
    "report": "was were had made went took gave told came sent kept found left",
    "reminiscence": "i my me",
    "banter": "you your",
}
# Or if it has one of these words, in the phrase beside them. An apostrophe ends a word.
_PHRASES = {
    "upshot": ("and so then but", r"^ (?:and|so|then|but) "),
    "deduction": ("t", _DEDUCTION.pattern),
    "goal": (
        "supposed ordered hired sent here came come job plan mission looking searching",
        r" (?:(?:supposed|ordered|hired|sent(?: me| us)?|here|c[ao]me|(?:job|plan|mission) is) to (?!the|an? )"
        r"|(?:looking|searching) for )",
    ),
    "inquiry": ("out", r" (?:find|found|figure|work) out "),
    "naming": ("call calls known", r" (?:calls? (?:her|him|it|them|this)|known as) "),
    "discovery": ("is are s re", r"(?: is| are|'s|'re) .{8,200}!$"),
    "denial": ("t not", r"n(?:'t(?: think |(?<=isn't) |(?<=ren't) |(?<=asn't) )|ot (?<=[sem] not ))"),
    "intention": (
        "ll will must need have want going",
        r" (?:i|we)(?:'ll| will| must| need| have to| want|(?:'m|'re| am| are) going to) ",
    ),
    "outcome": (
        "be been is are was were no now turns turned",
        r" (?:(?:be|been|is|are|was|were) \w+e[dn]\b|no longer|from now on|turn(?:s|ed) out)",
    ),
    "manner": ("like as with", r" (?:like an?|as if|as though|with an?) "),
    "chatter": (
        "oh ah right alright okay ok yeah um uh mean like kind",
        r" (?:(?:oh|ah|all right|alright|okay|ok|yeah|u[mh]|i mean|like),|kind of )",
    ),
}
# Or if it has one of these, which no whole word gives away.
_OTHER_SIGNS = {
    "courtesy": re.compile(
        r" \W*(?:thank|sorry|good (?:question|morning|night)|great question|sure\b|certainly|of course"
        r"|let me know|feel free|i hope|hope (?:this|that)|(?:i'm |i am )?(?:happy|glad) to|you're welcome)"
    ).match,
    "abstraction": re.compile(r"(?:ion|ment|nce|ity|ure)(?<=[a-z]{7})s?\b").search,
    "manner": re.compile(r"ly(?<=\w{6})(?<!finally)\b").search,
    "chatter": re.compile(r" \(").search,
}


def _forms_by_word() -> dict[bytes, list[tuple[str, re.Pattern[str] | None]]]:
    signs = [(form, words, None) for form, words in _WORDS.items()]
    phrases = [(form, words, re.compile(phrase)) for form, (words, phrase) in _PHRASES.items()]
    forms = defaultdict(list)
    for form, words, phrase in (*signs, *phrases):
        for word in words.encode().split():
            forms[word].append((form, phrase))
    return dict(forms)


_FORMS_BY_WORD = _forms_by_word()
_ONLY_LETTERS = bytes(byte if chr(byte) in ascii_lowercase else ord(" ") for byte in range(256))


def points_for_form(sentence: str) -> float:
    text = " " + sentence.lower().replace("’", "'").strip('"“”„«»「」')
    points = {form: _POINTS[form] for form, shows_in in _OTHER_SIGNS.items() if shows_in(text)}
    for word in _FORMS_BY_WORD.keys() & text.encode(errors="replace").translate(_ONLY_LETTERS).split():
        for form, phrase in _FORMS_BY_WORD[word]:
            if phrase is None or phrase.search(text):
                points[form] = _POINTS[form]
    return (
        math.fsum(points.values())  # Unlike sum, it does not depend on the order of a set.
        + _QUESTION * is_question(text)
        + _UNFINISHED * text.endswith(("--", "—", ",", ":", "：", "...", "…"))
    )


def is_deduction(sentence: str) -> bool:
    return "?" in sentence and bool(_DEDUCTION.search(sentence))
