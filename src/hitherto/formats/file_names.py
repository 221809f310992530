"""Makes a title into a file's name that is safe on any system, and leads out of no folder."""

from collections.abc import Iterator
from itertools import chain, count
from unicodedata import normalize

from pathvalidate import sanitize_filename

from hitherto.text.clean import clean_text, one_line

_MOST_BYTES = 230
"""File systems allow 255, and a number and an extension may follow."""


def safe_name(title: str) -> str:
    """Without an extension."""
    bare = one_line(clean_text(title)).lstrip(". ")
    return (
        sanitize_filename(bare, platform="universal", max_len=_MOST_BYTES, fs_encoding="utf-8").strip(". ")
        or "Untitled"
    )


def candidates(title: str) -> Iterator[str]:
    return numbered(safe_name(title))


def numbered(name: str, longest: int | None = None) -> Iterator[str]:
    """The name, then "name (2)" and so on. Before a number it is cut to `longest`."""
    return chain([name], (f"{name[:longest].rstrip()} ({number})" for number in count(2)))


class Names:
    """Gives out names that differ even on a file system that ignores case."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def take(self, title: str, folder: str = "") -> str:
        name = next(name for name in candidates(title) if _folded(folder, name) not in self._taken)
        self._taken.add(_folded(folder, name))
        return name


def _folded(folder: str, name: str) -> str:
    return normalize("NFC", f"{folder}/{name}").casefold()
