"""Commands for memory that crosses chats."""

from typing import Annotated

import typer

import hitherto
from hitherto.cli.arguments import ChatName, State, Unasked, confirm_deletion
from hitherto.cli.home import open_chat, open_library
from hitherto.cli.output import (
    Json,
    Panel,
    add_group,
    say,
    search_warnings,
    show,
    show_json,
    show_result,
    show_table,
)
from hitherto.text.clean import one_line
from hitherto.text.counting import counted

app = typer.Typer()
pool = add_group(app, "pool", Panel.STEERING, "Let memory cross chats.")

PoolName = Annotated[str, typer.Argument(metavar="POOL", help="Any name. A pool needs no setting up.")]
Stop = Annotated[bool, typer.Option("--stop", help="Undo it.")]


@pool.command("list")
def list_pools(as_json: Json = False) -> None:
    """List the pools, with how many chats share into each and draw on it."""
    with open_library() as library:
        pools = library.pools()
    if as_json:
        show_json(pools)
    elif pools:
        show_table(("pool", "sharing", "drawing"), [(one.name, one.sharing, one.drawing) for one in pools])
    else:
        say("No chat is in a pool.")


@pool.command("show")
def show_pools(name: ChatName, as_json: Json = False) -> None:
    """Say which pools a chat shares into and draws on."""
    with open_chat(name) as chat:
        _show(chat.pools, as_json)


@pool.command()
def share(name: ChatName, pool: PoolName, stop: Stop = False, as_json: Json = False) -> None:
    """Let the chats that draw on a pool have this chat's memory."""
    with open_chat(name) as chat:
        chat.share(pool, not stop)
        _show(chat.pools, as_json)


@pool.command()
def draw_on(name: ChatName, pool: PoolName, stop: Stop = False, as_json: Json = False) -> None:
    """Give this chat the memory of those that share into a pool."""
    with open_chat(name) as chat:
        chat.draw_on(pool, not stop)
        _show(chat.pools, as_json)


@pool.command()
def character(name: ChatName, state: State, as_json: Json = False) -> None:
    """Have all chats with this chat's character remember each other, or stop that."""
    with open_chat(name) as chat:
        chat.remember_other_chats(state == State.ON)
        _show(chat.pools, as_json)


@app.command(rich_help_panel=Panel.CHATS)
def search(
    query: Annotated[str, typer.Argument(help="Some words, or a question.")],
    pool: Annotated[str | None, typer.Option(help="Only in the chats that share into this pool.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="The most messages to list.")] = 20,
    as_json: Json = False,
) -> None:
    """Find messages in all chats by their words and their meaning, best first."""
    with search_warnings() as warnings, open_library() as library:
        hits, notice = library.recall(query, pool, limit), library.search_notice(pool)
        titles = {hit.chat_id: library.chat(hit.chat_id).title for hit in hits}
    if notice := next(iter(warnings), notice):
        say(notice)
    if as_json:
        show_json(hits)
        return
    for hit in hits:
        when = f", {hit.sent_at:%Y-%m-%d}" if hit.sent_at else ""
        show(
            one_line(
                f"{hit.chat_id} {titles[hit.chat_id]} [{hit.message_id}] {hit.speaker}{when}: {hit.text}"
            )
        )
    if not hits:
        say("No message bears on that.")


@app.command(rich_help_panel=Panel.CHATS)
def forget_person(
    user_id: Annotated[str, typer.Argument(help="As it was given with their messages.")],
    yes: Unasked = False,
    as_json: Json = False,
) -> None:
    """Delete a person's messages from every chat, with the replies to them and the facts about them."""
    confirm_deletion(f"the messages of {user_id!r:.80} and the replies to them, in every chat", yes=yes)
    with open_library() as library:
        gone = library.forget_person(user_id)
    told = f"Deleted {counted(gone.messages, 'message')}, and changed {counted(gone.chats, 'chat')}."
    show_result(told if gone.messages else "No message has that user id.", gone, as_json)


def _show(pools: "hitherto.ChatPools", as_json: bool) -> None:
    shares, draws = (", ".join(names) or "no pool" for names in (pools.shares, pools.draws_on))
    show_result(f"It shares into {shares}, and draws on {draws}.", pools, as_json)
