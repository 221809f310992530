"""The headings under which `hitherto --help` lists the commands."""

from enum import StrEnum

import typer


class Panel(StrEnum):
    COMMANDS = "Commands"
    STEERING = "Steering memory"
    CHANGING = "Changing a chat"
    CHATS = "Chats"
    BRANCHES = "Branches"
    CHARACTERS = "Characters"
    SETTINGS = "Settings"
    SERVING = "Serving"


def add_group(app: typer.Typer, name: str, panel: Panel, help: str) -> typer.Typer:
    """For commands that start with one word, as in `hitherto queue pause`."""
    group = typer.Typer(help=help)
    app.add_typer(group, name=name, no_args_is_help=True, rich_help_panel=panel)
    return group
