"""Searches many chats of one library at once, by one ranking. It loads NumPy.

Their records share a corpus and an index, so a search costs what it would in one chat of their joint length. Only the
chats that have changed are opened, and only ids are found: text is read through each chat's own pointers.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hitherto.engine.embedding import query_vectors
from hitherto.engine.fact_search import fact_entries, load_fact_vectors
from hitherto.engine.indexing import Entries, load_message_vectors, message_entries, searching
from hitherto.engine.transaction import ChatTransaction
from hitherto.memory.recaps import Fact
from hitherto.memory.spans import END
from hitherto.search.arrays import Array, no_numbers
from hitherto.search.facts import Scored, alike_elsewhere, in_rows, rank_facts, with_id
from hitherto.search.index import Corpus, Index
from hitherto.search.query import Query
from hitherto.search.ranking import Found, Ranking, best_messages, rank, relevant_passages
from hitherto.search.records import FACTS, MESSAGES, Layout
from hitherto.search.vectors import Embeddings
from hitherto.store.statements import is_snapshot


class FoundFact(NamedTuple):
    fact_id: int
    position: int
    """Where its scene ends."""
    score: float
    chat: int


class _Kind(NamedTuple):
    name: str
    layout: Layout
    follow: Callable[[ChatTransaction, Corpus, Entries], Entries]
    load_vectors: Callable[[ChatTransaction, Corpus, Entries, Embeddings], None]


_MESSAGES = _Kind("messages", MESSAGES, message_entries, load_message_vectors)
_FACTS = _Kind("facts", FACTS, lambda chat, corpus, _: fact_entries(chat, corpus), load_fact_vectors)


@dataclass(frozen=True, slots=True)
class JointIndex:
    index: Index
    profiles: object = None
    """The library's, which decide each chat's patterns without counting as a change of it."""
    members: Sequence[tuple[int, int]] = ()
    entries: dict[int, Entries] = field(default_factory=dict)
    chats: Array = field(default_factory=no_numbers)
    """For each entry of the index, the id of its chat's row."""


