"""What the form of an English sentence says of its part in a story, in the points of `salience`."""

import re

from hitherto.text.sentences import is_question

_DEDUCTION = re.compile(r", \w+n['’]t (?:s?he|you|it|we|they)\?")
_WORDS = {
    "rule": (0.4, "every all anyone anybody whole only same unless until"),
    "date": (
        0.4,
        "year years month months week weeks day days night nights ago last since tomorrow tonight later",
    ),
    "common cause": (0.25, "we us our"),
    "report": (0.2, "was were had made went took gave told came sent kept found left"),
    "reminiscence": (-0.25, "i my me"),
    "banter": (-0.4, "you your"),
}
_OPENINGS = {
    "upshot": (0.35, r"(?:and|so|then|but) "),
    "courtesy": (
        -1.0,
        r"\W*(?:thank|sorry|good (?:question|morning|night)|great question|sure\b|certainly|of course"
        r"|let me know|feel free|i hope|hope (?:this|that)|(?:i'm |i am )?(?:happy|glad) to|you're welcome)",
    ),
}
_PHRASES = {
    # It makes up for being a question: "You took it, didn't you?" states more than it asks.
    "deduction": (2.2, _DEDUCTION.pattern),
    "goal": (
        1.0,
        r" (?:(?:supposed|ordered|hired|sent(?: me| us)?|here|c[ao]me|(?:job|plan|mission) is) to (?!the|an? )"
        r"|(?:looking|searching) for )",
    ),
    "inquiry": (1.0, r" (?:find|found|figure|work) out "),
    "naming": (0.9, r" (?:calls? (?:her|him|it|them|this)|known as) "),
    "discovery": (0.5, r"(?: is| are|'s|'re) .{8,200}!$"),
    "denial": (0.4, r"n(?:'t(?: think |(?<=isn't) |(?<=ren't) |(?<=asn't) )|ot (?<=[sem] not ))"),
    "intention": (0.35, r" (?:i|we)(?:'ll| will| must| need| have to| want|(?:'m|'re| am| are) going to) "),
    "outcome": (0.35, r" (?:(?:be|been|is|are|was|were) \w+e[dn]\b|no longer|from now on|turn(?:s|ed) out)"),
    "abstraction": (0.2, r"(?:ion|ment|nce|ity|ure)(?<=[a-z]{7})s?\b"),
    "manner": (-0.35, r"ly(?<=\w{6})(?<!finally)\b| (?:like an?|as if|as though|with an?) "),
    "chatter": (-0.7, r" (?:(?:oh|ah|all right|alright|okay|ok|yeah|u[mh]|i mean|like),|kind of |\()"),
}
_QUESTION = -0.9
_UNFINISHED = -0.8

_WORD = re.compile(r"[a-z]+")
_BY_WORDS = [(points, frozenset(words.split())) for points, words in _WORDS.values()]
_BY_PATTERN = [
    *((points, re.compile(f" {pattern}").match) for points, pattern in _OPENINGS.values()),
    *((points, re.compile(pattern).search) for points, pattern in _PHRASES.values()),
]


def points_for_form(sentence: str) -> float:
    text = " " + sentence.lower().replace("’", "'").strip('"“”„«»「」')
    words = _WORD.findall(text)
    return (
        sum([points for points, marks in _BY_WORDS if not marks.isdisjoint(words)])
        + sum([points for points, has_form in _BY_PATTERN if has_form(text)])
        + _QUESTION * is_question(text)
        + _UNFINISHED * text.endswith(("--", "—", ",", ":", "：", "...", "…"))
    )


def is_deduction(sentence: str) -> bool:
    return bool(_DEDUCTION.search(sentence))
