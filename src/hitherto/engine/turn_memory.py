"""Memory for one turn, within a hard budget: pins first, then the running recap, then what the turn calls up."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from hitherto.engine.called_up import CalledUp
from hitherto.engine.choices import with_notes
from hitherto.engine.lorebooks import offer as lorebook_offer
from hitherto.engine.pins import pinned_lines, pinned_messages
from hitherto.engine.read_memory import coarsest_parts, story_tree
from hitherto.engine.transaction import ChatTransaction
from hitherto.engine.upkeep import recap_messages
from hitherto.facts.strikes import without_gaps
from hitherto.memory.hiding import count_greetings, opening_hidden_run
from hitherto.memory.recaps import Line, Source, cite, join_lines
from hitherto.memory.spans import END, SCENE, Part, Span
from hitherto.memory.story import RunningRecap
from hitherto.prompt.blocks import Block, BlockKind, Context, Offer, Turn, Window, fill, join_blocks
from hitherto.prompt.budget import RECAP_SHARE
from hitherto.prompt.running_recap import StoryTree, running_recap
from hitherto.prompt.window import MESSAGE_OVERHEAD, is_sent
from hitherto.store.statements import is_snapshot
from hitherto.text.cached import cached_property
from hitherto.text.clean import one_line
from hitherto.text.tokens import TokenCounter

_RECAP_SHARE_ALONE = 0.25
"""Of what the pins leave. Outside a prompt, the recap also gets whatever the turn does not call up."""
_LEAST_RECAP_TOKENS = 200
_WORTH_A_LONGER_RECAP = 0.05
_ATTEMPTS = 4
_LONGEST_EXCHANGE = 2
_GREETINGS = 4

_LATE = "Facts and passages were not ready in time."
_SKIMMED = (
    "The recap has only skimmed some of the chat. Later turns read the rest, or building its memory does."
)

_Offering = Callable[[int, Sequence[Block]], Offer]


class TurnMemory:
    """A caller's counter need not add up, so whatever is added is counted in its place in the whole text."""

    def __init__(
        self, chat: ChatTransaction, turn: Turn, budget: int, count: TokenCounter, *, lorebooks: bool = True
    ) -> None:
        turn = replace(turn, window=replace(turn.window, withheld=_withheld(chat, turn.window)))
        self._chat, self._turn, self._budget, self._count = chat, turn, budget, count
        self._lorebooks = lorebooks
        self._names = chat.names_for(turn.speaker)
        self._called_up = CalledUp(chat, turn, min(budget, turn.most_called_up))
        self._overhead = 0 if turn.max_tokens is None else MESSAGE_OVERHEAD

    def standing(self) -> list[Block]:
        """All but what the turn calls up, which takes a search."""
        return _blocks(self._standing)

    def context(self, most_called_up: int = END) -> Context:
        """Blocks are in the order of how often they change: pins, recap, lorebook entries, lore, passages."""
        pins, recap, entries = self._standing
        self._budget -= max(self.room_beside(pins, recap, entries) - most_called_up, 0)
        called_up = self.called_up(pins, recap, entries)

        unused = self.room_beside(pins, recap, entries, *called_up)
        if self._turn.max_tokens is None and recap.blocks and unused > self._budget * _WORTH_A_LONGER_RECAP:
            longer = self.recap(recap.blocks[0].tokens + unused, pins, entries)
            notes = (line.text for line in recap.blocks[0].lines if line.kind == "note")
            # A note that the shorter one has is in no other block.
            if longer.blocks and longer != recap and all(note in longer.blocks[0].text for note in notes):
                recap = longer
                if _blocks(called_up):  # Again, since the recap may now say some of it.
                    called_up = self.called_up(pins, recap, entries)

        offers = (pins, recap, entries, *called_up)
        text = join_blocks(blocks := _blocks(offers))
        left_out = tuple(sentence for offer in offers for sentence in offer.left_out)
        if self._chat.is_behind:
            left_out += (_LATE if self._chat.is_late else _SKIMMED,)
        return Context(text, self._count(text) if text else 0, tuple(blocks), left_out)

    @cached_property
    def _standing(self) -> tuple[Offer, Offer, Offer]:
        pins = self.pins()
        room = self.room_beside(pins)
        share = _RECAP_SHARE_ALONE if self._turn.max_tokens is None else RECAP_SHARE
        recap = self.recap(max(int(room * share), _LEAST_RECAP_TOKENS), pins)
        if not recap.blocks:
            recap = self.recap(room, pins)
        return pins, recap, self.lorebook_entries(pins, recap) if self._lorebooks else Offer()

    def room_beside(self, *offers: Offer) -> int:
        """For one more block."""
        return max(-self._excess([*(block.text for block in _blocks(offers)), ""]), 0)

    def pins(self) -> Offer:
        chat, window = self._chat, self._turn.window
        hidden = {message.id for message in window.hidden}
        heard = map(chat.listener.as_heard, filter(chat.listener.hears, pinned_messages(chat)))
        unseen = [m for m in heard if m.position < window.start or m.id in hidden]
        said = [(s, without_gaps(chat.strikes.blanked(s.text, s.message_id))) for s in map(Source.of, unseen)]
        quotes = [cite(f"{source.speaker}: {text}", [source], "quote") for source, text in said if text]

        def framed(lines: Sequence[Line]) -> str:
            return fill(chat.settings.pins_template, {**self._names, "pins": join_lines(lines)})

        kept: list[Line] = []
        left_out = []
        for line in [*filter(chat.listener.may_read, pinned_lines(chat)), *quotes]:
            if self._excess([framed([*kept, line])]) <= 0:
                kept.append(line)
            else:
                left_out.append(f"A pin of {self._count(line.text)} tokens does not fit: {line.text:.60}")
        text = framed(kept)
        pins = Offer([self._block("pin", text, "You pinned it.", kept)] if kept else [])
        return Offer([*pins.blocks, *self._ask(self._called_up.pinned_lore, 1, pins).blocks], left_out)

    def recap(self, most: int, pins: Offer, *following: Offer) -> Offer:
        chat, parts = self._chat, self._parts
        if not any(part.recap.draft.lines for part in parts):
            return Offer()

        def framed(recap: str) -> str:
            return fill(chat.settings.recap_template, {**self._names, "running_recap": recap})

        def excess(text: str) -> int:
            texts = [*(b.text for b in pins.blocks), text, *(b.text for b in _blocks(following))]
            return max(self._excess(texts), self._count(text) - most)

        room = -excess(framed(""))
        while room > 0 and (recap := self._running_recap(room)).text:
            if (over := excess(text := framed(self._called_up.with_changes_marked(recap)))) <= 0:
                covered = sum(part.recap.extent.message_count for part in parts)
                messages = f"{covered:,} message{'s' * (covered != 1)}"
                reason = f"It covers {messages} that the model does not get word for word."
                lines = [line for section in recap.sections for line in section.lines]
                return Offer([self._block("recap", text, reason, lines)])
            room -= min(over, room // 2 + 1)  # The marks of changes go with the lines that are dropped.
        return Offer(left_out=["The running recap does not fit, even at its shortest."])

    def lorebook_entries(self, *given: Offer) -> Offer:
        sent = one_line(self._turn.prompts)

        def offering(budget: int, blocks: Sequence[Block]) -> Offer:
            offer = lorebook_offer(self._chat, self._turn, budget, blocks)
            return replace(
                offer, blocks=[block for block in offer.blocks if one_line(block.text) not in sent]
            )

        return self._ask(offering, 1, *given)

    def called_up(self, *given: Offer) -> tuple[Offer, ...]:
        """Fills the room that is left with what bears on this turn."""
        notes = self._ask(self._called_up.notes, 1, *given)
        drawn = self._ask(self._called_up.other_chats, 1, *given, notes)
        lore = self._ask(self._called_up.facts, 1, *given, notes, drawn)
        return notes, drawn, lore, self._ask(self._called_up.passages, 1, *given, notes, drawn, lore)

    def _ask(self, offering: _Offering, share: float, *given: Offer) -> Offer:
        """What is offered for a share of the room that is left."""
        blocks, room = _blocks(given), int(self.room_beside(*given) * share)
        for _ in range(_ATTEMPTS):
            offer = offering(room, blocks)
            if not offer.blocks or (over := self._excess([b.text for b in (*blocks, *offer.blocks)])) <= 0:
                return offer
            room = max(min(room, sum(block.tokens for block in offer.blocks)) - over, 0)
        return Offer(
            left_out=[f"A block of {b.kind} of {b.tokens} tokens does not fit." for b in offer.blocks]
        )

    @cached_property
    def _parts(self) -> list[Part]:
        chat, window = self._chat, self._turn.window
        parts = coarsest_parts(chat, END if window.start == END else window.start - 1)
        if hidden := [message for message in window.hidden if not message.forgotten]:
            first, last = hidden[0].position, hidden[-1].position
            links = chat.links.between(SCENE, chat.bounds(SCENE, first)[0], chat.bounds(SCENE, last)[1])
            span = Span(SCENE, last, "Among the recent messages")
            parts.append(Part(span, recap_messages(chat, hidden, links)[0]))
        return [_without_quotes_of(window.withheld, part) for part in parts] if window.withheld else parts

    def _running_recap(self, budget: int) -> RunningRecap:
        """Mostly it is that of the turn before, and then no chapter is opened."""
        lately, key = self._chat.caches.running_recaps, (self._made_from, budget)
        if (recap := lately.get(key)) is None:
            recap = running_recap(self._tree(budget), budget, self._count)
            if is_snapshot(self._chat.connection):  # After a rollback, the ids of recaps are used again.
                lately[key] = recap
        return recap

    @cached_property
    def _made_from(self) -> object:
        chat, parts = self._chat, self._parts
        chapters = tuple(chat.spans.recap_id(part.span) for part in parts if part.span.level > SCENE)
        told = hash((*with_notes(chat, parts), *chat.choices.in_force().notes, chat.spans.names()))
        listener = chat.listener.key if chat.listener.misses_something else None
        return chat.row.public_id, chapters, told, self._turn.window.withheld, listener

    def _tree(self, budget: int) -> StoryTree:
        tree, withheld = story_tree(self._chat, self._parts, budget), self._turn.window.withheld
        listener = self._chat.listener
        if not (withheld or listener.misses_something):
            return tree

        def as_sent(part: Part) -> Part:
            return listener.as_read(_without_quotes_of(withheld, part) if withheld else part)

        inner = {span: list(map(as_sent, parts)) for span, parts in tree.inner.items()}
        nameless = {
            replace(span, name=""): parts for span, parts in inner.items()
        }  # As `as_read` may leave it.
        return StoryTree(list(map(listener.as_read, tree.coarsest)), inner | nameless)

    def _excess(self, texts: Sequence[str]) -> int:
        return self._count("\n\n".join(texts)) + self._overhead * len(texts) - self._budget

    def _block(self, kind: BlockKind, text: str, reason: str, lines: Sequence[Line]) -> Block:
        settings = self._chat.settings
        # Pins always reach the model, even where the recap is set to go nowhere.
        position = (
            "in_prompt" if kind == "pin" and settings.recap_position == "none" else settings.recap_position
        )
        place = position, settings.recap_depth, settings.recap_role
        return Block(kind, text, self._count(text), reason, tuple(lines), *place)


def _withheld(chat: ChatTransaction, window: Window) -> frozenset[int]:
    """See `Window.withheld`. An old stretch that was hidden as a whole is memory like any other."""
    ids = frozenset(message.id for message in window.hidden)
    if window.start == END:
        return ids
    first = chat.path.first(len(ids) + _LONGEST_EXCHANGE + _GREETINGS)
    run = opening_hidden_run([not is_sent(message) for message in first], count_greetings(first))
    if not run:
        return ids
    last, in_run = first[run[-1]].position, {first[index].id for index in run}
    if len(run) > _LONGEST_EXCHANGE or not chat.path.count(last, chat.bounds(SCENE, last)[1]):
        return ids - in_run
    is_reached = all(window.start <= message.position for message in first[run.stop :])
    return ids | in_run if is_reached else ids


def _without_quotes_of(message_ids: frozenset[int], part: Part) -> Part:
    draft = part.recap.draft
    lines = tuple(line for line in draft.lines if not line.quotes_any(message_ids))
    return replace(part, recap=replace(part.recap, draft=replace(draft, lines=lines)))


def _blocks(offers: Sequence[Offer]) -> list[Block]:
    return [block for offer in offers for block in offer.blocks]
