"""The hashes that validity rests on. They are stored, so changing one needs a migration."""

import re
import unicodedata
from hashlib import blake2b

# A sign before a digit and a separator between two digits carry meaning: -5, 3.5, 1/2.
_NOT_A_LETTER = re.compile(r"(?P<numeric>(?<!\w)-(?=\d)|(?<=\d)[.,:/-](?=\d))|[\W_]")
_ASCII_FILLER = bytes(code for code in range(128) if unicodedata.category(chr(code))[0] in "PZC")
_DIGIT = re.compile(r"\d")


def digest(*parts: object) -> int:
    """A stable hash of 48 bits, so that it is exact in JavaScript too."""
    joined = "\x1f".join(map(str, parts))
    return int.from_bytes(blake2b(joined.encode(), digest_size=6).digest())


def fingerprint(text: str) -> int:
    """A hash that a change of spacing, case or punctuation leaves as it is."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    if folded.isascii() and not _DIGIT.search(folded):
        return digest(folded.encode().translate(None, _ASCII_FILLER).decode())
    return digest(_NOT_A_LETTER.sub(_keep_meaning, folded))


def _keep_meaning(match: re.Match[str]) -> str:
    # Symbols and combining marks (emoji, the vowel signs of Indic scripts) are not punctuation.
    meaningful = match["numeric"] or unicodedata.category(match[0])[0] not in "PZC"
    return match[0] if meaningful else ""
