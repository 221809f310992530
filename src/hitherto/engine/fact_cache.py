"""Gives an up-to-date chat's lore, reading and filing only the scenes that have changed since the last time."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from hitherto.engine.backlog import skimmed_scenes
from hitherto.engine.transaction import ChatTransaction
from hitherto.engine.upkeep import follows_its_patterns
from hitherto.facts.choices import Choices
from hitherto.facts.entities import Registry
from hitherto.facts.entries import Lore
from hitherto.facts.index import FactIndex, Placed, SceneFacts
from hitherto.facts.secrets import Scene, Secrets, end_of
from hitherto.memory.recaps import Fact
from hitherto.memory.spans import END, Part
from hitherto.memory.validity import holds
from hitherto.store.facts import FactReader, ReplacementsReader, scene_facts
from hitherto.store.statements import is_snapshot

if TYPE_CHECKING:
    from hitherto.search.index import Corpus

_BYTES_A_LABEL, _BYTES_A_NAME, _BYTES_A_FACT = 330, 2000, 1100
_MOST_COPIES = 3
_NEAR = 12
"""In scenes."""
_MOST_FACTS_HELD = 300
"""A turn reads about a hundred, and lets go of more than this. An editor reads all, and soon needs them again."""


@dataclass(slots=True)
class _Copy:
    """A fact index changes as it is read, so one transaction at a time uses it, and moves it to its own snapshot."""

    user: Connection
    fact_indexes: list[FactIndex] = field(default_factory=list)
    reader: FactReader = field(default_factory=FactReader)
    replacements: ReplacementsReader = field(default_factory=ReplacementsReader)
    unclosed: SceneFacts | None = None
    lore: Lore | None = None
    made_from: object = None
    secrets: Secrets = field(default_factory=Secrets)
    size: int = 0

    def index_near(self, scene_count: int) -> FactIndex:
        """A far place gets a second one, so that a backlog's hints and turns do not undo each other."""

        def distance(index: FactIndex) -> int:
            return abs(len(index.scenes) - scene_count)

        if len(self.fact_indexes) <= 1 and all(distance(one) > _NEAR for one in self.fact_indexes):
            self.fact_indexes.append(FactIndex())
            return self.fact_indexes[-1]
        return min(self.fact_indexes, key=distance)


class FamilyFacts:
    """Branches have most of their scenes in common, so going from one to another files only the rest."""

    def __init__(self) -> None:
        self.corpus: Corpus | None = None
        """What the search has of their facts."""
        self._copies: list[_Copy] = []
        self._lock = threading.Lock()

    def take(self, user: Connection) -> _Copy:
        """The transaction's own copy, else the one used last by a transaction that has ended. Nobody waits."""
        with self._lock:
            own = [at for at, copy in enumerate(self._copies) if copy.user is user]
            usable = own or [at for at, copy in enumerate(self._copies) if copy.user.closed]
            copy = self._copies.pop(usable[-1]) if usable else _Copy(user)
            copy.user = user
            return copy

    def put_back(self, copy: _Copy) -> int:
        """Nobody else gets it until its transaction has ended. Returns the bytes that all copies take."""
        with self._lock:
            self._copies = [*self._copies, copy][-_MOST_COPIES:]
        return self.size

    @property
    def size(self) -> int:
        with self._lock:
            return sum(copy.size for copy in self._copies) + (self.corpus.size if self.corpus else 0)


def family_facts(chat: ChatTransaction) -> FamilyFacts:
    return chat.caches.facts.get(chat.row.family) or FamilyFacts()


def lore_through(
    chat: ChatTransaction, through: int, unclosed: Part | None = None, *, for_a_turn: bool = False
) -> Lore:
    """The lore of the scenes that end by a position, and of the piece of one that follows them.

    It has only what the chat's listener may know.
    A scene that awaits upkeep is left out. It is good until the transaction calls again or ends.
    """
    family = family_facts(chat)
    kept = family.take(chat.connection)  # Out meanwhile, so that an error leaves none half moved.
    if for_a_turn and kept.reader.facts_held > _MOST_FACTS_HELD and is_snapshot(chat.connection):
        kept.reader.let_go()
    lore = _moved(kept, chat, through, unclosed)
    kept.size = (
        _BYTES_A_FACT * (kept.reader.facts_held + lore.size)
        + kept.replacements.size
        + sum(
            _BYTES_A_LABEL * each.size + _BYTES_A_NAME * len(each.name_groups) for each in kept.fact_indexes
        )
    )
    chat.caches.facts.keep(chat.row.family, family, family.put_back(kept))
    may_differ = chat.listener.misses_something or (chat.listener.who and lore.registry.choices.has_pins)
    return lore.as_known_to(chat.listener) if may_differ else lore


