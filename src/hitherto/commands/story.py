"""Commands for scenes, branches and pins."""

from hitherto.commands.command import Call, Command, CommandResult, Text
from hitherto.commands.lines import pin_words, pinned_lines, unpin_words
from hitherto.errors import InvalidValueError
from hitherto.memory.recaps import Line
from hitherto.text.clean import one_line


def _scene(call: Call) -> CommandResult:
    message = call.message()
    call.chat.end_scene(message.id, call.text or None)
    return CommandResult(notice=f"A scene now ends at message #{call.chat.index_of(message.id)}.")


def _branch(call: Call) -> CommandResult:
    branch = call.chat.branch(_cut(call), title=call.text or None)
    return CommandResult(branch.id, f'Made the branch "{branch.title}".', branch)


def _checkpoint(call: Call) -> CommandResult:
    checkpoint = call.chat.checkpoint(call.text, _cut(call))
    return CommandResult(checkpoint.id, f'Made the checkpoint "{checkpoint.title}".')


def _cut(call: Call) -> int | None:
    return None if call.index is None else call.message().id


def _pin(call: Call) -> CommandResult:
    if _names_a_line(call):
        return CommandResult(notice=f"Pinned: {pin_words(call.chat, call.text).text}")
    call.chat.pin((message := call.message()).id)
    caveat = " While it is forgotten, the model does not get it." if message.forgotten else ""
    return CommandResult(notice=f"Message #{call.chat.index_of(message.id)} is pinned.{caveat}")


def _unpin(call: Call) -> CommandResult:
    if _names_a_line(call):
        return CommandResult(notice=f"Unpinned: {unpin_words(call.chat, call.text).text}")
    call.chat.unpin((message := call.message()).id)
    return CommandResult(notice=f"Message #{call.chat.index_of(message.id)} is not pinned now.")


def _names_a_line(call: Call) -> bool:
    if call.text and call.index is not None:
        raise InvalidValueError(
            f"Give an index or words, not both {call.index} and {call.text!r:.60}. "
            "Put words that start with a number in quotes."
        )
    return bool(call.text)


def _pins(call: Call) -> CommandResult:
    rows = [
        pin.text if isinstance(pin, Line) else f"#{call.chat.index_of(pin.id)} {pin.speaker}: {pin.text}"
        for pin in call.chat.pins()
    ]
    return CommandResult("\n".join(map(one_line, rows)), "" if rows else "Nothing is pinned.")


STORY = (
    Command("scene", "Ends a scene with a message, and names it.", _scene, Text("title"), takes_index=True),
    Command(
        "branch",
        "Makes a new chat of this one up to a message, to go on in. Returns its id.",
        _branch,
        Text("title"),
        takes_index=True,
    ),
    Command(
        "checkpoint",
        "Makes a named branch to come back to, and stays in this chat. Returns its id.",
        _checkpoint,
        Text("name", required=True),
        takes_index=True,
    ),
    Command(
        "pin",
        "Makes a message, or the line of memory that has these words, always reach the model.",
        _pin,
        Text("words"),
        takes_index=True,
    ),
    Command(
        "unpin",
        "Takes a pin away.",
        _unpin,
        Text("words", choices=lambda call: (line.text for line in pinned_lines(call.chat))),
        takes_index=True,
    ),
    Command("pins", "Returns what is pinned.", _pins),
)
