"""An import at the terminal: its progress and its report."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hitherto
from hitherto.cli.building import status_line
from hitherto.cli.output import say, show, show_json
from hitherto.text.counting import counted

_MOST_LEFT_OUT = 12
_MANY_FAILURES = 5
"""So many bury what came in, and so a total follows them."""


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
    show_problems(report)
    left_out = [] if as_json and not is_empty(report) else [s for s in report.skipped if not s.failed]
    for skipped in left_out[:_MOST_LEFT_OUT]:
        say(f"left out: {skipped}")
    if len(left_out) > _MOST_LEFT_OUT:
        say(f"left out: {len(left_out) - _MOST_LEFT_OUT:,} more, which --json lists.")
    if (failures := sum(skipped.failed for skipped in report.skipped)) >= _MANY_FAILURES:
        say(
            f"Read {counted(len(summary['chats']), 'chat')}. {failures:,} files or conversations were not read."
        )
    if dry_run:
        say("This was a dry run: nothing was changed.")


def has_failed(report: "hitherto.ImportReport", paths: Sequence[Path]) -> bool:
    """One bad file among a folder's, or one conversation of an export, is no failure of the command."""
    from hitherto.importing.report import is_empty
    from hitherto.importing.sources import label_of

    return is_empty(report) or not {*map(label_of, paths)}.isdisjoint(
        s.name for s in report.skipped if s.failed
    )


def show_problems(report: "hitherto.ImportReport") -> None:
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
        yield f"lorebook  {book['name']} ({counted(book['entries'], 'entry', 'entries')})"
    for kind in ("character", "group", "persona", "profile"):
        yield from (f"{kind}  {item['name']}" for item in summary[f"{kind}s"])
