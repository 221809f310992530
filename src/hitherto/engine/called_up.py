"""What one turn calls up from the past: facts and passages."""

from collections.abc import Iterator, Sequence, Set
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from hitherto.engine.fact_cache import lore_through
from hitherto.engine.notes import notes_for
from hitherto.engine.pools import drawn_by
from hitherto.engine.read_memory import provisional_part
from hitherto.engine.transaction import ChatTransaction
from hitherto.facts.entries import OUTDATED_IN_A_PASSAGE, Lore
from hitherto.facts.index import Placed
from hitherto.memory.recaps import Source
from hitherto.memory.spans import END, SCENE
from hitherto.memory.story import RunningRecap
from hitherto.prompt.blocks import Block, Offer, Turn, join_blocks
from hitherto.prompt.lore_entries import LoreCall
from hitherto.prompt.notes import notes_offer
from hitherto.prompt.other_chats import other_chats_offer
from hitherto.search.query import Query
from hitherto.text.cached import cached_property
from hitherto.text.sentences import within_reach

if TYPE_CHECKING:
    from hitherto.engine.other_chats import OtherChats
    from hitherto.engine.search_across import FoundFact
    from hitherto.search.ranking import Found

_LATEST_TURNS = 3
_SHARE_BY_NAME, _LEAST_BY_NAME = 0.25, 50
"""Of the room, for constant lore and for what is called up by a name alone."""
_IF_TOLD, _IF_UNTOLD = 0.3, 0.6
"""What a point of a passage's score is worth beside one of a fact's."""
_MOST_FOR_THE_TOLD = 0.18
_MOST_FOR_OTHER_CHATS = 0.9
"""The rest is for the chat's own constant lore, and for what it calls up by name."""
_TOKENS_IN_A_FACT = 24
"""For those of other chats, which are read only once they have a place."""
_TOKENS_AROUND = 4
_SURPLUS = 1.1
"""Some facts turn out to repeat others."""


class _Row(NamedTuple):
    score: float
    tokens: int
    kind: str
    drawn: "FoundFact | Found | None" = None
    """What it stands for, if that is another chat's."""


