"""An import at the terminal: its progress and its report."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hitherto
from hitherto.cli.building import status_line
from hitherto.cli.output import say, show, show_json
from hitherto.errors import FileError
from hitherto.text.counting import counted

_MOST_LEFT_OUT = 12


@contextmanager
def progress_line() -> Iterator[Callable[["hitherto.ImportProgress"], None]]:
    with status_line() as tell:
        yield lambda at: tell(f"Read {at.done:,} of {counted(at.total, 'file')}: {counted(at.chats, 'chat')}")


def show_report(report: "hitherto.ImportReport", *, as_json: bool, dry_run: bool) -> None:
    from hitherto.importing.report import is_empty

    summary = report.summary()
    if as_json:
        show_json(summary)
    else:
        for line in _lines(summary):
            show(line)
    _show_problems(report)
    left_out = [] if as_json and not is_empty(report) else [s for s in report.skipped if not s.failed]
    for skipped in left_out[:_MOST_LEFT_OUT]:
        say(f"left out: {skipped}")
    if len(left_out) > _MOST_LEFT_OUT:
        say(f"left out: {len(left_out) - _MOST_LEFT_OUT:,} more, which --json lists.")
    if dry_run:
        say("This was a dry run: nothing was changed.")


def has_failed(report: "hitherto.ImportReport", paths: Sequence[Path]) -> bool:
    """One bad file among a folder's, or one conversation of an export, is no failure of the command."""
    from hitherto.importing.report import is_empty
    from hitherto.importing.sources import label_of

    return is_empty(report) or not {*map(label_of, paths)}.isdisjoint(
        s.name for s in report.skipped if s.failed
    )


def only_chat(library: "hitherto.Library", file: Path) -> "hitherto.Chat":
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
        kind = (
            "a character card"
            if report.characters
            else "a lorebook"
            if report.lorebooks
            else "a file of settings"
        )
        raise FileError(f"{file} is {kind}, not a chat. `hitherto import` takes it.")
    _show_problems(report)
    if len(report.chats) > 1:
        say(f"{file} holds branches too. This is the story of the chat that they come from.")
    return report.chats[0].family()[0].chat


def _size(tree: Sequence["hitherto.Relative"]) -> int:
    relatives = list(tree)
    for relative in relatives:
        relatives += relative.children
    return len(relatives)


def _show_problems(report: "hitherto.ImportReport") -> None:
    for warning in report.warnings:
        say(f"warning: {warning}")
    for skipped in report.skipped:
        if skipped.failed:
            say(f"hitherto: {skipped}")


def _lines(summary: dict[str, Any]) -> Iterator[str]:
    for chat in summary["chats"]:
        what = counted(chat["messages"], "message")
        if update := chat.get("update"):
            what += "; {added} added, {changed} changed, {deleted} deleted".format(**update)
            what += "; a new branch, since the chat was changed here too" if update["branched"] else ""
        yield f"{chat['id'] or 'new chat'}  {chat['title']} ({what})"
    for book in summary["lorebooks"]:
        yield f"lorebook  {book['name']} ({book['entries']:,} {'entry' if book['entries'] == 1 else 'entries'})"
    for kind in ("character", "group", "persona", "profile"):
        yield from (f"{kind}  {item['name']}" for item in summary[f"{kind}s"])
