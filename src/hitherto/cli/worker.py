"""Commands for a library that several processes share."""

import signal
import time
from contextlib import closing, suppress
from typing import Annotated

import typer

from hitherto.cli.home import library_file, open_library
from hitherto.cli.logs import Level, LogLevel, start_logging
from hitherto.cli.output import say, show
from hitherto.errors import NotFoundError

app = typer.Typer()
_PANEL = "Serving"


@app.command(rich_help_panel=_PANEL)
def worker(
    threads: Annotated[int, typer.Option(min=1, max=256, help="How many chats to work on at once.")] = 8,
    grace: Annotated[
        float,
        typer.Option(min=0, max=3600, help="Seconds that calls under way get to finish when it is stopped."),
    ] = 25,
    log_level: Level = LogLevel.INFO,
) -> None:
    """Write every user's memory as it comes up, until stopped. Any number may share a library."""
    start_logging(log_level)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with open_library() as library:
        with suppress(KeyboardInterrupt):
            library._start_background(threads)
            say(f"Working on {library._database.name}. Ctrl-C stops it.")
            while True:
                time.sleep(3600)
        say("Stopping once the calls under way have finished.")
        library._stop_background(grace)


@app.command(rich_help_panel=_PANEL)
def move(
    url: Annotated[str, typer.Argument(metavar="URL", help="An empty database: postgresql://…")],
) -> None:
    """Copy the data folder's library, with every user's chats and keys, to PostgreSQL. Stop its server first."""
    from hitherto.store.copying import copy_database
    from hitherto.store.database import Database

    if not (file := library_file()).is_file():
        raise NotFoundError(f"There is no library at {file}. --home names its folder.")
    with closing(Database(url)) as target, closing(Database(file)) as source:
        chats, messages = copy_database(source, target)
    show(
        f"Copied to {target.name} and verified. Chats: {chats:,}; messages: {messages:,}.\n"
        f"Give --database or HITHERTO_DATABASE from now on. {file} is left in place."
    )
