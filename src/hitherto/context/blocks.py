"""What a context is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from hitherto.memory.recaps import Line
from hitherto.settings.profile import Position, PromptRole

BlockKind = Literal["pin", "recap"]


@dataclass(frozen=True, slots=True)
class Block:
    """One piece of memory, with why it is there, what it costs and where it goes in a prompt."""

    kind: BlockKind
    text: str
    tokens: int
    reason: str
    lines: tuple[Line, ...] = field(repr=False)
    """Each names the messages that it came from."""
    position: Position
    depth: int
    role: PromptRole


@dataclass(frozen=True, slots=True)
class Context:
    """Memory for one turn. `tokens` is the count of `text`, and never above the budget."""

    text: str = ""
    tokens: int = 0
    blocks: tuple[Block, ...] = field(default=(), repr=False)
    left_out: tuple[str, ...] = ()
    """What did not fit, a sentence each."""


def join_blocks(blocks: Sequence[Block]) -> str:
    return "\n\n".join(block.text for block in blocks)
