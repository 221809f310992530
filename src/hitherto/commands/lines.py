"""Finds and pins the line of memory that a person means by some of its words. Importing it loads nothing."""

from collections.abc import Iterable

import hitherto
from hitherto.errors import NotFoundError


def pinned_lines(chat: "hitherto.Chat") -> list["hitherto.Line"]:
    return [pinned for pinned in chat.pins() if isinstance(pinned, hitherto.Line)]


def pin_words(chat: "hitherto.Chat", words: str) -> "hitherto.Line":
    chat.pin(line := find_line(chat, words))
    return line


def unpin_words(chat: "hitherto.Chat", words: str) -> "hitherto.Line":
    chat.unpin(line := _only_line(pinned_lines(chat), words, "pinned line"))
    return line


def find_line(chat: "hitherto.Chat", words: str) -> "hitherto.Line":
    lines = [
        *pinned_lines(chat),
        *(line for scene in chat.scenes() for line in scene.lines),
        *(line for section in chat.recap().sections for line in section.lines),
        *(fact.line for entry in chat.lore() for fact in entry.facts),
    ]
    return _only_line(lines, words, "line of this chat's memory")


def _only_line(lines: Iterable["hitherto.Line"], words: str, kind: str) -> "hitherto.Line":
    found = {line.text: line for line in reversed(list(lines)) if words.casefold() in line.text.casefold()}
    if words in found or len(found) == 1:
        return found.get(words) or found.popitem()[1]
    how_many = f"{len(found)} lines hold" if found else f"No {kind} holds"
    raise NotFoundError(f"{how_many} {words!r:.60}. Give words that are in exactly one.")
