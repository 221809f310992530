"""Commands for recall."""

from typing import Annotated

import typer

from hitherto.cli.arguments import ChatName
from hitherto.cli.home import open_chat
from hitherto.cli.output import Json, say, show, show_json
from hitherto.text.clean import one_line

app = typer.Typer()


@app.command()
def recall(
    name: ChatName,
    query: Annotated[str, typer.Argument(help="Some words, or a question.")],
    limit: Annotated[int, typer.Option(min=1, help="The most messages to list.")] = 20,
    as_json: Json = False,
) -> None:
    """Find a chat's messages by their words and their meaning, best first."""
    with open_chat(name) as chat:
        hits = chat.recall(query, limit)
    if as_json:
        return show_json({"hits": hits})
    for hit in hits:
        when = f", {hit.sent_at:%Y-%m-%d}" if hit.sent_at else ""
        show(one_line(f"[{hit.message_id}] {hit.speaker}{when}: {hit.text}"))
    if not hits:
        say("No message bears on that.")
    return None
