"""A lorebook made ready for scanning, so that a scan looks only at the entries that it might activate."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from ahocorasick_rs import AhoCorasick

from hitherto.context.activation.entries import Entry
from hitherto.context.activation.javascript import looks_like_regex
from hitherto.context.activation.keys import RegexKeys, ScanText
from hitherto.context.activation.macros import has_names


class Book:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self.index = {entry: index for index, entry in enumerate(e for e in entries if e.enabled)}
        self.regex_keys = RegexKeys()
        self.recursion_levels = {entry.recursion_level for entry in self.index} - {0}
        self.deepest_scan = max((entry.scan_depth or 0 for entry in self.index), default=0)
        self.longest_effect = max((entry.sticky + entry.cooldown for entry in self.index), default=0)
        self.counts_messages = bool(self.longest_effect) or any(entry.delay for entry in self.index)
        self._always = [entry for entry in self.index if not _needs_a_plain_key(entry)]
        plain = sorted(
            filter(_needs_a_plain_key, self.index), key=lambda e: (e.scan_depth is None, e.scan_depth)
        )
        self._finders = {depth: _Finder(list(some)) for depth, some in groupby(plain, lambda e: e.scan_depth)}

    def candidates(self, text_at: Callable[[int | None], ScanText]) -> set[Entry]:
        """Every entry that the text at its scan depth activates, and some that it does not."""
        found = set(self._always)
        for depth, finder in self._finders.items():
            found.update(finder.entries_in(text_at(depth).text))
        return found


class _Finder:
    """Finds all keys in one pass, whatever their case and whatever stands beside them."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        by_key: dict[str, list[Entry]] = {}
        for entry in entries:
            for key in entry.keys:
                by_key.setdefault(key.casefold(), []).append(entry)
        self._entries = list(by_key.values())
        self._automaton = AhoCorasick(list(by_key))

    def entries_in(self, text: str) -> Iterator[Entry]:
        matches = self._automaton.find_matches_as_indexes(text.casefold(), overlapping=True)
        for key in {key for key, _, _ in matches}:
            yield from self._entries[key]


def _needs_a_plain_key(entry: Entry) -> bool:
    return not (
        entry.constant or entry.sources or any(has_names(k) or looks_like_regex(k) for k in entry.keys)
    )
