"""Commands for the memory switch."""

import json
from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Any

import typer

from hitherto.cli.home import ChatName, find_chat, open_library
from hitherto.cli.output import say, show, show_table
from hitherto.commands.wording import RESET_NOTICE, describe_switch
from hitherto.errors import InvalidValueError
from hitherto.text.clean import clean_json

app = typer.Typer()

_PANEL = "Settings"


class State(StrEnum):
    ON = "on"
    OFF = "off"


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    values = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InvalidValueError(f"Write NAME=VALUE; got {assignment!r:.60}.")
        try:
            values[name] = clean_json(json.loads(value))  # NaN and the like are no JSON, and stay text.
        except (ValueError, RecursionError):
            values[name] = value
    return values


@app.command(rich_help_panel=_PANEL)
def memory(name: ChatName, state: Annotated[State | None, typer.Argument()] = None) -> None:
    """Say whether memory is on for a chat, or switch it."""
    with open_library() as library:
        chat = find_chat(library, name)
        enabled = chat.memory_enabled if state is None else chat.toggle_memory(state == State.ON)
        show(describe_switch(library, enabled, switched=state is not None))


@app.command(rich_help_panel=_PANEL)
def switch(
    default: Annotated[State | None, typer.Option(help="Memory for chats that were never switched.")] = None,
    global_mode: Annotated[State | None, typer.Option(help="One state for every chat.")] = None,
    global_state: Annotated[State | None, typer.Option(help="That state.")] = None,
) -> None:
    """Show or set the memory switch of the whole library."""
    with open_library() as library:
        now = library.set_memory_switch(
            default_enabled=_is_on(default),
            global_mode=_is_on(global_mode),
            global_enabled=_is_on(global_state),
        )
    states = (now.default_enabled, now.global_mode, now.global_enabled)
    show_table(("default", "global mode", "global state"), [["on" if state else "off" for state in states]])


@app.command(rich_help_panel=_PANEL)
def hard_reset() -> None:
    """Put the settings and every memory switch back to their defaults. Chats and their memory stay."""
    with open_library() as library:
        library.hard_reset()
    say(RESET_NOTICE)


def _is_on(state: State | None) -> bool | None:
    return None if state is None else state == State.ON
