"""Commands that build, read, search and steer a chat's memory, and the slash commands."""

from functools import partial
from typing import Annotated

import typer

import hitherto
from hitherto.cli.arguments import ChatName, MessageId, confirmed
from hitherto.cli.building import HOLDS, INTERRUPTED, Yes, agreed_to_all, build_with_progress, failure
from hitherto.cli.home import find_chat, open_chat, open_library
from hitherto.cli.messages import message_json, show_message
from hitherto.cli.output import Json, Panel, say, search_warnings, show, show_json, show_result
from hitherto.errors import HithertoError
from hitherto.notices import describe_spending
from hitherto.settings.budgets import CONTEXT_BUDGET
from hitherto.text.clean import one_line
from hitherto.text.counting import counted

app = typer.Typer()

Words = Annotated[str, typer.Argument(help="Some words of a line of a recap, or of a fact.")]


@app.command()
def build(
    name: Annotated[str | None, typer.Argument(metavar="[CHAT]", help="By default, every chat.")] = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Do the pending work now. Ctrl-C loses nothing that is finished."""
    reports, without_a_model = {}, 0
    with open_library() as library:
        chats = library.chats() if name is None else [find_chat(library, name)]
        yes = agreed_to_all(chats, yes=yes)
        for chat in chats:
            try:
                report = reports[chat.id] = build_with_progress(chat, yes=yes)
            except KeyboardInterrupt:
                say("Stopped. What was finished is kept; build again to go on.")
                raise typer.Exit(INTERRUPTED) from None
            if len(chats) > 1 and report.hold == "no model" and not report.errors:
                without_a_model += 1
            elif not as_json and (report.written or not report.errors):
                show(f"{chat.title}: {counted(len(chat.scenes()), 'scene')}. {_outcome(report)}")
            if report.errors and not report.spent.calls:
                break  # The server did not answer, and would not for the next chat either.
    if as_json:
        show_json({"chats": [{"id": chat_id, "report": report} for chat_id, report in reports.items()]})
    elif not reports:
        say("The library has no chats yet. `hitherto import FILE` adds one.")
    elif without_a_model:
        show(f"{counted(without_a_model, 'chat')} up to date. {HOLDS['no model']}")
    for error in filter(None, map(failure, reports.values())):
        raise error


@app.command()
def context(
    name: ChatName,
    query: Annotated[str | None, typer.Option(help="What the turn is about.")] = None,
    budget: Annotated[int, typer.Option(min=0, help="In tokens.")] = CONTEXT_BUDGET,
    speaker: Annotated[str | None, typer.Option(metavar="NAME", help="Only what this one may know.")] = None,
    as_json: Json = False,
) -> None:
    """Print the memory that a model would be given."""
    with open_chat(name) as chat:
        memory = chat.context(query, budget, speaker=speaker)
        if not chat.memory_enabled:
            say(HOLDS["memory off"])
    if as_json:
        return show_json(memory)
    for sentence in memory.left_out:
        say(f"left out: {sentence}")
    if memory.text:
        show(memory.text)
    return None


@app.command(rich_help_panel=Panel.STEERING)
def sources(name: ChatName, words: Words, as_json: Json = False) -> None:
    """Take a line of a recap, or a fact, back to its messages."""
    with open_chat(name) as chat:
        line = chat.find_line(words)
        messages = chat.sources(line)
    if as_json:
        return show_json({"line": line, "messages": [message_json(message) for message in messages]})
    show(f"{line.text}\n" + ("" if messages else "It is a note, and cites no message."))
    for message in messages:
        show_message(message)
    return None


@app.command(rich_help_panel=Panel.STEERING)
def pin(
    name: ChatName,
    what: Annotated[str | None, typer.Argument(help="A message's id, or some words of a line.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Unpin it.")] = False,
    as_json: Json = False,
) -> None:
    """Make a message or a line always reach the model, and list the pins."""
    with open_chat(name) as chat:
        if what is not None and what.isdecimal():
            (chat.unpin if undo else chat.pin)(int(what))
        elif what is not None:
            (chat.unpin if undo else chat.pin)(chat.find_line(what, pinned=undo))
        pins = chat.pins()
    lines = [pin for pin in pins if isinstance(pin, hitherto.Line)]
    messages = [pin for pin in pins if isinstance(pin, hitherto.Message)]
    told = [f"line: {line.text}" for line in lines] + [f"message {one.id}: {one.text}" for one in messages]
    show_result("\n".join(told), {"lines": lines, "messages": list(map(message_json, messages))}, as_json)


@app.command(rich_help_panel=Panel.STEERING)
def remember(
    name: ChatName, text: Annotated[str, typer.Argument(help="One statement.")], as_json: Json = False
) -> None:
    """Add a fact of your own, which the model gets whenever it bears on the turn."""
    with open_chat(name) as chat:
        fact = chat.remember(text)
    show_result(f"Remembered under {fact.about}: {fact.text}", fact, as_json)


@app.command(rich_help_panel=Panel.STEERING)
def strike(
    name: ChatName,
    words: Words,
    instead: Annotated[str | None, typer.Option(help="What is true in its place.")] = None,
    as_json: Json = False,
) -> None:
    """Take a statement out of memory, in every view and in any wording. The messages stay."""
    with open_chat(name) as chat:
        line = chat.strike(words, instead)
    show_result(f"Struck from memory: {line.text}", line, as_json)


@app.command(rich_help_panel=Panel.STEERING)
def rebuild(name: ChatName, message: MessageId) -> None:
    """Have the model write every scene again, from a message on, at the next build."""
    with open_chat(name) as chat:
        chat.rebuild_from(message)
        say(f"The next build will take about {describe_spending(chat.queue.status().expected)}.")


def _outcome(report: "hitherto.BuildReport") -> str:
    wrote = f"Wrote {counted(report.written, 'recap')} with {describe_spending(report.spent)}."
    if report.hold:
        return f"{wrote} {HOLDS[report.hold]}" if report.written else HOLDS[report.hold]
    return (
        wrote if report.written else f"{counted(report.left, 'job')} left." if report.left else "Up to date."
    )


# An index such as -1 is no option.
@app.command(rich_help_panel=Panel.STEERING, context_settings={"ignore_unknown_options": True})
def command(
    name: ChatName,
    line: Annotated[list[str], typer.Argument(help='Such as "/toggle_memory false". The slash is optional.')],
    as_json: Json = False,
    yes: Annotated[bool, typer.Option("--yes", help="Say yes to a command that asks first.")] = False,
) -> None:
    """Run a slash command in a chat. /help lists them."""
    with open_library() as library:
        run = partial(hitherto.Commands(library).run, find_chat(library, name), " ".join(line))
        result = run(confirmed=yes)
        if result.question:
            if not confirmed(result.question):
                raise HithertoError("Nothing was changed. Pass --yes to go ahead without being asked.")
            result = run(confirmed=True)
    if as_json:
        show_json({"value": result.value, "notice": result.notice, "chat": result.chat and result.chat.id})
        return
    if result.value:
        show(result.value)
    if result.notice:
        say(result.notice)


_MOST_FACTS = 8


@app.command()
def recall(
    name: ChatName,
    query: Annotated[str, typer.Argument(help="Some words, or a question.")],
    limit: Annotated[int, typer.Option(min=1, help="The most messages to list.")] = 20,
    as_json: Json = False,
) -> None:
    """Find a chat's facts and messages by their words and their meaning, best first."""
    with search_warnings() as warnings, open_chat(name) as chat:
        hits, notice = chat.recall(query, limit), chat.search_notice
        facts = chat.facts(query, min(limit, _MOST_FACTS))
    notice = next(iter(warnings), notice)
    if as_json:
        return show_json({"facts": facts, "hits": hits, "notice": notice})
    if notice:
        say(notice)
    for fact in facts:
        show(one_line(f"Fact on {fact.about}: {fact.text} {sorted(fact.message_ids) or ''}"))
    for hit in hits:
        when = f", {hit.sent_at:%Y-%m-%d}" if hit.sent_at else ""
        show(one_line(f"[{hit.message_id}] {hit.speaker}{when}: {hit.text}"))
    if not (facts or hits):
        say("No fact or message bears on that.")
    return None
