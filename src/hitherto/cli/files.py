"""Commands that import and export chats."""

from pathlib import Path
from typing import Annotated

import typer

import hitherto
from hitherto.cli.arguments import ChatName
from hitherto.cli.home import has_library, open_chat, open_library
from hitherto.cli.importing import has_failed, progress_line, show_report
from hitherto.cli.output import Json, say
from hitherto.cli.output_file import Force, Format, Output, check_output, format_of

app = typer.Typer()


@app.command("import")
def import_(
    paths: Annotated[list[Path], typer.Argument(help="Files, folders and zips.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Tell what would come in; change nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Add chats, cards, lorebooks, a SillyTavern folder or an app's export. Importing again doubles nothing."""
    untouched = dry_run and not has_library()
    with hitherto.open(None) if untouched else open_library() as library, progress_line() as tell:
        report = library.import_files(paths, dry_run=dry_run, progress=tell)
    show_report(report, as_json=as_json, dry_run=dry_run)
    raise typer.Exit(int(has_failed(report, paths)))


@app.command()
def export(
    name: ChatName,
    output: Output,
    format: Annotated[
        Format | None, typer.Option(help="By default, what the file's extension suggests.")
    ] = None,
    family: Annotated[
        bool,
        typer.Option(
            "--family", help="With its branches: one JSON file, or for SillyTavern into the folder OUT."
        ),
    ] = False,
    force: Force = False,
) -> None:
    """Write a chat with its memory."""
    from hitherto.chat.exporting import write_chat

    chosen = format or format_of(output) or Format.SILLYTAVERN
    if not (family and chosen == Format.SILLYTAVERN):
        check_output(output, force=force)
    with open_chat(name) as chat:
        written = write_chat(chat, output, chosen.value, overwrite=force, family=family)
    for path in written:
        say(f"Wrote {path}.")