class Across:
    """`chat` is any of the snapshot's, and its embedding model counts. Embed the query first.

    `members` are the id and the count of changes of each chat's row, the oldest first. What relatives share is
    found once. The index is kept in memory under `name`.
    """

    def __init__(self, chat: ChatTransaction, name: str, members: Sequence[tuple[int, int]]) -> None:
        self._chat, self._name, self._members = chat.whole, name, members
        self._joints: dict[str, JointIndex] = {}
        self._opened: dict[int, ChatTransaction] = {}

    def open(self, member: int) -> ChatTransaction:
        if member not in self._opened:
            self._opened[member] = self._chat.open(self._chat.chats.numbered(member))
        return self._opened[member]

    def passages(self, query: Query, limit: int) -> list[Found]:
        """Those that are worth a place in a prompt, the best first."""
        return self._picked(query, limit, relevant_passages)

    def messages(self, query: Query, limit: int) -> list[Found]:
        """The best first, each with the stretch around its best passage."""
        return self._picked(query, limit, best_messages)

    def facts(self, query: Query) -> list[FoundFact]:
        """The best first. Whether one still stands is for its chat's lore to say."""
        joint, vectors = self._joint(_FACTS), query_vectors(self._chat, query.text)
        with self._searching(_FACTS, joint, vectors):
            return _placed(joint, rank_facts(joint.index, query, None if vectors is None else vectors[0]))

    def notes(self) -> list[FoundFact]:
        """All that people wrote, the newest first."""
        joint = self._joint(_FACTS)
        index, corpus = joint.index, joint.index.corpus
        with corpus.lock:
            found = in_rows(index, corpus.rows_of(index.slots[index.positions == END]))
        return _placed(joint, found)

    def alike(self, fact: Fact, limit: int) -> list[FoundFact]:
        """Those that have most of a fact's words, each scored by its share of what the fact itself would score."""
        joint = self._joint(_FACTS)
        return _placed(joint, alike_elsewhere(joint.index, fact, limit))

    def fact(self, fact_id: int) -> FoundFact | None:
        joint = self._joint(_FACTS)
        return next(iter(_placed(joint, with_id(joint.index, fact_id))), None)

    def has_facts_on(self, passage: Found) -> bool:
        joint = self._joint(_FACTS)
        corpus, id_ = joint.index.corpus, passage.message_id
        if not len(slots := joint.entries[passage.chat].slots):
            return False
        with corpus.lock:
            scenes = corpus.entries.values[slots]
        return bool(((scenes["first_cited"] <= id_) & (id_ <= scenes["last_cited"])).any())

    def _picked(self, query: Query, limit: int, pick: Callable[[Ranking, int], list[Found]]) -> list[Found]:
        joint, vectors = self._joint(_MESSAGES), query_vectors(self._chat, query.text)
        if not joint.index.row_count:
            return []
        with self._searching(_MESSAGES, joint, vectors):
            found = pick(rank(joint.index, query, vectors, None, limit), limit)
        placed = []
        for one in found:
            chat = int(joint.chats[at := len(joint.chats) - 1 - one.age])
            positions = joint.entries[chat].positions
            age = len(positions) - 1 - int(positions.searchsorted(joint.index.positions[at]))
            placed.append(one._replace(age=age, chat=chat))
        return placed

    def _searching(
        self, kind: _Kind, joint: JointIndex, vectors: Array | None
    ) -> AbstractContextManager[None]:
        def load(held: Embeddings) -> None:
            for member, changes in self._members:
                if held.looked.get(member) != changes:
                    kind.load_vectors(self.open(member), joint.index.corpus, joint.entries[member], held)

        return searching(self._chat, joint.index.corpus, f"{kind.name} across {self._name}", vectors, load)

    def _joint(self, kind: _Kind) -> JointIndex:
        if kind.name in self._joints:
            return self._joints[kind.name]
        cache, key = self._chat.caches.joint_indexes, f"{kind.name} of {self._name}"
        joint = self._updated(kind, cache.get(key) or JointIndex(Index(Corpus(kind.layout))))
        if is_snapshot(self._chat.connection):
            if joint.index.corpus.is_mostly_unused:
                joint = self._updated(kind, JointIndex(Index(Corpus(kind.layout))))
            cache.keep(key, joint, 2 * joint.index.size + joint.index.corpus.size)
        self._joints[kind.name] = joint
        return joint

    def _updated(self, kind: _Kind, known: JointIndex) -> JointIndex:
        profiles, corpus = self._chat.preferences.profiles.everything(), known.index.corpus
        if (is_as_set := profiles == known.profiles) and self._members == known.members:
            return known
        entries, none = {}, Entries()
        for member, changes in self._members:
            own = known.entries.get(member, none)
            is_current = is_as_set and own.changes == changes
            entries[member] = own if is_current else kind.follow(self.open(member), corpus, own)
        slots = np.concatenate([none.slots, *(own.slots for own in entries.values())])
        positions = np.concatenate([none.positions, *(own.positions for own in entries.values())])
        chats = np.repeat(np.fromiter(entries, np.int64), [len(own.slots) for own in entries.values()])
        is_used = np.zeros(slots.max(initial=0) + 1, np.bool_)
        is_used[slots] = True
        if np.count_nonzero(is_used) < len(slots):
            firsts = np.sort(np.unique(slots, return_index=True)[1])
            slots, positions, chats = slots[firsts], positions[firsts], chats[firsts]
        return JointIndex(
            known.index.moved_to(slots, positions), profiles, list(self._members), entries, chats
        )


def _placed(joint: JointIndex, found: Sequence[Scored]) -> list[FoundFact]:
    positions, chats = joint.index.positions, joint.chats
    return [FoundFact(id_, int(positions[at]), score, int(chats[at])) for at, _, id_, score in found]
