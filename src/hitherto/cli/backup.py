"""Backing the library up, and restoring it."""

import os
from pathlib import Path
from typing import Annotated

import typer

from hitherto.cli.files import check_output
from hitherto.cli.home import library_file, open_library
from hitherto.cli.output import say
from hitherto.errors import FileError, InvalidValueError

app = typer.Typer()


@app.command()
def backup(
    out: Annotated[Path, typer.Argument(help="The file to write.")],
    force: Annotated[bool, typer.Option("--force", help="Replace OUT if it exists.")] = False,
) -> None:
    """Write the whole library to one file, without its API keys. It may be in use meanwhile."""
    check_output(out, source=library_file(), force=force)
    if _uses_a_file() and not library_file().exists():
        raise FileError(f"There is no library to back up at {library_file()}.")
    with open_library() as library:
        library.backup(out, overwrite=force)
    say(f"Wrote {out}. It holds no API keys.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file from `hitherto backup`.")],
    force: Annotated[
        bool, typer.Option("--force", help="Replace what the library holds, keeping a copy.")
    ] = False,
) -> None:
    """Make the library what it was in a backup."""
    from hitherto.archive.library import set_aside_if_damaged

    damaged = set_aside_if_damaged(library_file(), backup=file) if force and _uses_a_file() else None
    with open_library() as library:
        try:
            kept = library.restore(file, replace=force) or damaged
        except InvalidValueError:
            raise InvalidValueError(
                "The library is not empty. Pass --force to replace it; a copy of it is kept."
            ) from None
    say(f"Restored {file}." + (f" What it replaced is in {kept}." if kept else ""))
    say("Stored API keys are as they were. Give a connection its key again if it was not stored here.")


def _uses_a_file() -> bool:
    return not os.environ.get("HITHERTO_DATABASE")
