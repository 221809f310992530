"""Patterns for the text that writers and recall must not see."""

import logging
import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated

import regex
from pydantic import AfterValidator, Field

from hitherto.settings.base import SettingsGroup

# Each with characters of which a match needs one, since most messages have none and need no search.
_DEFAULTS = {
    r"[(\[]\W{0,3}(?i:OOC)\b(?:[^()\[\]]|[(\[][^()\[\]]*[)\]])*+[)\]]+": "([",
    r"(?m)^[*_ ]{0,3}OOC\W{0,2}:.*": ":",
    # Only at either end of a line, since code has double brackets too.
    r"(?m)^\(\([^()]*\)\)(?!\S)|\(\((?<= ..)[^()]*\)\)$": "(",
    r"<(status|stats|tracker|think|thinking)\b[^<>]*>(?:[^<]|<(?!/?\1))*+</\1>": "<",
    r"```(?i:status|stats)\b[^`]*```": "`",
    r"\[(?i:status|stats|HP) ?:[^\[\]]*\]": "[",
}

_SECONDS, _SECONDS_A_CHARACTER = 0.1, 1e-6
_MOST_TIMEOUTS = 3
_MOST_REPEATS = 10_000
"""Compiling writes required repeats out, and no time limit covers it."""
_REQUIRED_REPEAT = re.compile(r"\{\s*([1-9][0-9]*)\s*[,}]")
_JAVASCRIPT_LITERAL = re.compile(r"/.+/[gimsuy]+", re.DOTALL)

_log = logging.getLogger("hitherto")


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, cache_pattern=False)


def _usable(pattern: str) -> str:
    if _JAVASCRIPT_LITERAL.fullmatch(pattern):
        raise ValueError(f"write {pattern!r:.60} without its slashes, and its flags first, as in (?is)")
    if math.prod(map(int, _REQUIRED_REPEAT.findall(pattern))) > _MOST_REPEATS:
        raise ValueError(f"the repeat counts in {pattern!r:.60} multiply to more than {_MOST_REPEATS:,}")
    try:
        _compiled(pattern)
    except (regex.error, RecursionError, ValueError, KeyError) as error:
        raise ValueError(f"{pattern!r:.60} is no regular expression ({error})") from None
    return pattern


_Pattern = Annotated[str, Field(min_length=1, max_length=2000), AfterValidator(_usable)]


class PatternsSettings(SettingsGroup):
    strip_patterns: tuple[_Pattern, ...] = Field(tuple(_DEFAULTS), max_length=50)
    """Regular expressions for what writers and recall must not see: by default, asides and status blocks."""


class Stripper:
    """Applies patterns, and gives up on one that keeps running out of time, or it would stall a long chat."""

    def __init__(self) -> None:
        self._timeouts: Counter[str] = Counter()

    def strip(self, text: str, patterns: Sequence[str]) -> str:
        left, seconds = text, _SECONDS + len(text) * _SECONDS_A_CHARACTER
        for pattern in patterns:
            if pattern in _DEFAULTS and not any(map(left.__contains__, _DEFAULTS[pattern])):
                continue
            if self._timeouts.get(pattern, 0) >= _MOST_TIMEOUTS:
                continue
            try:
                left = _compiled(pattern).sub("", left, timeout=seconds)
            except (TimeoutError, MemoryError):
                self._timeouts[pattern] += 1
                if self._timeouts[pattern] == _MOST_TIMEOUTS:
                    _log.warning("strip_patterns: %.60r takes too long, and is no longer applied.", pattern)
        return text if len(left) == len(text) else left.strip()
