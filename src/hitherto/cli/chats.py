"""Commands for whole chats and their families."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING, Annotated

import typer

import hitherto
from hitherto.cli.arguments import ChatName, Unasked, confirm_deletion
from hitherto.cli.home import find_chat, library_location, loading, open_chat, open_library
from hitherto.cli.messages import message_json, show_message
from hitherto.cli.output import Json, Panel, say, show, show_json, show_table
from hitherto.text.counting import counted

if TYPE_CHECKING:
    from hitherto.listing import Listed

app = typer.Typer()

At = Annotated[
    int | None, typer.Option(metavar="MESSAGE", help="The last message to keep; by default the newest.")
]
SwipeNumber = Annotated[int | None, typer.Option(min=0, help="Which of that message's swipes, from 0.")]
Title = Annotated[str | None, typer.Option(help="The new chat's title.")]


@app.command("chats", rich_help_panel=Panel.CHATS)
def list_chats(as_json: Json = False) -> None:
    """List the chats."""
    with loading():
        from hitherto.listing import chats_in
    chats = [_chat_json(chat) for chat in chats_in(library_location())]
    if as_json:
        show_json({"chats": chats})
    elif chats:
        rows = [(c["id"], c["messages"], "on" if c["memory_enabled"] else "off", c["title"]) for c in chats]
        show_table(("id", "messages", "memory", "title"), rows)
    else:
        say("The library has no chats yet. `hitherto import FILE` adds one.")


@app.command("show", rich_help_panel=Panel.CHATS)
def show_chat(
    name: ChatName,
    last: Annotated[int | None, typer.Option(min=0, help="Only the newest few.")] = None,
    as_json: Json = False,
) -> None:
    """Print a chat's messages, each with its id in brackets and the #number that the app and recaps show."""
    with open_chat(name) as chat:
        messages = chat.messages(last=last)
        numbered = enumerate(messages, chat.index_of(messages[0].id) if messages else 0)
    if as_json:
        show_json({"messages": [message_json(message) | {"index": index} for index, message in numbered]})
    else:
        for index, message in numbered:
            show_message(message, index=index)


@app.command(rich_help_panel=Panel.CHATS)
def new(
    title: str,
    character: Annotated[str, typer.Option(help="A character's or a group's name.")] = "",
    user: Annotated[
        str | None, typer.Option(help="Your name or persona; by default the default persona.")
    ] = None,
    greet: Annotated[bool, typer.Option(help="Open with a stored character's greeting.")] = True,
    as_json: Json = False,
) -> None:
    """Start a chat."""
    with open_library() as library:
        stored = [one.name for one in (*library.characters.all(), *library.groups.all())]
        if character not in stored and (close := get_close_matches(character, stored, n=1)):
            say(f"warning: no character or group is called {character!r}. Did you mean {close[0]!r}?")
        _show_new(library.create_chat(title, character=character, user=user, greet=greet), as_json)


@app.command(rich_help_panel=Panel.CHATS)
def rename(name: ChatName, title: str) -> None:
    """Give a chat another title."""
    with open_chat(name) as chat:
        chat.rename(title)


@app.command(rich_help_panel=Panel.CHATS)
def delete(name: ChatName, yes: Unasked = False) -> None:
    """Delete a chat for good. Its branches stay whole."""
    with open_library() as library:
        chat = find_chat(library, name)
        confirm_deletion(f"{chat.title!r} and its {counted(chat.message_count, 'message')}", yes=yes)
        library.delete_chat(chat.id)


@app.command(rich_help_panel=Panel.BRANCHES)
def branch(
    name: ChatName, at: At = None, swipe: SwipeNumber = None, title: Title = None, as_json: Json = False
) -> None:
    """Start a new chat from a message, with the memory up to there."""
    with open_chat(name) as chat:
        _show_new(chat.branch(at, swipe=swipe, title=title), as_json)


@app.command(rich_help_panel=Panel.BRANCHES)
def checkpoint(
    name: ChatName, title: str, at: At = None, swipe: SwipeNumber = None, as_json: Json = False
) -> None:
    """Keep a named branch to come back to."""
    with open_chat(name) as chat:
        _show_new(chat.checkpoint(title, at, swipe=swipe), as_json)


@app.command("continue", rich_help_panel=Panel.BRANCHES)
def continue_(name: ChatName, title: Title = None, as_json: Json = False) -> None:
    """Continue in a new chat, with an empty window and all the memory."""
    with open_chat(name) as chat:
        _show_new(chat.continue_in_new_chat(title), as_json)


@app.command(rich_help_panel=Panel.BRANCHES)
def family(name: ChatName, as_json: Json = False) -> None:
    """Draw the tree of a chat's branches and checkpoints."""
    with open_chat(name) as chat:
        if as_json:
            show_json({"chats": [_relative_json(root) for root in chat.family()]})
            return
        for root in chat.family():
            show(_label(root, chat))
            _draw(root.children, chat, "")


@app.command(rich_help_panel=Panel.BRANCHES)
def compare(
    name: ChatName,
    other: Annotated[str, typer.Argument(help="A chat of the same family.")],
    as_json: Json = False,
) -> None:
    """Show two branches from where they part."""
    with open_library() as library:
        ours, theirs = find_chat(library, name), find_chat(library, other)
        parting = ours.compare(theirs)
        sides = {"ours": (ours.title, parting.ours), "theirs": (theirs.title, parting.theirs)}
    if as_json:
        listed = {side: [message_json(m) for m in messages] for side, (_, messages) in sides.items()}
        show_json({"last_shared_id": parting.last_shared_id, **listed})
        return
    show(
        f"They agree up to message {parting.last_shared_id}."
        if parting.last_shared_id
        else "They part at once."
    )
    for title, messages in sides.values():
        show(f"\n== {title}: {counted(len(messages), 'message')} from there\n")
        for message in messages:
            show_message(message)


def _chat_json(chat: "hitherto.Chat | Listed") -> dict[str, object]:
    about = {"id": chat.id, "title": chat.title, "kind": chat.kind, "character": chat.character}
    return {**about, "messages": chat.message_count, "memory_enabled": chat.memory_enabled}


def _show_new(chat: "hitherto.Chat", as_json: bool) -> None:
    if as_json:
        show_json(_chat_json(chat))
    else:
        show(f"{chat.id}  {chat.title} ({counted(chat.message_count, 'message')})")


def _relative_json(relative: "hitherto.Relative") -> dict[str, object]:
    children = [_relative_json(child) for child in relative.children]
    return {**_chat_json(relative.chat), "cut_id": relative.cut_id, "children": children}


def _label(relative: "hitherto.Relative", current: "hitherto.Chat") -> str:
    chat = relative.chat
    origin = f"{chat.kind} at message {relative.cut_id}, " if relative.cut_id else ""
    return f"{chat.id}  {chat.title} ({origin}{counted(chat.message_count, 'message')}){' *' * (chat == current)}"


def _draw(relatives: Sequence["hitherto.Relative"], current: "hitherto.Chat", indent: str) -> None:
    for relative in relatives:
        last = relative is relatives[-1]
        show(f"{indent}{'└─ ' if last else '├─ '}{_label(relative, current)}")
        _draw(relative.children, current, indent + ("   " if last else "│  "))
