"""Puts blocks of memory where they belong among a prompt's instructions and messages."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from hitherto.context.blocks import Block

Wire = dict[str, Any]

_BEFORE_INSTRUCTIONS = ("before_prompt", "before_card")
_AFTER_INSTRUCTIONS = ("after_card", "before_examples", "after_examples", "in_prompt")
_ROLES_AT_ONE_DEPTH = ("assistant", "user", "system")
_FROM_LOREBOOKS = {"lorebook", "authors_note"}


def placed(instructions: Sequence[Wire], history: Sequence[Wire], blocks: Sequence[Block]) -> list[Wire]:
    slots = _by_slot(history, blocks)

    def at(*names: str | int) -> list[Wire]:
        return [message for name in names for message in slots.get(name, ())]

    prompt = [*at(*_BEFORE_INSTRUCTIONS), *instructions, *at(*_AFTER_INSTRUCTIONS)]
    for index, message in enumerate(history):
        prompt += [*at(index), message]
    return prompt + at(len(history))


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
