"""Puts blocks of memory where they belong among a prompt's instructions and messages."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from hitherto.context.blocks import Block
from hitherto.context.card import Instructions

Wire = dict[str, Any]

_ROLES_AT_ONE_DEPTH = ("assistant", "user", "system")
_FROM_LOREBOOKS = {"lorebook", "authors_note"}


def system_messages(texts: Sequence[str]) -> list[Wire]:
    return [{"role": "system", "content": text} for text in texts if text]


def placed(
    main: Sequence[Wire], instructions: Instructions, history: Sequence[Wire], blocks: Sequence[Block]
) -> list[Wire]:
    """`main` is the system prompt and the chat's opening system messages."""
    slots = _by_slot(history, blocks)

    def at(*names: str | int) -> list[Wire]:
        return [message for name in names for message in slots.get(name, ())]

    # Where there is no card, it is the system prompt that says who the character is.
    main, card = (main, system_messages(instructions.card)) if instructions.card else ((), main)
    prompt = [*at("before_prompt"), *main, *at("before_card"), *card, *at("after_card", "before_examples")]
    prompt += [*system_messages(instructions.examples), *at("after_examples", "in_prompt")]
    for index, message in enumerate(history):
        prompt += [*at(index), message]
    return prompt + at(len(history)) + system_messages(instructions.closing)


def memory_messages(history: Sequence[Wire], blocks: Sequence[Block]) -> list[Wire]:
    """The messages that `placed` adds."""
    return [message for messages in _by_slot(history, blocks).values() for message in messages]


def outlets(blocks: Sequence[Block]) -> dict[str, str]:
    by_name: dict[str, list[Block]] = {}
    for block in blocks:
        if block.position == "outlet":
            by_name.setdefault(block.outlet, []).append(block)
    return {name: _joined(some) for name, some in by_name.items()}


def _by_slot(history: Sequence[Wire], blocks: Sequence[Block]) -> dict[str | int, list[Wire]]:
    """The blocks of one slot and role become one message. A slot in the chat is an index of `history`."""
    slots: dict[str | int, dict[str, list[Block]]] = {}
    for block in sorted(blocks, key=_order_in_chat):
        if block.position not in ("none", "outlet"):
            slot = _index_at_depth(history, block.depth) if block.position == "in_chat" else block.position
            slots.setdefault(slot, {}).setdefault(block.role, []).append(block)
    return {
        slot: [{"role": role, "content": _joined(some)} for role, some in by_role.items()]
        for slot, by_role in slots.items()
    }


def _joined(blocks: Sequence[Block]) -> str:
    """Entries follow one another line by line, as in SillyTavern; other blocks are paragraphs."""
    gaps = ("\n" if {a.kind, b.kind} <= _FROM_LOREBOOKS else "\n\n" for a, b in pairwise(blocks))
    return blocks[0].text + "".join(gap + block.text for gap, block in zip(gaps, blocks[1:], strict=True))


def _order_in_chat(block: Block) -> tuple[int, int]:
    return (-block.depth, _ROLES_AT_ONE_DEPTH.index(block.role)) if block.position == "in_chat" else (0, 0)


def _index_at_depth(history: Sequence[Wire], depth: int) -> int:
    index = max(len(history) - depth, 0)
    while 0 < index < len(history) and history[index]["role"] == "tool":
        index -= 1  # Nothing may come between a call and its results.
    return index
