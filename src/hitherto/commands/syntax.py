"""A line is a name, then perhaps a message's index, then text. Nothing in it needs escaping."""

import re

from hitherto.commands.command import Command
from hitherto.errors import InvalidValueError
from hitherto.text.clean import clean_text

LONGEST_LINE = 10_000

_NAME = re.compile(r"\s*/?(\S*)(.*)", re.DOTALL)
_INDEX = re.compile(r"#?(-?\d{1,18})(?:\s+|\Z)")
_QUOTES = {'"': '"', "'": "'", "“": "”", "«": "»", "「": "」"}


def split_name(line: str) -> tuple[str, str]:
    """The name, without its slash, and all that follows it."""
    if len(line := clean_text(line)) > LONGEST_LINE:
        raise InvalidValueError(f"A command has at most {LONGEST_LINE:,} characters.")
    match = _NAME.match(line)
    assert match is not None, "every part of the pattern may be empty"
    return match[1], match[2]


def read_arguments(command: Command, rest: str) -> tuple[int | None, str]:
    index, rest = None, rest.strip()
    if command.takes_index and (match := _INDEX.match(rest)):
        index, rest = int(match[1]), rest[match.end() :]
    text = _unquoted(rest)
    if text and command.text is None:
        wanted = "one index, a whole number" if command.takes_index else "no argument"
        raise InvalidValueError(f"/{command.name} takes {wanted}; got {text!r:.60}.")
    if not text and command.text and command.text.required:
        raise InvalidValueError(f"The {command.text.name} is missing. Write {command.usage}.")
    return index, text


def typed_so_far(rest: str) -> str:
    """The text of an unfinished argument, whose quote may still be open."""
    rest = rest.lstrip()
    return rest[1:].removesuffix(_QUOTES[rest[0]]) if rest[:1] in _QUOTES else rest


def written(command: Command, text: str) -> str:
    """The line that gives a command exactly this text."""
    misread = (command.takes_index and _INDEX.match(text)) or _unquoted(text) != text
    quotes = (pair for pair in _QUOTES.items() if misread and pair[1] not in text)
    opening, closing = next(quotes, ("", ""))
    return f"/{command.name} {opening}{text}{closing}"


def _unquoted(text: str) -> str:
    """Quotes count only around the whole text, so that an apostrophe or a quotation in it stays."""
    closing = _QUOTES.get(text[:1])
    return text[1:-1].strip() if closing and text.find(closing, 1) == len(text) - 1 else text
