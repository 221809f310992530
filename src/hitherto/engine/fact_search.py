"""Searches a chat's facts by their words, cues and meaning. It loads NumPy."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np

from hitherto.engine.embedding import query_vector
from hitherto.engine.fact_cache import family_facts, lore_through
from hitherto.engine.indexing import Entries, pairs, searching, slots_of, unembedded
from hitherto.engine.notes import own_facts
from hitherto.engine.transaction import ChatTransaction
from hitherto.facts.choices import Choices
from hitherto.facts.entries import Lore
from hitherto.facts.index import Placed, SceneFacts
from hitherto.memory.recaps import Fact
from hitherto.memory.spans import END, SCENE
from hitherto.search.arrays import Array, places_in
from hitherto.search.facts import FactTable, rank_facts
from hitherto.search.index import Corpus, Index
from hitherto.search.query import Query
from hitherto.search.records import FACTS, RECORD_VERSION, Record, facts_record
from hitherto.search.vectors import Embeddings
from hitherto.store.fact_vectors import FactVectors
from hitherto.store.facts import Facts, load_choices
from hitherto.store.search import RecallTables
from hitherto.timeline.messages import GAP

_GAP_WORTH_READING = 128 * GAP
_BY_CONTENT = 0
"""In place of a recipe, for the facts that are in no stored recap."""


def best_facts(chat: ChatTransaction, lore: Lore, query: Query) -> Iterator[tuple[Placed, float]]:
    """Those that stand and bear on a query, with their scores. An outdated one leads to what replaced it."""
    table, vector = table_of(chat, lore), query_vector(chat, query.text)
    index = table.index
    if not index.row_count:
        return
    load = partial(load_fact_vectors, chat, index.corpus, index)
    with searching(chat, index.corpus, f"facts of {chat.row.family}", vector, load):
        found = rank_facts(index, query, vector)
    given = set()
    for placed, score in table.placed(found):
        if (fact := as_it_stands(lore, placed.fact, placed)) and fact.text not in given:
            given.add(fact.text)
            if fact is not placed.fact:  # A quote may stand in for what replaced it, and is not in the table.
                placed = lore.filed(fact) or table.place_of(fact.id) or placed._replace(fact=fact)
            yield placed, score


def as_it_stands(lore: Lore, fact: Fact, filed: Placed | None = None) -> Fact | None:
    """The fact or what replaced it, if that may be sent."""
    passed = set()
    while fact.id not in passed and (newer := lore.replacing(fact)):
        passed.add(fact.id)
        fact = newer
    return fact if lore.may_send(fact, None if passed else filed) else None


def table_of(chat: ChatTransaction, lore: Lore) -> FactTable:
    """It is kept with the lore's fact index, and a family's tables share a corpus."""
    fact_index, family = lore.registry.fact_index, family_facts(chat)
    before: FactTable | None = fact_index.table
    if before and before.made_of == fact_index.scenes:
        return before
    if family.corpus is None or family.corpus.is_mostly_unused:
        family.corpus = Corpus(FACTS)
    corpus = family.corpus
    before = before if before and before.index.corpus is corpus else None
    index, known = (before.index, before.slots_by_scene) if before else (Index(corpus), {})
    own = fact_index.scenes[-1]
    new = [scene for scene in fact_index.scenes if id(scene) not in known]
    known = known | dict.fromkeys(map(id, new), -1) | _slots(chat, corpus, new)
    slots = {id(scene): known[id(scene)] for scene in fact_index.scenes}
    scenes = [scene for scene in fact_index.scenes if slots[id(scene)] >= 0]
    positions = np.array([END if scene is own else scene.outline.last for scene in scenes], np.int64)
    index = index.moved_to(np.array([slots[id(scene)] for scene in scenes], np.int64), positions)
    fact_index.table = table = FactTable(scenes, index, fact_index.scenes, slots)
    chat.caches.facts.keep(chat.row.family, family, family.size)
    return table


def fact_entries(chat: ChatTransaction, corpus: Corpus) -> Entries:
    """Those of the scenes that have their recaps, and what people wrote. It needs no upkeep."""
    texts = pairs(RecallTables(chat.connection, chat.row).recaps())
    slots, positions = _stored_slots(chat, corpus, texts), texts[:, 0]
    if load_choices(chat.documents) != Choices() and (own := own_facts(chat, lore_through(chat, END))):
        slots, positions = np.append(slots, _slot_by_content(corpus, own)), np.append(positions, END)
    has_facts = corpus.row_counts.values[slots] > 0
    return Entries(slots[has_facts], positions[has_facts], chat.row.changes)


def load_fact_vectors(
    chat: ChatTransaction, corpus: Corpus, entries: Entries | Index, held: Embeddings
) -> None:
    """As far as the model has embedded the chat's facts. Hold the corpus's lock."""
    tables = FactVectors(chat.connection, chat.row)
    for places in unembedded(chat, corpus, held, entries.slots):
        slots, positions = entries.slots[places], entries.positions[places].tolist()
        stretch = chat.bounds(SCENE, positions[0])[0] + 1, chat.bounds(SCENE, positions[-1])[1]
        stored = [
            (ids, body)
            for ids, body in tables.between(held.model, *stretch)
            if len(body) == len(ids) * held.dimensions
        ]
        vectors = np.frombuffer(b"".join(body for _, body in stored), np.int8).reshape(-1, held.dimensions)
        rows = corpus.rows_of(slots)
        ids = np.fromiter(chain.from_iterable(ids for ids, _ in stored), np.int64)
        found = places_in(ids, corpus.rows.values["id"][rows])
        held.put(rows[found >= 0], vectors[found[found >= 0]])
        # Not while only the facts that an earlier version shares with it have vectors.
        held.is_filled.values[slots] = True
        held.is_filled.values[corpus.row_slots.values[rows[found < 0]]] = False


def _slots(chat: ChatTransaction, corpus: Corpus, scenes: Sequence[SceneFacts]) -> dict[int, int]:
    """By `id`, for those that have more than quotes."""
    written = [scene for scene in scenes if scene.has_more_than_quotes]
    stored = [scene for scene in written if scene.recap]
    slots = _stored_slots(chat, corpus, pairs([(scene.outline.last, scene.recap) for scene in stored]))
    known = dict(zip(map(id, stored), slots.tolist(), strict=True))
    return known | {
        id(scene): _slot_by_content(corpus, tuple(scene)) for scene in written if id(scene) not in known
    }


def _stored_slots(chat: ChatTransaction, corpus: Corpus, texts: Array) -> Array:
    def make(some: Array) -> dict[int, Record]:
        through = chat.whole.bounds(SCENE, int(some[-1, 0]))[1]  # Its last message may be gone.
        scenes = Facts(chat.connection, chat.row).of_scenes(int(some[0, 0]) - 1, through)
        return {recap: facts_record(scenes[recap]) for recap in some[:, 1].tolist()}

    # All the scenes between two of a run are read too.
    runs = np.split(texts, np.flatnonzero(np.diff(texts[:, 0]) > _GAP_WORTH_READING) + 1)
    return np.concatenate([slots_of(chat, corpus, "facts", RECORD_VERSION, run, make) for run in runs])


def _slot_by_content(corpus: Corpus, scene: tuple[Placed, ...]) -> int:
    with corpus.lock:
        known, key = corpus.slots[_BY_CONTENT], hash(scene)
        if key not in known:
            known[key] = corpus.add([facts_record(scene)])[0]
        return known[key]
