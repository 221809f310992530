"""The words of a text that carry its meaning, in a form that compares equal across their inflections."""

import re
import unicodedata
from itertools import chain
from string import ascii_lowercase, ascii_uppercase, punctuation

from hitherto.text.memo import kept
from hitherto.text.stop_words import PARTICLES, STOP_WORDS

HAN = "\u3005\u3400-\u9fff\uf900-\ufaff"
HIRAGANA = "\u3041-\u3096"
KATAKANA = "\u30a1-\u30fa\u30fc"
_THAI_LAO_BURMESE_KHMER = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3"
_HANGUL = "\uac00-\ud7a3"
_PAIRED = f"{HAN}{KATAKANA}{_THAI_LAO_BURMESE_KHMER}{_HANGUL}"
# Vowel signs are not letters to `re`, yet Hebrew, Arabic and Indic words go on through them.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"

_GAPS = punctuation.replace("'", "").encode()
_TO_CHUNKS = bytes.maketrans(_GAPS + ascii_uppercase.encode(), b" " * len(_GAPS) + ascii_lowercase.encode())
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'[a-z]+)?")
_LETTER = rf"[^\W_{_PAIRED}{HIRAGANA}]"
_WORD = re.compile(rf"{_LETTER}+(?:[{_MARKS}]+{_LETTER}*)*(?:'{_LETTER}+)?|[{_PAIRED}]+|[{HIRAGANA}]+")
_PAIRED_START = re.compile(f"[{_PAIRED}]")
_HAN_OR_KATAKANA = re.compile(f"[{HAN}{KATAKANA}]")
_HIRAGANA_START = re.compile(f"[{HIRAGANA}]")
_PARTICLE = re.compile(f"[{PARTICLES}]")
_RUSSIAN_ENDING = re.compile(
    r"(?<=...)(?:[аеиыя]л[аио]?(?:сь|ся)?|[аеия]ть(?:ся)?|[аыия]ми|[ое]го|[ое]му|[аеиоуыюя][вейхмюя]|[аеийоуыьюя])$"
)
_CHUNKS_REMEMBERED = 1 << 14
_LONGEST_CHUNK = 40


def content_words(text: str) -> list[str]:
    """Folded and stemmed, in order, without stop words. Scripts with no spaces give pairs of characters."""
    terms_by_chunk = kept(_TermsByChunk)
    terms: list[str] = []
    for chunk in text.encode(errors="surrogatepass").translate(_TO_CHUNKS).split():
        terms += terms_by_chunk[chunk]
    return terms


def has_han_or_katakana(text: str) -> bool:
    return not text.isascii() and bool(_HAN_OR_KATAKANA.search(text))


class _TermsByChunk(dict[bytes, tuple[str, ...]]):
    """A chunk lies between ASCII spaces or punctuation. Most are one word, and one that was met before."""

    def __missing__(self, chunk: bytes) -> tuple[str, ...]:
        text = chunk.decode(errors="surrogatepass")
        if chunk.isalpha():
            terms = _stemmed(text)
        elif text.isascii():
            terms = tuple(chain.from_iterable(map(_terms, _ASCII_WORD.findall(text))))
        else:
            words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold().replace("’", "'"))
            terms = tuple(chain.from_iterable(map(_terms, words)))
        if len(self) >= _CHUNKS_REMEMBERED:
            self.clear()
        return terms if len(chunk) > _LONGEST_CHUNK else self.setdefault(chunk, terms)


def _terms(word: str) -> tuple[str, ...]:
    if word in STOP_WORDS or _HIRAGANA_START.match(word):  # Hiragana spell particles and endings.
        return ()
    if _PAIRED_START.match(word):
        runs = filter(None, _PARTICLE.split(word))
        return tuple(run[at : at + 2] for run in runs for at in range(max(1, len(run) - 1)))
    head, _, tail = word.partition("'")
    return _stemmed(tail if len(head) <= 2 < len(tail) else head)  # l'auberge; Mara's


def _stemmed(word: str) -> tuple[str, ...]:
    if word in STOP_WORDS or (len(word) == 1 and not word.isdigit()):
        return ()
    return (_stem(word),)


def _stem(word: str) -> str:
    if not word.isascii():
        return _RUSSIAN_ENDING.sub("", word.replace("ё", "е"))
    if len(word) <= 3 or not word.isalpha():
        return word
    if word.endswith(("ies", "ied")) and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    for ending in ("ing", "ed"):
        stem = word.removesuffix(ending)
        if stem != word and len(stem) >= 3 and not word.endswith("eed") and set(stem) & set("aeiouy"):
            doubled = len(stem) > 3 and stem[-1] == stem[-2] and stem[-1] not in "flsz"
            return stem[:-1] if doubled else stem
    return word.removesuffix("e") if len(word) > 3 else word
