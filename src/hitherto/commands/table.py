"""Every command, under its heading. Help, completion and docs/commands.md are made from this."""

from difflib import get_close_matches

from hitherto.commands.command import Call, Command, CommandResult, Text
from hitherto.commands.memory import MEMORY, SETTINGS
from hitherto.commands.queue import QUEUE
from hitherto.commands.reports import REPORTS
from hitherto.commands.story import STORY
from hitherto.errors import NotFoundError

INDEX_HELP = "An index counts messages from 0, or back from -1. Without one, the last message is meant."


def command_named(name: str) -> Command:
    if command := BY_NAME.get(name.casefold()):
        return command
    typed = name.casefold()[:80]
    # A slip in the first word alone, as in /togle, is far from any whole name.
    starts = {known[: len(typed) + 1]: known for known in reversed(BY_NAME)}
    close = get_close_matches(typed, BY_NAME, cutoff=0.8) or [
        starts[start] for start in get_close_matches(typed, starts, cutoff=0.7)
    ]
    hint = f"Did you mean /{close[0]}?" if close else "/help lists them."
    raise NotFoundError(f"There is no command {'/' + name!r:.60}. {hint}")


def _help(call: Call) -> CommandResult:
    if call.text:
        command = command_named(call.text.removeprefix("/"))
        return CommandResult("\n".join([_explained(command), *[INDEX_HELP] * command.takes_index]))
    groups = ("\n".join([heading, *map(_explained, group)]) for heading, group in GROUPS.items())
    return CommandResult("\n\n".join([*groups, INDEX_HELP]))


def _explained(command: Command) -> str:
    return f"{command.usage}\n    {command.description.replace('`', '')}"


_HELP = Command(
    "help", "Explains one command, or all.", _help, Text("command", choices=lambda _: sorted(BY_NAME))
)
GROUPS: dict[str, tuple[Command, ...]] = {
    "Memory": MEMORY,
    "Scenes, branches and pins": STORY,
    "The queue": QUEUE,
    "Reports": REPORTS,
    "Settings and help": (*SETTINGS, _HELP),
}
BY_NAME: dict[str, Command] = {
    name: command for group in GROUPS.values() for command in group for name in command.names
}
