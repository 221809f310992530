"""Where sentences end."""

import re

_CLOSERS = "\"'”’“»«)\\]*_~」』）】"
_MARKS, _UNSPACED_MARKS = ".!?…।؟", "。！？"
# Each is of one length, as a look-behind must be.
_ABBREVIATIONS = (
    r"\b(?:Mr|Ms|Dr|St|Mt|Lt|Jr|Sr|Hr|Fr|Nr|vs|ca|ул)",
    r"\b(?:Mrs|Sgt|Cpt|Col|Gen|Rev|Mme|Sra|bzw|[^\W\d]\.[^\W\d])",
    r"\b(?:Prof|Capt|Cmdr)",
    r"(?<![\w'’])[A-HJ-ZА-Ю]",
    rf"(?<![^{_UNSPACED_MARKS}])\d",
    rf"(?<![^{_UNSPACED_MARKS}])\d\d",
)
_ABBREVIATED = "|".join(rf"(?<={abbreviation}\.)" for abbreviation in _ABBREVIATIONS)
_END = re.compile(
    rf"[{_MARKS}{_UNSPACED_MARKS}](?:(?<=[{_UNSPACED_MARKS}])[{_UNSPACED_MARKS}]*+[”’」』）】*]*+(?!と|って)"
    rf"|(?<=[{_MARKS}])(?<![{_MARKS}].)(?!(?:{_ABBREVIATED})\s)"
    rf"[{_MARKS}]*+[{_CLOSERS}]*+(?=\s++(?P<next>(?:[—–] )?\S)))"
)


def split_sentences(text: str) -> list[str]:
    """The sentences as written, in order. A line break always ends one."""
    sentences = []
    for line in map(str.strip, text.splitlines()):
        start = 0
        for end in _END.finditer(line):
            if end[0] == "." or not _goes_on(end[0], end["next"] or ""):
                sentences.append(line[start : end.end()].strip())
                start = end.end()
        if rest := line[start:].strip():
            sentences.append(rest)
    return sentences


def is_question(text: str) -> bool:
    return text.rstrip("!\"'”’“»«」』").endswith(("?", "？", "؟"))


def _goes_on(mark: str, following: str) -> bool:
    # "Who?" she asked... and waited. But in a chat, a sentence may well start in lower case.
    return following.islower() and (mark[-1] not in "!?*" or following[0] in "—–")
