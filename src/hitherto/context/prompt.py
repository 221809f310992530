"""A whole prompt within a hard budget: instructions, memory and the window."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from hitherto.context.assemble import assemble
from hitherto.context.blocks import Block, Context, Turn, Window
from hitherto.context.reader import ChatReader
from hitherto.context.window import (
    MESSAGE_OVERHEAD,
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

Wire = dict[str, Any]

_MOST_OPENING_INSTRUCTIONS = 16
_LEAST_SHARE_FOR_MEMORY = 0.1
_MOST_BLOCKS = 2


def build_prompt(
    reader: ChatReader, max_tokens: int, system: str, *, with_memory: bool
) -> tuple[list[Wire], Context]:
    # A chat's opening system messages are its instructions, and never leave the prompt.
    opening = list(
        takewhile(
            lambda m: m.role == "system" and is_sent(m), reader.first_messages(_MOST_OPENING_INSTRUCTIONS)
        )
    )
    instructions = [{"role": "system", "content": system}] * bool(system) + [to_wire(m) for m in opening]
    room = max_tokens - sum(message_cost(reader, message) for message in opening)
    room -= reader.count(system) + MESSAGE_OVERHEAD if system else 0
    if room < 0:
        raise InvalidValueError(
            f"The instructions alone take {max_tokens - room} tokens, above max_tokens={max_tokens}."
        )

    after = opening[-1].position if opening else 0
    context = Context()
    if with_memory:
        recent, context = _window_and_memory(reader, after, room)
    else:
        recent = newest_that_fit(reader, after, room)[0] or shortened(reader, last_turn(reader, after), room)
    if not recent and last_turn(reader, after):
        raise InvalidValueError(f"max_tokens={max_tokens} leaves no room for the newest message.")
    return _placed(instructions, _history([m for m in recent if is_sent(m)]), context.blocks), context


def _window_and_memory(reader: ChatReader, after: int, room: int) -> tuple[list[Message], Context]:
    memory_room = int(room * reader.settings.memory_share)
    most_for_window = room - int(room * _LEAST_SHARE_FOR_MEMORY)
    recent, whole_chat = newest_that_fit(reader, after, most_for_window)
    if whole_chat and recent and not (reader.pinned_lines() or any(m.hidden for m in recent)):
        return recent, Context()

    fitting, whole_chat = newest_that_fit(reader, after, room - memory_room)
    recent = fitting if whole_chat else from_a_stable_start(reader, fitting, room - memory_room)
    start = recent[0].position if recent else END
    if not recent and (turn := last_turn(reader, after)):
        recent = shortened(reader, turn, most_for_window)
        start = turn[0].position if recent == turn else END
    memory_room = min(memory_room, room - sum(message_cost(reader, message) for message in recent))
    if whole_chat and fitting:
        start = 0  # Only the instructions come before, and they are sent.
    window = Window(start, [message for message in recent if message.hidden and message.position >= start])
    return recent, assemble(reader, memory_room - _MOST_BLOCKS * MESSAGE_OVERHEAD, Turn(None, window, room))


def _history(messages: Sequence[Message]) -> list[Wire]:
    """Where several people share a role, each text starts with its speaker, which every server accepts."""
    speakers = {
        role: {m.name for m in messages if m.role == role and m.name} for role in ("user", "assistant")
    }

    def named(message: Message) -> Message:
        if len(speakers.get(message.role, ())) < 2 or not (message.name and message.text):
            return message
        return with_swipe(message, replace(message.swipe, text=f"{message.name}: {message.text}"))

    return [to_wire(named(message)) for message in messages]


def _placed(instructions: list[Wire], history: list[Wire], blocks: Sequence[Block]) -> list[Wire]:
    slots: dict[object, list[Wire]] = {}
    for block in blocks:
        slot = _place_at_depth(history, block.depth) if block.position == "in_chat" else block.position
        slots.setdefault(slot, []).append({"role": block.role, "content": block.text})
    prompt = [*slots.get("before_prompt", ()), *instructions, *slots.get("in_prompt", ())]
    for index, item in enumerate(history):
        prompt += [*slots.get(index, ()), item]
    return prompt + slots.get(len(history), [])


def _place_at_depth(history: Sequence[Wire], depth: int) -> int:
    index = max(len(history) - depth, 0)
    while 0 < index < len(history) and history[index]["role"] == "tool":
        index -= 1  # Nothing may come between a call and its results.
    return index
