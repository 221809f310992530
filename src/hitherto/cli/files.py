"""Commands that read and write files."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import hitherto
from hitherto.cli.building import INTERRUPTED, Yes, build_with_progress, failure
from hitherto.cli.home import ChatName, has_library, library_file, open_chat, open_library
from hitherto.cli.importing import has_failed, only_chat, progress_line, show_report
from hitherto.cli.output import Json, say, show, to_json
from hitherto.commands.wording import describe_spending
from hitherto.errors import FileError
from hitherto.settings.budgets import RECAP_BUDGET

app = typer.Typer()

Force = Annotated[bool, typer.Option("--force", help="Replace the output file if it exists.")]


class Format(StrEnum):
    SILLYTAVERN = "sillytavern"
    MARKDOWN = "markdown"
    HTML = "html"
    JSON = "json"


_FORMAT_OF_SUFFIX = {".md": Format.MARKDOWN, ".html": Format.HTML, ".htm": Format.HTML, ".json": Format.JSON}


@app.command()
def recap(
    file: Annotated[Path, typer.Argument(help="A file that holds one chat, in any known format.")],
    budget: Annotated[int, typer.Option(min=1, help="The recap's size in tokens.")] = RECAP_BUDGET,
    as_json: Json = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write a file: .html for a page, .json, or Markdown."),
    ] = None,
    force: Force = False,
    yes: Yes = False,
) -> None:
    """Tell a chat file's story so far. Nothing is stored."""
    if output is not None:
        check_output(output, source=file, force=force)
    with hitherto.open(None) as library:
        _take_stored_settings(library)
        chat = only_chat(library, file)
        chat.toggle_memory(True)
        try:
            report = build_with_progress(chat, yes=yes)
        except KeyboardInterrupt:
            if chat.queue.status().spent.calls:
                say("Stopped. The built-in writer stands in for the recaps that were not written.")
                _deliver(chat.story(budget), output, as_json=as_json)
            raise typer.Exit(INTERRUPTED) from None
        error = failure(report)
        if report.written or not error:
            _deliver(chat.story(budget), output, as_json=as_json)
        if error:
            raise error
        if report.spent.calls:
            say(f"Spent {describe_spending(report.spent)}.")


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
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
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

    chosen = format or _FORMAT_OF_SUFFIX.get(output.suffix.lower(), Format.SILLYTAVERN)
    if not (family and chosen == Format.SILLYTAVERN):
        check_output(output, source=library_file(), force=force)
    with open_chat(name) as chat:
        written = write_chat(chat, output, chosen.value, overwrite=force, family=family)
    for path in written:
        say(f"Wrote {path}.")


def check_output(output: Path, *, source: Path, force: bool) -> None:
    """Before any work is paid for."""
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


def _take_stored_settings(library: "hitherto.Library") -> None:
    if has_library():
        with open_library() as stored:
            library.connections.copy_from(stored.connections)
            library.configure(**stored.settings.model_dump(exclude_unset=True))


def _deliver(story: "hitherto.Story", output: Path | None, *, as_json: bool) -> None:
    from hitherto.formats.recap_output import recap_json, recap_markdown
    from hitherto.formats.writing import render, write_file

    format = Format.JSON if as_json else output and _FORMAT_OF_SUFFIX.get(output.suffix.lower())
    if format == Format.JSON:
        text = to_json(recap_json(story))
    else:
        text = render(story, "html") if format == Format.HTML else recap_markdown(story)
    if output is None:
        show(text.rstrip("\n"))
    else:
        write_file(output, text, overwrite=True)
        say(f"Wrote {output}.")
    if not story.running_recap.text and any(scene.lines for scene in story.scenes):
        say("warning: not one line of the recap fits the budget. Give a larger --budget.")
