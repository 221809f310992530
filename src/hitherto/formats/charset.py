"""The encoding of a JSON file that is not read whole."""

import json
import re

from hitherto.formats.decoding import ENCODINGS

_LETTER = re.compile("[^\0-\x7f\ufffd]")


def encoding_of(head: bytes) -> str:
    unicode = json.detect_encoding(head)
    text = head.decode(unicode, "replace")
    # A damaged byte, or the character that the head cuts in two, does not make UTF-8 another encoding.
    if unicode != "utf-8" or text[:-1].count("\ufffd") <= len(_LETTER.findall(text)):
        return unicode
    import chardet  # Slow to import, and most files are UTF-8.

    # Among keys and ids, a few words of any script pass for English.
    words = b" ".join(text for text in head.split(b'"') if not text.isascii())
    found = chardet.detect(words, max_bytes=len(words), prefer_superset=True, include_encodings=ENCODINGS)
    return found["encoding"] or unicode