def secrets_of(
    chat: ChatTransaction,
    unclosed: Part | None,
    others: list[tuple[int, Fact]],
    unsourced: Callable[[Fact], Fact],
) -> Secrets:
    """While the path only grows, only its new scenes are read. It is good until the transaction ends.

    `others` are secrets that no scene's recap may have, each with its position. `unsourced` gives what may be
    kept of a secret whose messages have changed.
    """
    family, choices = family_facts(chat), chat.choices.in_force()
    kept = family.take(chat.connection)
    closed = kept.reader.scenes(chat.connection, chat.row, chat.spans.top_level(), chat.end)
    scenes: list[Scene] = list(closed)
    if unclosed:
        chosen = {id_ for choice in choices.knowers for id_ in choice.fact.message_ids}
        facts = scene_facts(unclosed.recap)
        labelled = [
            p for p in facts if p.fact.line.kind != "quote" or not chosen.isdisjoint(p.fact.message_ids)
        ]
        scenes += [tuple(labelled)] if labelled else []
    outside = _outside_scenes(chat, choices, unsourced)
    outside += ((Placed(at, at, max(fact.message_ids, default=0), fact),) for at, fact in others)
    if outside:
        scenes = sorted([*filter(None, scenes), *outside], key=end_of)
    if kept.secrets.chosen != choices.knowers or kept.secrets.scenes != scenes[: len(kept.secrets.scenes)]:
        kept.secrets = Secrets(choices.knowers)
    if new := scenes[len(kept.secrets.scenes) :]:
        kept.secrets.read_on(new, chat.path.find)
    chat.caches.facts.keep(chat.row.family, family, family.put_back(kept))
    return kept.secrets


def _outside_scenes(
    chat: ChatTransaction, choices: Choices, unsourced: Callable[[Fact], Fact]
) -> list[Scene]:
    """Notes that say who knows them, and struck secrets, whose messages still tell them."""
    chosen = {(choice.fact.attribute, choice.fact.message_ids) for choice in choices.knowers}
    facts = [(note.place, note.fact) for note in choices.notes]
    facts += ((strike.place, fact) for strike in choices.strikes for fact in strike.facts)
    facts = [
        (at, fact) for at, fact in facts if fact.known_to or (fact.attribute, fact.message_ids) in chosen
    ]
    keys = chat.citable_keys(id_ for _, fact in facts for id_ in fact.message_ids)
    return [
        (Placed(at.position, at.position, at.newest_id, fact if holds(fact.line, keys) else unsourced(fact)),)
        for at, fact in facts
    ]


def file_closed_scenes(chat: ChatTransaction) -> None:
    """Does the long first filing, for which a reading transaction will do if all scenes have their recaps."""
    if not chat.spans.underived(1):
        lore_through(chat, END)


def has_lore_in_memory(chat: ChatTransaction) -> bool:
    return chat.caches.facts.get(chat.row.family) is not None


def forget_lore(chat: ChatTransaction) -> None:
    chat.caches.facts.forget(chat.row.family)


def _moved(kept: _Copy, chat: ChatTransaction, through: int, unclosed: Part | None) -> Lore:
    scenes = kept.reader.scenes(chat.connection, chat.row, chat.spans.top_level(), min(through, chat.end))
    if chat.is_behind:
        pieces = (SceneFacts.of(scene_facts(part.recap)) for part in skimmed_scenes(chat, through))
        scenes = [*(scenes if follows_its_patterns(chat) else ()), *pieces]
        scenes = sorted(filter(None, scenes), key=end_of)
    if unclosed:
        facts = scene_facts(unclosed.recap)
        if kept.unclosed is None or tuple(kept.unclosed) != facts:
            kept.unclosed = SceneFacts.of(facts)
        scenes.append(kept.unclosed)
    choices = chat.choices.through(through).in_force()
    keys = chat.citable_keys(choices.message_ids())
    replacements = kept.replacements.read(chat.documents)
    made_from = scenes, replacements.pairs, choices, keys, chat.settings, chat.count_tokens
    if kept.lore is None or kept.made_from != made_from:
        fact_index = kept.index_near(len(scenes))
        fact_index.hold(scenes)
        kept.lore = Lore(
            Registry(fact_index, choices, keys), replacements, len(scenes), chat.settings, chat.count_tokens
        )
        kept.made_from = made_from
    return kept.lore
