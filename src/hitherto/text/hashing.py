"""The hashes that validity rests on. They are stored, so changing one needs a migration."""

import re
import unicodedata
from hashlib import blake2b

from hitherto.text.memo import remembered

_FILLER_CATEGORIES = "PZC"  # Punctuation, separators, controls. Symbols and combining marks carry meaning.
_ASCII_FILLER = bytes(code for code in range(128) if unicodedata.category(chr(code))[0] in _FILLER_CATEGORIES)
_NOT_A_LETTER = re.compile(r"\W")
# A sign before a digit and a separator between two digits carry meaning too: -5, 3.5, 1/2.
_NUMERIC_MARK = re.compile(r"[-.,:/](?=\d)(?:(?<=\d.)|(?<=-)(?<!\w-))")


def digest(*parts: object) -> int:
    """A stable hash of 48 bits, so that it is exact in JavaScript too."""
    joined = "\x1f".join(map(str, parts))
    return int.from_bytes(blake2b(joined.encode(), digest_size=6).digest())


@remembered(512)
def fingerprint(text: str) -> int:
    """A hash that a change of spacing, case or punctuation leaves as it is."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    folded = _NUMERIC_MARK.sub(lambda mark: f"<{ord(mark[0])}>", folded)
    bare = folded.encode().translate(None, _ASCII_FILLER).decode()
    return digest(bare if bare.isascii() else _NOT_A_LETTER.sub(_unless_filler, bare))


def _unless_filler(match: re.Match[str]) -> str:
    return "" if unicodedata.category(match[0])[0] in _FILLER_CATEGORIES else match[0]
