"""Where sentences end."""

import re

_CLOSERS = "\"'”’“»«)\\]*_~」』）】"
_END = re.compile(
    rf"[.!?…।؟](?<![.!?…।؟].)[.!?…।؟]*+[{_CLOSERS}]*+(?=\s++(?P<next>(?:[—–] )?\S))"
    r"|[。！？][。！？]*+[”’」』）】*]*+(?!と|って)"
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mrs?|Ms|Dr|Prof|St|Mt|Sgt|Capt|Cpt|Lt|Col|Gen|Cmdr|Rev|Jr|Sr|Hr|Fr|Nr|Mme|Sra|vs|bzw|ca|ул)"
    r"|(?<![\w'’])[A-HJ-ZА-Ю]|\b[^\W\d]\.[^\W\d]|^\d\d?)$"
)


def split_sentences(text: str) -> list[str]:
    """The sentences as written, in order. A line break always ends one."""
    return [sentence for line in text.splitlines() for sentence in _split_line(line.strip()) if sentence]


def is_question(text: str) -> bool:
    return text.rstrip("!\"'”’“»«」』").endswith(("?", "？", "؟"))


def _split_line(line: str) -> list[str]:
    sentences, start = [], 0
    for end in _END.finditer(line):
        if not _goes_on(line[max(start, end.start() - 8) : end.start()], end[0], end["next"] or ""):
            sentences.append(line[start : end.end()].strip())
            start = end.end()
    return [*sentences, line[start:].strip()]


def _goes_on(before: str, mark: str, following: str) -> bool:
    if mark == ".":
        return bool(_ABBREVIATION.search(before))
    # "Who?" she asked... and waited. But in a chat, a sentence may well start in lower case.
    return following.islower() and (mark[-1] not in "!?*" or following[0] in "—–")
