"""A whole prompt within a hard budget: instructions, memory and the window."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from hitherto.context.activation.macros import with_outlets
from hitherto.context.assemble import assemble
from hitherto.context.blocks import Block, Context, Turn, Window
from hitherto.context.placement import Wire, memory_messages, outlets, placed
from hitherto.context.reader import ChatReader
from hitherto.context.window import (
    MESSAGE_OVERHEAD,
    as_sent,
    from_a_stable_start,
    is_sent,
    last_turn,
    message_cost,
    newest_that_fit,
    shortened,
)
from hitherto.errors import InvalidValueError
from hitherto.memory.spans import END
from hitherto.timeline.changes import with_swipe
from hitherto.timeline.messages import Message
from hitherto.timeline.wire import to_wire

_MOST_OPENING_INSTRUCTIONS = 16
_LEAST_SHARE_FOR_MEMORY = 0.1


def build_prompt(
    reader: ChatReader, max_tokens: int, system: str, *, with_memory: bool
) -> tuple[list[Wire], Context]:
    # A chat's opening system messages are its instructions, and never leave the prompt.
    opening = list(
        takewhile(
            lambda m: m.role == "system" and is_sent(m), reader.first_messages(_MOST_OPENING_INSTRUCTIONS)
        )
    )
    frame = _Frame(reader, max_tokens, system)
    room = max_tokens - _cost_of(reader, opening) - frame.cost((), ())
    if room < 0:
        raise InvalidValueError(
            f"The instructions alone take {max_tokens - room} tokens, above max_tokens={max_tokens}."
        )

    after = opening[-1].position if opening else 0
    context = Context()
    if with_memory:
        recent, context = _whole_chat(frame, after, room) or _window_and_memory(frame, after, room)
    else:
        recent = newest_that_fit(reader, after, room)[0] or shortened(reader, last_turn(reader, after), room)
    if not recent and last_turn(reader, after):
        raise InvalidValueError(f"max_tokens={max_tokens} leaves no room for the newest message.")
    instructions = [*frame.system_message(context.blocks), *map(to_wire, opening)]
    return placed(instructions, _history(recent), context.blocks), context


@dataclass(frozen=True, slots=True)
class _Frame:
    """What a prompt has beside the chat's own messages."""

    reader: ChatReader
    max_tokens: int
    system: str

    def system_message(self, blocks: Sequence[Block]) -> list[Wire]:
        text = with_outlets(self.system, outlets(blocks))
        return [{"role": "system", "content": text}] if text else []

    def cost(self, recent: Sequence[Message], blocks: Sequence[Block]) -> int:
        messages = [*self.system_message(blocks), *memory_messages(_history(recent), blocks)]
        return sum(self.reader.count(message["content"]) + MESSAGE_OVERHEAD for message in messages)

    def added_cost(self, recent: Sequence[Message], context: Context) -> int:
        return self.cost(recent, context.blocks) - self.cost((), ())

    def memory(self, recent: Sequence[Message], start: int, room: int) -> Context:
        """Measured as it is sent, since an outlet may be used twice and a counter need not add up."""
        window = Window(
            start, [message for message in recent if message.hidden and message.position >= start]
        )
        budget = room
        while True:
            context = assemble(self.reader, budget, Turn(None, window, self.max_tokens))
            excess = self.added_cost(recent, context) - room
            if excess <= 0:
                return context
            if not budget:
                return Context()
            budget = max(min(budget, context.tokens) - excess, budget // 2)


def _whole_chat(frame: _Frame, after: int, room: int) -> tuple[list[Message], Context] | None:
    """None unless all of it fits beside the memory that is still wanted then, such as lorebook entries."""
    recent, whole = newest_that_fit(frame.reader, after, room)
    if not (whole and recent):
        return None
    free = room - _cost_of(frame.reader, recent)
    context = frame.memory(recent, 0, max(free, int(room * frame.reader.settings.memory_share)))
    return (recent, context) if frame.added_cost(recent, context) <= free else None


def _window_and_memory(frame: _Frame, after: int, room: int) -> tuple[list[Message], Context]:
    reader = frame.reader
    memory_room = int(room * reader.settings.memory_share)
    fitting, _ = newest_that_fit(reader, after, room - memory_room)
    recent = from_a_stable_start(reader, fitting, room - memory_room)
    start = recent[0].position if recent else END
    if not recent and (turn := last_turn(reader, after)):
        recent = shortened(reader, turn, room - int(room * _LEAST_SHARE_FOR_MEMORY))
        start = turn[0].position if recent == turn else END
    return recent, frame.memory(recent, start, min(memory_room, room - _cost_of(reader, recent)))


def _cost_of(reader: ChatReader, messages: Sequence[Message]) -> int:
    return sum(message_cost(reader, message) for message in messages)


def _history(recent: Sequence[Message]) -> list[Wire]:
    """Where several people share a role, each text starts with its speaker, which every server accepts."""
    messages = as_sent(recent)
    speakers = {
        role: {m.name for m in messages if m.role == role and m.name} for role in ("user", "assistant")
    }

    def named(message: Message) -> Message:
        if len(speakers.get(message.role, ())) < 2 or not (message.name and message.text):
            return message
        return with_swipe(message, replace(message.swipe, text=f"{message.name}: {message.text}"))

    return [to_wire(named(message)) for message in messages]
