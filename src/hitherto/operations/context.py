"""Gives the rules of context what they read of a settled chat."""

from collections.abc import Sequence
from functools import cache

from hitherto.context.assemble import assemble
from hitherto.context.blocks import Block, Context, Offer, Turn, Window
from hitherto.jobs.open_chat import OpenChat
from hitherto.jobs.upkeep import recap_messages
from hitherto.memory.recaps import Line
from hitherto.memory.spans import END, SCENE, Part, Span
from hitherto.memory.story import RunningRecap
from hitherto.operations import cast, lorebooks, pins, reading, recall
from hitherto.operations.path_ends import PathEnds
from hitherto.operations.told_recaps import told_recap
from hitherto.operations.turn_lore import TurnLore
from hitherto.operations.window_strip import WindowStrip
from hitherto.timeline.messages import Message


class StoredChatReader:
    """For one context or prompt: it does not see what is written after it was made."""

    def __init__(self, chat: OpenChat) -> None:
        self._chat = chat
        self.settings = chat.settings
        self.names = chat.names
        self._strip = WindowStrip(chat)
        self._count = cache(chat.count_tokens)
        self._ends = PathEnds(chat.path)
        self._before = cache(chat.path.before)
        self._turn_lore: TurnLore | None = None

    def count(self, text: str) -> int:
        return self._count(text)

    def first_messages(self, limit: int) -> list[Message]:
        return self._ends.first(limit)

    def messages_before(self, position: int, limit: int) -> list[Message]:
        return self._strip(self._ends.last(limit) if position == END else self._before(position, limit))

    def scene_around(self, position: int) -> list[Message]:
        return self._strip(self._chat.path.between(*self._chat.bounds(SCENE, position)))

    def coarsest_parts(self, before: int) -> list[Part]:
        return reading.coarsest_parts(self._chat, END if before == END else before - 1)

    def running_recap(self, parts: Sequence[Part], budget: int) -> RunningRecap:
        return told_recap(self._chat, parts, budget, self._count)

    def recap_hidden(self, messages: Sequence[Message]) -> Part:
        last = messages[-1].position
        after = self._chat.bounds(SCENE, messages[0].position)[0]
        links = self._chat.links.between(SCENE, after, self._chat.bounds(SCENE, last)[1])
        return Part(
            Span(SCENE, last, "Among the recent messages"), recap_messages(self._chat, messages, links)[0]
        )

    def pinned_lines(self) -> list[Line]:
        return pins.pinned_lines(self._chat)

    def pinned_messages(self) -> list[Message]:
        return pins.pinned_messages(self._chat)

    def pinned_lore(self, turn: Turn, budget: int, given: Sequence[Block]) -> Offer:
        return self._lore_for(turn).pinned(budget, given)

    def lorebook_entries(self, turn: Turn, budget: int, given: Sequence[Block]) -> Offer:
        return lorebooks.offer(self._chat, turn, budget, given)

    def lore(self, turn: Turn, budget: int, given: Sequence[Block]) -> Offer:
        return self._lore_for(turn).offer(budget, given)

    def passages(self, turn: Turn, budget: int, given: Sequence[Block]) -> Offer:
        return recall.offer(self._chat, self._ends, self._lore_for(turn), budget, given)

    def _lore_for(self, turn: Turn) -> TurnLore:
        if self._turn_lore is None or self._turn_lore.turn is not turn:
            self._turn_lore = TurnLore(self._chat, self._ends, turn)
        return self._turn_lore


def context_for(chat: OpenChat, query: str | None, budget: int, window_start: int | None) -> Context:
    if not chat.memory_enabled:
        return Context()
    chat.speaker = cast.next_speaker(chat)
    window = Window()
    if window_start is not None:
        start = chat.path.get(window_start).position
        window = Window(start, chat.path.hidden_after(start))
    return assemble(StoredChatReader(chat), budget, Turn(query, window))
