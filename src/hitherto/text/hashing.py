"""The hashes that validity rests on. They are stored, so changing one needs a migration."""

import re
import unicodedata
from hashlib import blake2b
from itertools import pairwise

from hitherto.text.memo import memoize

_LONG_HISTORY = 2048
"""In messages. A client sends all of them again with each turn."""
_FILLER_CATEGORIES = "PZC"  # Punctuation, separators, controls. Symbols and combining marks carry meaning.
_ASCII_FILLER = bytes(code for code in range(128) if unicodedata.category(chr(code))[0] in _FILLER_CATEGORIES)
_NOT_A_LETTER = re.compile(r"\W")
# A sign before a digit and a separator between two digits carry meaning too: -5, 3.5, 1/2.
_NUMERIC_MARK = re.compile(r"[-.,:/](?=\d)(?:(?<=\d.)|(?<=-)(?<!\w-))")

_UNSPACED = "\u3000-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uff00-\uffef\U00020000-\U000323af"
"""Chinese and Japanese, where no space parts one word from the next."""
_LETTER = re.compile(rf"[^\W_{_UNSPACED}]")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
_EMPHASIS = {mark: re.compile(f"[{mark}][{mark}]*") for mark in "*_"}
_DOUBLE_QUOTE = re.compile("[“”„‟«»‹›「」『』＂]")
_SINGLE_QUOTE = re.compile("[‘’‚‛ʼ]")
# Within a word it is an apostrophe, and after a digit it may be feet.
_NO_APOSTROPHE = re.compile(rf"'(?<!\d')(?:(?<!{_LETTER.pattern}')|(?!{_LETTER.pattern}))")
# Before a digit a space may tell one number from two: "3, 5" and "3,5".
_IDLE_SPACE = re.compile(
    rf" (?!(?<=[a-z] )[a-zA-Z])"  # Most spaces, at the least cost.
    rf'(?:(?<=["{_UNSPACED}] )|(?=["{_UNSPACED}])|(?<=[.,;:!?…—] )(?!\d)|(?=[.,;:!?…—](?!\d)))'
)


def digest(*parts: object) -> int:
    """A stable hash of 48 bits, so that it is exact in JavaScript too."""
    joined = "\x1f".join(map(str, parts))
    return int.from_bytes(blake2b(joined.encode(), digest_size=6).digest())


@memoize(_LONG_HISTORY, long_ones=8)
def fingerprint(text: str) -> int:
    """A hash of a wording. Only the spacing between words, and the style of quotes and emphasis, do not count."""
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFC", text))
        text = _SINGLE_QUOTE.sub("'", _DOUBLE_QUOTE.sub('"', text))
    text = _NO_APOSTROPHE.sub('"', _without_emphasis(text))
    # The first part keeps it apart from every likeness, which older memory rests on.
    return digest("wording", _IDLE_SPACE.sub("", " ".join(text.split())))


def _without_emphasis(text: str) -> str:
    """Only marks that pair up around words go. Those of 5*3, snake_case and *.py stay."""
    paired: list[int] = []
    for mark, runs in _EMPHASIS.items():
        waiting: list[int] = []
        for run in runs.finditer(text) if mark in text else ():
            start, end = run.span()
            before, after = text[start - 1 : start], text[end : end + 1]
            if waiting and before.strip() and not _LETTER.match(after):
                while waiting and start < end:
                    paired += waiting.pop(), start
                    start += 1
            if start < end and after.strip() and not _LETTER.match(before):
                waiting += range(start, end)
    return "".join([text[cut + 1 : next_cut] for cut, next_cut in pairwise([-1, *sorted(paired), len(text)])])


@memoize(_LONG_HISTORY)
def likeness(text: str) -> int:
    """A hash that also ignores case and punctuation. It finds a message again, and cannot tell that it is unchanged."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    folded = _NUMERIC_MARK.sub(lambda mark: f"<{ord(mark[0])}>", folded)
    bare = folded.encode().translate(None, _ASCII_FILLER).decode()
    return digest(bare if bare.isascii() else _NOT_A_LETTER.sub(_unless_filler, bare))


def _unless_filler(match: re.Match[str]) -> str:
    return "" if unicodedata.category(match[0])[0] in _FILLER_CATEGORIES else match[0]
