"""Commands for scenes and their breaks."""

from typing import Annotated

import typer

from hitherto.cli.arguments import ChatName, MessageId
from hitherto.cli.home import open_chat
from hitherto.cli.output import Json, show, show_json
from hitherto.cli.panels import Panel, add_group

app = typer.Typer()
group = add_group(app, "scene", Panel.CHANGING, "List scenes; draw, move, name or remove a break.")


@group.command("list")
def list_scenes(name: ChatName, as_json: Json = False) -> None:
    """Print each scene with its recap, and the messages that each line cites."""
    with open_chat(name) as chat:
        scenes = chat.scenes()
    if as_json:
        show_json({"scenes": scenes})
        return
    for scene in scenes:
        state = "" if scene.closed else ", open"
        show(f"## {scene.title or 'Untitled'} (messages {scene.first_id} to {scene.last_id}{state})")
        if scene.error:
            show(f"The model failed here: {scene.error}")
        for line in scene.lines:
            cites = ", ".join(map(str, line.message_ids)) or "your note"
            show(f"{line.text} [{cites}{'; review it, its scene has changed' * line.flagged}]")
        show("")


@group.command()
def end(name: ChatName, message: MessageId, title: str | None = None) -> None:
    """End a scene with this message."""
    with open_chat(name) as chat:
        chat.end_scene(message, title)


@group.command()
def move(
    name: ChatName, message: MessageId, to: Annotated[int, typer.Argument(help="Its new last message.")]
) -> None:
    """Move the break that follows a message."""
    with open_chat(name) as chat:
        chat.move_break(message, to)


@group.command()
def rename(name: ChatName, message: MessageId, title: str) -> None:
    """Name the scene that holds a message."""
    with open_chat(name) as chat:
        chat.rename_scene(message, title)


@group.command()
def remove(name: ChatName, message: MessageId) -> None:
    """Remove the break that follows a message."""
    with open_chat(name) as chat:
        chat.remove_break(message)
