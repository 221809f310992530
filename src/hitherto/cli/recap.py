"""The command that tells a chat file's story in one step."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

import hitherto
from hitherto.cli.building import INTERRUPTED, Yes, build_with_progress, failure
from hitherto.cli.home import has_library, open_library
from hitherto.cli.importing import show_problems
from hitherto.cli.output import Json, say, show, to_json
from hitherto.cli.output_file import Force, Format, check_output, format_of
from hitherto.commands.wording import describe_spending
from hitherto.errors import FileError
from hitherto.settings.budgets import RECAP_BUDGET

app = typer.Typer()


@app.command()
def recap(
    file: Annotated[Path, typer.Argument(help="A file that holds one chat, in any known format.")],
    budget: Annotated[
        int, typer.Option(min=1, help="The size of the story so far, in tokens. Lore and scenes come on top.")
    ] = RECAP_BUDGET,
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
        chat = _only_chat(library, file)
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


def _only_chat(library: "hitherto.Library", file: Path) -> "hitherto.Chat":
    """Imports the file into an empty library. Of a chat with branches, it gives the first."""
    from hitherto.importing.report import check_not_empty

    def refuse_several(_progress: "hitherto.ImportProgress") -> None:
        chats = library.chats()
        if chats and (len(tree := chats[0].family()) > 1 or len(chats) > _size(tree)):
            raise FileError(
                f"{file} {'is a folder of' if file.is_dir() else 'holds'} several chats. Bring them in with "
                "`hitherto import`; then `hitherto export CHAT -o story.md` tells the story of one."
            )

    report = library.import_files([file], progress=refuse_several)  # A large export stops at its second chat.
    check_not_empty(report)
    if not report.chats:
        kinds = {"a character card": report.characters, "a lorebook": report.lorebooks}
        kind = next((kind for kind, found in kinds.items() if found), "a file of settings")
        raise FileError(f"{file} is {kind}, not a chat. `hitherto import` takes it.")
    show_problems(report)
    if len(report.chats) > 1:
        say(f"{file} holds branches too. This is the story of the chat that they come from.")
    return report.chats[0].family()[0].chat


def _size(tree: Sequence["hitherto.Relative"]) -> int:
    relatives = list(tree)
    for relative in relatives:
        relatives += relative.children
    return len(relatives)


def _take_stored_settings(library: "hitherto.Library") -> None:
    if has_library():
        with open_library() as stored:
            library.connections.copy_from(stored.connections)
            library.configure(**stored.settings.model_dump(exclude_unset=True))


def _deliver(story: "hitherto.Story", output: Path | None, *, as_json: bool) -> None:
    from hitherto.formats.markdown import recap_markdown
    from hitherto.formats.recap_json import recap_json
    from hitherto.formats.writing import render, write_file

    format = Format.JSON if as_json else output and format_of(output)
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
