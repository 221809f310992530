"""The log of a command that keeps running."""

import logging
from enum import StrEnum
from typing import Annotated

import typer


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
