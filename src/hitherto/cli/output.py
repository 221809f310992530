"""What commands print and log, and the headings of the help. Only results go to standard output."""

import dataclasses
import json
import logging
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

import typer

from hitherto.errors import FileError
from hitherto.text.clean import one_line

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

# A chat's text must not be able to steer the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_INTERNAL_FIELDS = frozenset({"basis", "weight"})


def show(text: str) -> None:
    try:
        # Flushed, so that a failure comes now and not as Python exits.
        print(_CONTROL.sub("", text), flush=True)
    except BrokenPipeError:
        raise  # The reader has had enough, and Typer ends quietly.
    except OSError as error:
        with suppress(OSError):
            sys.stdout.close()
        raise FileError(f"Cannot write the output: {error.strerror}.") from error


def say(text: str) -> None:
    print(_CONTROL.sub("", text), file=sys.stderr)


def show_json(value: object) -> None:
    show(to_json(value))


def show_result(text: str, value: object, as_json: bool) -> None:
    """The text, if there is any; or with --json the value."""
    if as_json or text:
        show(to_json(value) if as_json else text)


def to_json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=2, default=_plain)
    return _CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


def show_table(heads: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    cells = [heads, *([one_line(str(cell)) for cell in row] for row in rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(heads))]
    for row in cells:
        show("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def _plain(value: Any) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    names = (field.name for field in dataclasses.fields(value))
    return {name: getattr(value, name) for name in names if name not in _INTERNAL_FIELDS}


class Panel(StrEnum):
    COMMANDS = "Commands"
    STEERING = "Steering memory"
    CHANGING = "Changing a chat"
    CHATS = "Chats"
    BRANCHES = "Branches"
    CHARACTERS = "Characters"
    SETTINGS = "Settings"
    SERVING = "Serving"


def add_group(app: typer.Typer, name: str, panel: Panel, help: str) -> typer.Typer:
    """For commands that start with one word, as in `hitherto queue pause`."""
    group = typer.Typer(help=help)
    app.add_typer(group, name=name, no_args_is_help=True, rich_help_panel=panel)
    return group


@contextmanager
def search_warnings() -> Iterator[list[str]]:
    """Takes from the log why search goes by words, for a command that says so itself.

    The download runs beside the search, so this may know of a failure that the search's notice does not.
    """
    held: list[str] = []

    def passes(record: logging.LogRecord) -> bool:
        if is_one := record.getMessage().startswith("Search goes by words alone"):
            held.append(record.getMessage())
        return not is_one

    logging.getLogger("hitherto").addFilter(passes)
    try:
        yield held
    finally:
        logging.getLogger("hitherto").removeFilter(passes)


class LogLevel(StrEnum):
    DEBUG = "debug"
    INFO = "info"
    WARNING = "warning"


Level = Annotated[LogLevel, typer.Option(help="No level logs a chat's text or a key.")]


def start_logging(level: LogLevel) -> None:
    """The level is Hitherto's alone: other libraries' details would hold addresses, queries and text."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("hitherto").setLevel(level.upper())
    # They log a traceback for each attempt while PostgreSQL is away. Hitherto says so in a line.
    for name in ("procrastinate", "psycopg.pool"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
