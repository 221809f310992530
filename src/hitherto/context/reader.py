"""What assembling a context reads of a chat. Each call costs the same however long the chat is."""

from collections.abc import Sequence
from typing import Protocol

from hitherto.context.blocks import Block, Offer, Turn
from hitherto.memory.recaps import Line
from hitherto.memory.spans import Part
from hitherto.memory.story import RunningRecap
from hitherto.settings.profile import Settings
from hitherto.timeline.messages import Message


class ChatReader(Protocol):
    settings: Settings
    names: dict[str, str]
    """The values of the `user` and `char` macros."""

    def count(self, text: str) -> int: ...

    def first_messages(self, limit: int) -> list[Message]: ...

    def messages_before(self, position: int, limit: int) -> list[Message]: ...

    def scene_around(self, position: int) -> list[Message]: ...

    def coarsest_parts(self, before: int) -> list[Part]:
        """The fewest parts that cover every message before a position."""

    def running_recap(self, parts: Sequence[Part], budget: int) -> RunningRecap: ...

    def recap_hidden(self, messages: Sequence[Message]) -> Part: ...

    def pinned_lines(self) -> list[Line]: ...

    def pinned_messages(self) -> list[Message]: ...

    # Each offers blocks within a budget, repeating nothing of the blocks that are given already.

    def pinned_lore(self, turn: Turn, budget: int, given: Sequence[Block]) -> Offer: ...

    def lorebook_entries(self, turn: Turn, budget: int, given: Sequence[Block]) -> Offer: ...

    def lore(self, turn: Turn, budget: int, given: Sequence[Block]) -> Offer: ...

    def passages(self, turn: Turn, budget: int, given: Sequence[Block]) -> Offer: ...
