"""Commands that read and write files."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import hitherto
from hitherto.cli.building import INTERRUPTED, Yes, build_with_progress, failure
from hitherto.cli.home import ChatName, library_file, open_chat, open_library
from hitherto.cli.output import Json, say, show, show_json, to_json
from hitherto.commands.wording import counted, describe_spending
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
    file: Annotated[Path, typer.Argument(help="A SillyTavern chat, a transcript or a list of messages.")],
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
        imported = library.import_file(file)
        if not imported.chats:
            raise FileError(f"{file} is a lorebook, not a chat. `hitherto import` takes it.")
        for warning in imported.warnings:
            say(f"warning: {warning}")
        chat = imported.chats[0]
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
    paths: Annotated[list[Path], typer.Argument(help="Chats and lorebooks.")], as_json: Json = False
) -> None:
    """Add chats and lorebooks to the library. A file that was imported before updates what it made."""
    chats, lorebooks, warnings, failed = [], [], [], False
    with open_library() as library:
        for path in paths:
            try:
                report = library.import_file(path)
            except FileError as error:
                say(f"hitherto: {error}")
                warnings.append(str(error))
                failed = True
                continue
            warnings += report.warnings
            for warning in report.warnings:
                say(f"warning: {warning}")
            chats += [
                {"id": chat.id, "title": chat.title, "messages": chat.message_count} for chat in report.chats
            ]
            lorebooks += [{"name": book.name, "entries": len(book.entries())} for book in report.lorebooks]
            if not as_json:
                _show_imported(report)
    if as_json:
        show_json({"chats": chats, "lorebooks": lorebooks, "characters": [], "warnings": warnings})
    raise typer.Exit(int(failed))


@app.command()
def export(
    name: ChatName,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
    format: Annotated[
        Format | None, typer.Option(help="By default, what the file's extension suggests.")
    ] = None,
    force: Force = False,
) -> None:
    """Write a chat with its memory."""
    check_output(output, source=library_file(), force=force)
    with open_chat(name) as chat:
        chosen = format or _FORMAT_OF_SUFFIX.get(output.suffix.lower(), Format.SILLYTAVERN)
        chat.export(output, chosen.value, overwrite=force)
    say(f"Wrote {output}.")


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
    if library_file().is_file():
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


def _show_imported(report: "hitherto.ImportReport") -> None:
    updates = {update.chat: update for update in report.updates}
    for chat in report.chats:
        what = counted(chat.message_count, "message")
        if update := updates.get(chat):
            what += f"; {update.added} added, {update.changed} changed, {update.deleted} deleted"
            what += "; a new branch, since the chat was changed here too" if update.branched else ""
        show(f"{chat.id}  {chat.title} ({what})")
    for book in report.lorebooks:
        entries = len(book.entries())
        show(f"lorebook  {book.name} ({entries:,} {'entry' if entries == 1 else 'entries'})")
