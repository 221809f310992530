"""Commands for a chat's queue of model calls."""

from typing import Annotated

import typer

from hitherto.cli.arguments import ChatName
from hitherto.cli.building import HOLDS
from hitherto.cli.home import open_chat
from hitherto.cli.output import Json, Panel, add_group, show, show_json, show_table
from hitherto.notices import describe_others, describe_spending

app = typer.Typer()
group = add_group(app, "queue", Panel.CHANGING, "See and steer the model calls that a chat still needs.")

_MOST_LISTED = 20
_JOB = typer.Argument(help="A job's id, from `hitherto queue status`.")


@group.command()
def status(name: ChatName, as_json: Json = False) -> None:
    """List the jobs, with what has been spent and what is to come."""
    with open_chat(name) as chat:
        queue = chat.queue.status()
    if as_json:
        show_json(queue)
        return
    if queue.jobs:
        jobs = [job for at, job in enumerate(queue.jobs) if at < _MOST_LISTED or job.error]
        rows = [(j.id, j.priority, j.state, f"{j.attempts}/{j.max_attempts}", j.error or "") for j in jobs]
        show_table(("job", "priority", "state", "attempts", "error"), rows)
        if more := len(queue.jobs) - len(jobs):
            show(f"And {more:,} more, which --json lists.")
        show(f"\nTo come: about {describe_spending(queue.expected)}.")
    show(f"Spent: {describe_spending(queue.spent)}.")
    if queue.spent_on_replies.calls:
        show(f"Spent on replies: {describe_spending(queue.spent_on_replies)}.")
    for notice in filter(None, (queue.notice, queue.search_notice)):
        show(notice)
    if queue.hold or not queue.jobs:
        show(HOLDS[queue.hold] if queue.hold else "Nothing is left to do.")
    if queue.other_chats:
        show(f"{describe_others(queue)} `hitherto queue resume CHAT --all` goes ahead with all.")


@group.command()
def pause(name: ChatName) -> None:
    """Start no more calls."""
    with open_chat(name) as chat:
        chat.queue.pause()


@group.command()
def resume(
    name: ChatName,
    all_chats: Annotated[
        bool, typer.Option("--all", help="Also approve every other chat that waits for it.")
    ] = False,
) -> None:
    """Go on after a pause, past the spending cap, or with a large backlog."""
    with open_chat(name) as chat:
        chat.queue.resume(all_chats=all_chats)


@group.command()
def cancel(name: ChatName, job: Annotated[str, _JOB]) -> None:
    """Leave one recap to the built-in writer."""
    with open_chat(name) as chat:
        chat.queue.cancel(job)


@group.command()
def retry(name: ChatName, job: Annotated[str | None, _JOB] = None) -> None:
    """Start a failed or cancelled job afresh; by default, all of them."""
    with open_chat(name) as chat:
        chat.queue.retry(job)


@group.command()
def clear(name: ChatName) -> None:
    """Cancel every job."""
    with open_chat(name) as chat:
        chat.queue.clear()
