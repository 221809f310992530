"""Cuts a message into passages. Stored vectors follow these cuts, so a change here needs a migration."""

from collections.abc import Iterator

from hitherto.text.sentences import split_sentences

# In UTF-8 bytes, which follow the amount said more closely than characters do.
_USUAL_SIZE = 160
_LEAST_SIZE = 55
_LONGEST_SENTENCE = 400


def passage_bounds(text: str) -> list[tuple[int, int]]:
    """The start and end of each passage: a sentence or a few short ones."""
    if len(text) <= _USUAL_SIZE and len(text.encode()) <= _USUAL_SIZE:
        return [(0, len(text))] if text.strip() else []
    bounds: list[tuple[int, int]] = []
    size = 0
    for start, end in _sentence_bounds(text):
        added = len(text[start:end].encode())
        if bounds and (size < _LEAST_SIZE or size + added < _USUAL_SIZE):
            bounds[-1], size = (bounds[-1][0], end), size + added
        else:
            bounds.append((start, end))
            size = added
    if len(bounds) > 1 and size < _LEAST_SIZE:
        bounds[-2:] = [(bounds[-2][0], bounds[-1][1])]
    return bounds


def _sentence_bounds(text: str) -> Iterator[tuple[int, int]]:
    end = 0
    for sentence in split_sentences(text):
        start = text.index(sentence, end)
        end = start + len(sentence)
        while end - start > _LONGEST_SENTENCE:
            space = text.rfind(" ", start + _USUAL_SIZE, start + _LONGEST_SENTENCE)
            cut = space + 1 if space > 0 else start + _LONGEST_SENTENCE
            yield start, cut
            start = cut
        yield start, end
