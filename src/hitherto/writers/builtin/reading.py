"""Reads messages into sentences, and notes of each what is spoken and what is narrated."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hitherto.memory.recaps import Source
from hitherto.text.memo import remembered
from hitherto.text.names import Mention, find_names
from hitherto.text.sentences import split_sentences
from hitherto.text.tokens import estimate_tokens
from hitherto.text.words import content_words
from hitherto.writers.builtin.forms import points_for_form
from hitherto.writers.builtin.markup import paragraphs

CLOSING_MARK = {'"': '"', "“": "”", "„": "“", "«": "»", "»": "«", "「": "」", "『": "』"}
_QUOTATION_MARK = re.compile('["“”„«»「」『』]')
_HAS_WORD = re.compile(r"[^\W_]")


@dataclass(slots=True)
class Sentence:
    source: Source
    paragraph: int
    stretch: int
    """Sentences of one stretch may be quoted together. Both numbers count through the whole scene."""
    text: str
    narration: str
    """The text with its speech blanked out."""
    open_before: str
    open_after: str
    """The quotation marks, if any, that are still open where it starts and where it ends."""
    terms: frozenset[str]
    tokens: int
    form_points: float
    has_speech: bool
    has_narration: bool
    names: Sequence[Mention] = ()
    voice: str | None = None
    """Who says what is in quotation marks, where the prose shows that."""


_Prose = tuple[int, int, tuple[str, str, str, str, frozenset[str], int, float, bool, bool]]
"""The fields of a `Sentence` that its message alone decides, with the two numbers counted in the message."""


def read(sources: Sequence[Source]) -> list[Sentence]:
    sentences = list(_sentences(sources))
    speakers = list(dict.fromkeys(source.speaker for source in sources))
    for sentence, names in zip(sentences, find_names([s.text for s in sentences], speakers), strict=True):
        if names:
            sentence.names = names
    return sentences


def speaker_terms(sentences: Sequence[Sentence]) -> set[str]:
    """The words of the speakers' names, with the surnames that the scene gives them."""
    speakers = {sentence.source.speaker for sentence in sentences}
    names = {name.name for sentence in sentences for name in sentence.names}
    return set(content_words(" ".join([*speakers, *(name for name in names if name.split()[0] in speakers)])))


def _sentences(sources: Sequence[Source]) -> Iterator[Sentence]:
    paragraph = stretch = 0
    for source in sources:
        paragraphs_before, stretches_before = paragraph, stretch
        for own_paragraph, own_stretch, fields in _prose(source.text):
            paragraph, stretch = paragraphs_before + own_paragraph, stretches_before + own_stretch
            yield Sentence(source, paragraph, stretch, *fields)


@remembered(128)  # A scene is quoted again as it grows, and when it closes.
def _prose(message: str) -> list[_Prose]:
    sentences, stretch = [], 0
    for paragraph, stretches in enumerate(paragraphs(message), 1):
        mark = ""
        for prose in stretches:
            stretch += 1
            for written in split_sentences(prose):
                before = mark
                text, narration, mark = _follow_marks(written, mark)
                if not _HAS_WORD.search(text):
                    stretch += 1  # It may hold a quotation mark, so no quote can step over it.
                    continue
                has_speech = narration != text
                has_narration = not has_speech or bool(_HAS_WORD.search(narration))
                measures = frozenset(content_words(text)), estimate_tokens(text), points_for_form(text)
                sentences.append(
                    (
                        paragraph,
                        stretch,
                        (text, narration, before, mark, *measures, has_speech, has_narration),
                    )
                )
    return sentences


def _follow_marks(text: str, open_mark: str) -> tuple[str, str, str]:
    """The text without stray closing marks, its narration, and the mark that is open at its end."""
    if not _QUOTATION_MARK.search(text):
        return text, " " * len(text) if open_mark else text, open_mark
    kept, narration, start = [], [], 0
    for found in _QUOTATION_MARK.finditer(text):
        mark, piece = found[0], text[start : found.end()]
        if open_mark:
            narration.append(" " * len(piece))
            if mark == CLOSING_MARK[open_mark] or (mark in '"”' and open_mark in '"“„'):
                piece, open_mark = piece[:-1] + CLOSING_MARK[open_mark], ""
            elif mark == "“" and open_mark in '"“':
                piece, narration[-1] = piece[:-1], narration[-1][:-1]
        elif mark == '"' and piece[-2:-1].isdigit():  # inches
            narration.append(piece)
        elif mark in CLOSING_MARK and not (mark == '"' and found.end() == len(text)):
            narration.append(piece[:-1] + " ")
            open_mark = mark
        else:
            piece = piece[:-1]
            narration.append(piece)
        kept.append(piece)
        start = found.end()
    rest = text[start:]
    return "".join(kept) + rest, "".join(narration) + (" " * len(rest) if open_mark else rest), open_mark


def close_marks(text: str) -> str:
    text, _, open_mark = _follow_marks(text, "")
    return text + CLOSING_MARK.get(open_mark, "")
