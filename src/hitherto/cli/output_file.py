"""The file that a command writes."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from hitherto.cli.home import library_file
from hitherto.errors import FileError

Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the output file if it exists.")]


class Format(StrEnum):
    SILLYTAVERN = "sillytavern"
    MARKDOWN = "markdown"
    HTML = "html"
    JSON = "json"


_FORMAT_OF_SUFFIX = {".md": Format.MARKDOWN, ".html": Format.HTML, ".htm": Format.HTML, ".json": Format.JSON}


def format_of(path: Path) -> Format | None:
    return _FORMAT_OF_SUFFIX.get(path.suffix.lower())


def check_output(output: Path, *, force: bool, source: Path | None = None) -> None:
    """Before any work is paid for. The source is the library, unless another is named."""
    source = source or library_file()
    try:
        if output.is_dir():
            raise FileError(f"{output} is a folder. Name a file in it.")
        if not output.parent.is_dir():
            raise FileError(f"Cannot write {output}: there is no folder {output.parent}.")
        if output.exists() and source.exists() and output.samefile(source):
            raise FileError(f"{output} is the source, which is never written. Name another file.")
        if output.exists() and not force:
            raise FileError(f"{output} exists. Pass --force to replace it.")
    except OSError as error:
        raise FileError(f"Cannot write {output}: {error.strerror}.") from error
