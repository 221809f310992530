"""Commands for the versions of a recap."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

import hitherto
from hitherto.cli.arguments import ChatName, Text, read_text
from hitherto.cli.home import open_chat
from hitherto.cli.output import Json, say, show, show_json, show_table
from hitherto.cli.panels import Panel, add_group
from hitherto.errors import InvalidValueError

app = typer.Typer()
group = add_group(
    app, "versions", Panel.CHANGING, "View, select, edit, regenerate or delete the versions of a recap."
)

Recap = Annotated[str, typer.Argument(help="running, scene:MESSAGE or message:MESSAGE, with a message's id.")]
Number = Annotated[int, typer.Argument(help="From `hitherto versions list`.")]


@contextmanager
def _history(name: str, recap: str) -> Iterator["hitherto.History"]:
    kind, _, message = recap.partition(":")
    with open_chat(name) as chat:
        if recap == "running":
            yield chat.running_recap()
        elif kind in ("scene", "message") and message.isdecimal():
            yield (chat.scene_recap if kind == "scene" else chat.message_recap)(int(message))
        else:
            raise InvalidValueError(f"A recap is running, scene:12 or message:12; got {recap!r:.40}.")


@group.command("list")
def list_versions(
    name: ChatName,
    recap: Recap,
    last: Annotated[int, typer.Option(min=1, help="How many of the newest.")] = 30,
    as_json: Json = False,
) -> None:
    """List the versions; * marks the one in use."""
    with _history(name, recap) as history:
        versions = history.versions(last=last)
    if as_json:
        show_json({"versions": versions})
    elif versions:
        show_table(
            ("version", "writer", "written", "state", "ends with"), [_row(version) for version in versions]
        )
    else:
        say("No version is stored. `hitherto versions show` prints what the built-in writer says.")


@group.command("show")
def show_version(
    name: ChatName, recap: Recap, number: Annotated[int | None, typer.Argument()] = None
) -> None:
    """Print a version; by default the recap in use."""
    with _history(name, recap) as history:
        show(history.text if number is None else history.version(number).text)


@group.command()
def select(name: ChatName, recap: Recap, number: Number) -> None:
    """Use this version."""
    with _history(name, recap) as history:
        history.select(number)


@group.command()
def edit(name: ChatName, recap: Recap, text: Text) -> None:
    """Add a version of your own. Lines that you leave as they are keep their sources."""
    with _history(name, recap) as history:
        history.edit(read_text(text))


@group.command()
def regenerate(name: ChatName, recap: Recap) -> None:
    """Have the model write a new version at the next build."""
    with _history(name, recap) as history:
        history.regenerate()
    say("Queued. `hitherto build` writes it.")


@group.command()
def delete(name: ChatName, recap: Recap, number: Number) -> None:
    """Delete a version. If none is left, the built-in writer stands in."""
    with _history(name, recap) as history:
        history.delete(number)


def _row(version: "hitherto.Version") -> tuple[object, ...]:
    written = f"{version.created_at.astimezone():%Y-%m-%d %H:%M}" if version.created_at else ""
    state = "messages changed" if not version.current else "older settings" if version.older_settings else ""
    ending = version.lines[-1].text[:60] if version.lines else ""
    return (
        f"{version.number}{' *' * version.selected}",
        version.model or version.writer,
        written,
        state,
        ending,
    )
