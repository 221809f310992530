"""Builds a chat for someone at a terminal: the cost first, then progress."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

import hitherto
from hitherto.cli.output import confirmed, counted, say
from hitherto.errors import HithertoError

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Go ahead with a large amount of paid work.")]

INTERRUPTED = 130
HOLDS = {
    "memory off": "Memory is off for this chat. `hitherto memory CHAT on` switches it on.",
    "no model": "No model is set, so the built-in writer does everything. See `hitherto connection`.",
    "paused": "The queue is paused. `hitherto queue resume CHAT` goes on.",
    "spending cap": "The spending cap is reached. `hitherto queue resume CHAT` allows as much again.",
    "needs approval": "This much paid work waits for your go-ahead: `hitherto build CHAT`.",
    "refused": "The model's server refused the last call.",
    "rate limit": "The model's server has asked for a pause. Try again later.",
}
_SECONDS_BETWEEN_LINES = 2.0


def describe_spending(spending: "hitherto.Spending") -> str:
    calls = counted(spending.calls, "model call")
    return f"{calls}, {spending.input_tokens:,} tokens in and {spending.output_tokens:,} out"


def build_with_progress(chat: "hitherto.Chat", *, yes: bool) -> "hitherto.BuildReport":
    with _progress() as progress:
        status = chat.queue.status(progress=progress)
    if status.notice and status.expected.calls:
        say(status.notice)
    if status.expected.calls and status.hold in (None, "needs approval", "refused"):
        say(f"{chat.title}: expect about {describe_spending(status.expected)}.")
    agreed = yes or status.hold != "needs approval"
    if not (agreed or confirmed("Go ahead?")):
        raise HithertoError("That much paid work needs your go-ahead. Pass --yes to give it.")
    with _progress() as progress:
        return chat.build(progress=progress)


def failure(report: "hitherto.BuildReport") -> HithertoError | None:
    if not report.errors:
        return None
    left = f" ({counted(report.left, 'recap')} left to the built-in writer)" if report.left else ""
    return HithertoError(report.errors[0] + left)


@contextmanager
def _progress() -> Iterator[Callable[["hitherto.Progress"], None]]:
    """Rewrites one line on a terminal. Into a file it writes a line now and then, and none for short work."""
    live = sys.stderr.isatty()
    shown_at, width = time.monotonic(), 0

    def report(progress: "hitherto.Progress") -> None:
        nonlocal shown_at, width
        reading = progress.stage == "reading"
        text = (
            f"Finding scenes: {progress.done}%"
            if reading
            else f"Writing recap {progress.done + 1} of {progress.total}"
        )
        if live:
            width = max(width, len(text))
            print(f"\r{text:{width}}", end="", file=sys.stderr, flush=True)
        elif time.monotonic() - shown_at >= _SECONDS_BETWEEN_LINES:
            shown_at = time.monotonic()
            say(text)

    try:
        yield report
    finally:
        if width:
            print(f"\r{'':{width}}\r", end="", file=sys.stderr, flush=True)