class CalledUp:
    """Each method offers blocks within a budget, repeating nothing of the blocks that are given already."""

    def __init__(self, chat: ChatTransaction, turn: Turn, budget: int) -> None:
        self._chat, self._turn, self._budget = chat, turn, budget
        self._choices = chat.choices

    def pinned_lore(self, budget: int, given: Sequence[Block]) -> Offer:
        return self._call(given).pinned(self._lore, budget)

    def with_changes_marked(self, recap: RunningRecap) -> str:
        """A recap tells how things stood at the time, which the model must not take for how they stand now."""
        marks = {}
        for line in (line for section in recap.sections for line in section.lines if line.kind == "written"):
            if newer := self._lore.outdating(line.text, line.message_ids):
                entry = self._lore.entry_of(newer)
                may_tell = entry and entry.enabled and not newer.line.quotes_any(self._turn.window.withheld)
                marks[line.text] = f" (Since changed: {newer.text})" if may_tell else " (Since changed.)"
        for line in (line for section in recap.sections for line in section.lines):
            marks[line.text] = self._chat.listener.mark_of_line(line) + marks.get(line.text, "")
        return "\n".join(row + marks.get(row, "") for row in recap.text.split("\n"))

    def notes(self, budget: int, given: Sequence[Block]) -> Offer:
        call, notes = (
            self._call(given),
            list(notes_for(self._chat, self._lore, self._shown, join_blocks(given))),
        )
        return notes_offer(notes, call.texts, budget, self._chat.settings, call.names, call.count)

    def facts(self, budget: int, given: Sequence[Block]) -> Offer:
        """`budget` is the room for facts and passages together. The facts take their part of it."""
        ranked = [placed for placed, _, _ in self._facts]
        named = max(int(budget * _SHARE_BY_NAME), min(budget, _LEAST_BY_NAME))
        return self._call(given).offer(
            self._lore, named, ranked, max(budget - self._room_for_passages(budget), named)
        )

    def passages(self, budget: int, given: Sequence[Block]) -> Offer:
        if not self._passages:
            return Offer()
        from hitherto.engine.search import offer_passages

        elsewhere = self._others.replacing if self._others else None
        is_outdated = partial(self._lore.outdating, share=OUTDATED_IN_A_PASSAGE, elsewhere=elsewhere)
        return offer_passages(self._chat, self._turn, self._passages, is_outdated, budget, given)

    def other_chats(self, budget: int, given: Sequence[Block]) -> Offer:
        """`budget` is the room for all that is called up. They take their part of it."""
        if not (self._others and self._drawn):
            return Offer()
        from hitherto.engine.search import said_anyway

        chat, turn = self._chat, self._turn
        own = _fitting([*self._own_rows, *self._drawn], budget)
        room = min(
            budget - sum(row.tokens for row in own if not row.drawn), int(budget * _MOST_FOR_OTHER_CHATS)
        )
        best = self._others.read([row.drawn for row in _within_the_cap(self._drawn, room) if row.drawn])
        said = [turn.prompts, *said_anyway(chat, turn, given)]
        return other_chats_offer(
            best, said, room, chat.settings, chat.names_for(turn.speaker), chat.count_tokens
        )

    def _room_for_passages(self, budget: int) -> int:
        if not (self._facts and self._passages):
            return 0
        return sum(row.tokens for row in _fitting(self._own_rows, budget) if row.kind != "fact")

    @cached_property
    def _own_rows(self) -> list[_Row]:
        from hitherto.engine.fact_search import table_of

        is_told = table_of(self._chat, self._lore).has_facts_on
        rows = [_Row(score, tokens, "fact") for _, score, tokens in self._facts if tokens]
        return [*rows, *(_passage_row(one, is_told(one.message_id)) for one in self._passages)]

    # The search loads NumPy, so it is imported only when there is one to make.

    @cached_property
    def _query(self) -> Query:
        from hitherto.engine.search import query_for

        return query_for(self._chat, self._turn.query, self._lore.other_names)

    @cached_property
    def _facts(self) -> list[tuple[Placed, float, int]]:
        """Each with its score and its tokens, which are 0 if the window has its messages."""
        if self._chat.settings.lore_position == "none" or self._chat.is_late:
            return []
        from hitherto.engine.fact_search import best_facts

        best, others = best_facts(self._chat, self._lore, self._query), self._others
        found, room = [], self._budget * _SURPLUS
        for placed, score in best:  # Each is read as it is taken, which is most of a turn's work.
            if others and others.replacing(placed.fact):
                continue
            is_shown = self._shown >= set(placed.fact.message_ids)
            tokens = 0 if is_shown else self._chat.count_tokens(placed.fact.text) + _TOKENS_AROUND
            found.append((placed, score, tokens))
            if (room := room - tokens) < 0:
                break
        return found

    @cached_property
    def _others(self) -> "OtherChats | None":
        if self._chat.is_late or not drawn_by(self._chat):
            return None
        from hitherto.engine.other_chats import OtherChats

        return OtherChats(self._chat, self._lore, self._turn.speaker)

    @cached_property
    def _drawn(self) -> list[_Row]:
        from hitherto.engine.search import most_passages

        others, settings, rows = self._others, self._chat.settings, list[_Row]()
        if others and settings.lore_position != "none":
            rows += (_Row(f.score, _TOKENS_IN_A_FACT, "fact", f) for f in others.search.facts(self._query))
        if others and settings.passages_position != "none":
            found = others.search.passages(self._query, most_passages(self._budget))
            rows += (_passage_row(one, others.search.has_facts_on(one))._replace(drawn=one) for one in found)
        return rows

    @cached_property
    def _passages(self) -> "list[Found]":
        if self._chat.settings.passages_position == "none" or self._chat.is_late:
            return []
        from hitherto.engine.search import found_passages

        return found_passages(self._chat, self._turn, self._query, self._budget)

    @cached_property
    def _lore(self) -> Lore:
        """Without what the window has of the open scene, so that it stays the same from turn to turn.

        The model gets those messages word for word. They count only if some are hidden, or a choice may rest on them.
        """
        chat, window = self._chat, self._turn.window
        closed = chat.spans.end_before(SCENE)
        whole = window.start == END or window.hidden or self._choices.any_after(closed)
        through = END if whole else window.start - 1
        unclosed = provisional_part(chat, closed, through) if through > closed else None
        return lore_through(chat, END, unclosed, for_a_turn=True)

    @cached_property
    def _shown(self) -> Set[int]:
        chat, start = self._chat, self._turn.window.start
        if chat.listener.misses_something and start != END:
            return {m.id for m in chat.path.between(start - 1) if not m.hidden and chat.listener.hears(m)}
        return chat.path.shown_ids(start)

    @cached_property
    def _latest(self) -> Sequence[Source]:
        """The newest first."""
        chat = self._chat
        return chat.sources(list(filter(chat.listener.hears, chat.path.before(END, _LATEST_TURNS))))[::-1]

    @cached_property
    def _texts(self) -> list[str]:
        query = self._turn.query
        return list(map(within_reach, [source.text for source in self._latest] if query is None else [query]))

    def _call(self, given: Sequence[Block]) -> LoreCall:
        chat, turn, latest = self._chat, self._turn, self._latest
        if turn.prompts:
            given = [*given, Block("lorebook", turn.prompts, 0, "", (), "none", 0, "system")]
        return LoreCall(
            self._texts,
            chat.names_for(turn.speaker),
            self._shown,
            given,
            chat.settings,
            chat.count_tokens,
            turn.max_tokens is not None,
            turn.window.withheld,
            [source.speaker for source in latest],
            chat.listener.mark_of_fact,
        )


def _passage_row(found: "Found", is_told: bool) -> _Row:
    """A fact stands for the passages of its scene, unless one of them bears on the turn far more."""
    worth, kind = (_IF_TOLD, "told") if is_told else (_IF_UNTOLD, "untold")
    return _Row(found.score * worth, (found.end - found.start) // 3 + _TOKENS_AROUND, kind)


def _fitting(rows: Sequence[_Row], budget: int) -> Iterator[_Row]:
    room = budget
    for row in _within_the_cap(rows, budget):
        if (room := room - row.tokens) < 0:
            return
        yield row


def _within_the_cap(rows: Sequence[_Row], budget: int) -> Iterator[_Row]:
    """One ranking of facts and passages, by what each is worth for its size."""
    room = budget * _MOST_FOR_THE_TOLD
    for row in sorted(rows, key=lambda row: -row.score / max(row.tokens - _TOKENS_AROUND, 10) ** 0.5):
        if row.kind != "told" or row.tokens <= room:
            room -= row.tokens * (row.kind == "told")
            yield row
