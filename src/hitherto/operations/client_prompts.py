"""Memory for another program, which sends prompts of its own beside it."""

from collections.abc import Sequence

from hitherto.context.blocks import Block, Offer, Turn
from hitherto.jobs.open_chat import OpenChat
from hitherto.operations.context import StoredChatReader

_STEPS = 16


class ReaderBesidePrompts(StoredChatReader):
    """Offers no lore that the prompts hold already."""

    def __init__(self, chat: OpenChat, prompts: str) -> None:
        super().__init__(chat)
        self._prompts = Block("lorebook", prompts, 0, "", (), "none", 0, "system")

    def pinned_lore(self, turn: Turn, budget: int, given: Sequence[Block]) -> Offer:
        return super().pinned_lore(turn, budget, [*given, self._prompts])

    def lore(self, turn: Turn, budget: int, given: Sequence[Block]) -> Offer:
        return super().lore(turn, budget, [*given, self._prompts])


def steady_room(budget: int, prompt_tokens: int) -> int:
    """What the prompts leave. It moves in steps, or each new word in them would reword the recap."""
    step = max(budget // _STEPS, 1)
    return max(budget - (prompt_tokens // step + 1) * step, 0)
