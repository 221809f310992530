"""Whether a key is in a text."""

import re
import time
from functools import cached_property
from string import ascii_letters, digits
from unicodedata import normalize

import regex

from hitherto.context.activation.javascript import TooLargeError, compile_key, looks_like_regex

KEY_SECONDS = 0.1
SCAN_SECONDS = 0.5

# As in SillyTavern. Since no other letter is one, a whole word is found in scripts without spaces.
_WORD_CHARACTERS = frozenset(ascii_letters + digits + "_")
_SPACE = re.compile(r"\s")


class ScanText:
    def __init__(self, text: str) -> None:
        self.text = normalize("NFC", text)  # As keys are, so that an accent matches however it was typed.

    @cached_property
    def lower(self) -> str:
        return self.text.lower()


def has_plain_key(text: ScanText, key: str, *, case_sensitive: bool, whole_words: bool) -> bool:
    within, key = (text.text, key) if case_sensitive else (text.lower, key.lower())
    if not whole_words or _SPACE.search(key):
        return key in within
    start = -1
    while (start := within.find(key, start + 1)) >= 0:
        end = start + len(key)
        if (
            within[start - 1 : start] not in _WORD_CHARACTERS
            and within[end : end + 1] not in _WORD_CHARACTERS
        ):
            return True
    return False


class RegexTime:
    """The time that a scan has for all its regex keys."""

    def __init__(self, scans: int = 1) -> None:
        self.seconds = SCAN_SECONDS * scans
        self.ran_out = False


class RegexKeys:
    """One book's regex keys, each compiled when it is first needed."""

    def __init__(self) -> None:
        self._patterns: dict[str, regex.Pattern[str] | None] = {}
        self.disabled: dict[str, str] = {}
        """The keys that are no longer tried, and why."""

    def search(self, key: str, text: str, regex_time: RegexTime) -> bool | None:
        """None if the key is not a regex."""
        if not looks_like_regex(key):
            return None
        if key in self.disabled:
            return False
        if regex_time.seconds <= 0:
            regex_time.ran_out = True
            return False
        started = time.thread_time()
        try:
            if key not in self._patterns:
                self._patterns[key] = compile_key(key)
            pattern = self._patterns[key]
            # Each key gets its whole time, so that none is blamed for what others took.
            return pattern and pattern.search(text, timeout=KEY_SECONDS) is not None
        except TooLargeError:
            self.disabled[key] = "is too large"
        except (TimeoutError, MemoryError):
            self.disabled[key] = "ran too long"
        finally:
            regex_time.seconds -= time.thread_time() - started
        return False
