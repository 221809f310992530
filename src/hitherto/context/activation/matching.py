"""Tests entries' keys against the text of one pass."""

from collections.abc import Sequence

from hitherto.context.activation.book import Book
from hitherto.context.activation.entries import Entry, Logic
from hitherto.context.activation.keys import RegexTime, ScanText, has_plain_key
from hitherto.context.activation.macros import with_names
from hitherto.context.activation.setup import Setup

_MARK = "\x01"
"""Starts each message, so that a regex can keep within one."""


class Matcher:
    def __init__(
        self,
        setup: Setup,
        messages: Sequence[str],
        depth: int,
        recursed: Sequence[str],
        regex_time: RegexTime,
    ) -> None:
        self._setup = setup
        self._messages = messages
        self._depth = depth
        self._recursed = recursed
        self._regex_time = regex_time
        self._texts: dict[object, ScanText] = {}
        self.problems: list[str] = []

    def text_at(self, depth: int | None, sources: tuple[str, ...] = ()) -> ScanText:
        depth = self._depth if depth is None else depth
        if (depth, sources) not in self._texts:
            asked_for = filter(None, [*map(self._setup.sources.get, sources), self._setup.recap])
            parts = [*reversed(self._messages[-depth:]), *asked_for, *self._recursed] if depth else []
            self._texts[depth, sources] = ScanText("\n".join(_MARK + part for part in parts))
        return self._texts[depth, sources]

    def key_for(self, book: Book, entry: Entry) -> str | None:
        """The first of its primary keys that is there, provided that its secondary keys agree."""
        key = next((key for key in entry.keys if self._has(book, entry, key)), None)
        if key is None or not entry.secondary_keys:
            return key
        found = [self._has(book, entry, secondary) for secondary in entry.secondary_keys]
        agreed = {
            Logic.AND_ANY: any(found),
            Logic.NOT_ALL: not all(found),
            Logic.NOT_ANY: not any(found),
            Logic.AND_ALL: all(found),
        }
        return key if agreed[entry.logic] else None

    def score(self, book: Book, entry: Entry) -> int:
        """How many of its keys speak for it."""
        found = [self._has(book, entry, key) for key in entry.secondary_keys]
        counted = entry.keys and (
            entry.logic == Logic.AND_ANY or (entry.logic == Logic.AND_ALL and all(found))
        )
        return sum(self._has(book, entry, key) for key in entry.keys) + (sum(found) if counted else 0)

    def _has(self, book: Book, entry: Entry, key: str) -> bool:
        settings = self._setup.settings
        key = with_names(key, self._setup.names).strip()
        text = self.text_at(entry.scan_depth, entry.sources)
        if not (key and text.text):
            return False
        found = book.regex_keys.search(key, text.text, self._regex_time)
        if why := book.regex_keys.disabled.get(key):
            self.problems.append(f"{entry.label} has a regex key that {why}, and is switched off: {key:.80}")
        if found is not None:
            return found
        return has_plain_key(
            text,
            key,
            case_sensitive=_either(entry.case_sensitive, settings.lorebook_case_sensitive),
            whole_words=_either(entry.whole_words, settings.lorebook_whole_words),
        )


def _either(own: bool | None, setting: bool) -> bool:
    return setting if own is None else own
