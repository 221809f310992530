"""Small chats in which every message carries a marker of its own, such as mk12x."""

import re

_DEEDS = (
    "Mara carried the lantern {} down to the harbour",
    "Ada hid the letter {} under the third step",
    "Mara sold the mule {} to the ferryman",
    "Ada mended the sail {} before the storm",
    "Mara found the ledger {} inside the mill",
)


def marker(number):
    return f"mk{number}x"


def markers_in(value):
    return {int(number) for number in re.findall(r"mk(\d+)x", str(value))}


def turn(number):
    text = _DEEDS[number % len(_DEEDS)].format(marker(number))
    return {"role": "assistant" if number % 2 else "user", "content": f"{text}."}


def add_turns(chat, count, *, scene_size=None):
    """Go on from the chat's length, with a break after every `scene_size` messages."""
    first = chat.message_count
    messages = chat.extend(turn(number) for number in range(first, first + count))
    for message in messages[scene_size - 1 :: scene_size] if scene_size else ():
        chat.end_scene(message.id)
    return messages


def tool_call(call_id):
    return {"id": call_id, "type": "function", "function": {"name": "roll", "arguments": '{"sides": 20}'}}


def blocks_of(context, kind):
    return [block for block in context.blocks if block.kind == kind]
