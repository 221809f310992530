"""How a mistyped name and a value that pydantic refuses are put to the user."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

from hitherto.errors import InvalidValueError
from hitherto.text.clean import clean_text, one_line

if TYPE_CHECKING:  # The command line's help needs this module, and no pydantic.
    from pydantic import ValidationError


def did_you_mean(name: object, known: Iterable[str]) -> str:
    """A sentence to append, with its space; or nothing."""
    close = get_close_matches(str(name)[:80], known, n=1)
    return f" Did you mean {close[0]}?" if close else ""


def bad_value(error: "ValidationError", whole: str) -> InvalidValueError:
    """It names the first field at fault, or the `whole` where fields disagree."""
    first = error.errors()[0]
    cause = first["msg"].removeprefix("Value error, ")
    if first["type"] == "tuple_type":
        cause = 'Input should be a list, such as ["one", "two"]'
    return InvalidValueError(
        f"Bad {first['loc'][0] if first['loc'] else whole}: {one_line(clean_text(cause))}."
    )
