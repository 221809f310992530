"""What several commands take, and how it is read."""

import json
import sys
from enum import StrEnum
from typing import Annotated, Any

import typer

from hitherto.errors import FileError, HithertoError
from hitherto.text.clean import clean_json

ChatName = Annotated[str, typer.Argument(metavar="CHAT", help="A chat's id, the start of it, or its title.")]
MessageId = Annotated[int, typer.Argument(metavar="MESSAGE", help="A message's id, from `hitherto show`.")]
Text = Annotated[str, typer.Argument(help="The text, or - to read it from standard input.")]
Unasked = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


class State(StrEnum):
    ON = "on"
    OFF = "off"


def read_text(argument: str) -> str:
    """`-` stands for standard input, which may be a file that an editor saved in any encoding."""
    if argument != "-":
        return argument
    from hitherto.formats.decoding import read_all

    if sys.stdin is None:
        raise FileError("Standard input is closed.")
    try:
        return _as_text(read_all(sys.stdin.buffer)).removesuffix("\n")
    except FileError as error:
        raise FileError(f"Standard input {error}") from None


def _as_text(data: bytes) -> str:
    """Unlike a file, a message may hold a NUL."""
    from hitherto.formats.decoding import decode

    try:
        return decode(data)
    except FileError:
        if "\ufffd" in (text := data.decode("utf-8-sig", "replace")):
            raise
        return text.replace("\r\n", "\n")


def json_or_text(text: str) -> Any:
    try:
        return clean_json(json.loads(text))  # NaN and the like are no JSON, and stay text.
    except (ValueError, RecursionError):
        return text


def at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def confirmed(question: str) -> bool:
    """No, unless there is a terminal to ask at."""
    return at_terminal() and typer.confirm(question, err=True)


def confirm_deletion(what: str, *, yes: bool) -> None:
    if not (yes or confirmed(f"Delete {what}?")):
        raise HithertoError("Nothing was deleted. Pass --yes to delete without being asked.")
