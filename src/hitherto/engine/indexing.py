"""Brings a chat's index in memory up to date before each use, from the records that are stored. It loads NumPy.

A record that is not stored is made from its text, and left for `store_index`. Records are known by the id of their
text. Those of a transaction that is rolled back are used again, so only a snapshot notes which it has read.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, repeat
from weakref import ref

import numpy as np

from hitherto.engine.embedding import model_in_use, vectors_key
from hitherto.engine.transaction import ChatTransaction
from hitherto.memory.spans import END
from hitherto.search.arrays import Array, no_numbers
from hitherto.search.index import Corpus, Index
from hitherto.search.passages import CUT_VERSION
from hitherto.search.records import MESSAGES, RECORD_VERSION, Record, message_record, no_record
from hitherto.search.vectors import Embeddings
from hitherto.store.search import Kind, RecallTables
from hitherto.store.statements import is_snapshot
from hitherto.text.hashing import digest
from hitherto.text.story import STORY_VERSION

# Reading records, and their vectors.


_RECORDS_AT_ONCE = 4000
_TEXTS_AT_ONCE = 250
_VECTORS_AT_ONCE = 8000
_GAP_WORTH_READING = 8


def _stretches(places: Array, most: int) -> Iterator[Array]:
    """Some ascending places in runs that one query can read, the last first."""
    stop = len(places)
    for start in (*(np.flatnonzero(np.diff(places) > _GAP_WORTH_READING) + 1)[::-1].tolist(), 0):
        for end in range(stop, start, -most):
            yield places[max(end - most, start) : end]
        stop = start


def slots_of(
    chat: ChatTransaction,
    corpus: Corpus,
    kind: Kind,
    recipe: int,
    texts: Array,
    make: Callable[[Array], Mapping[int, Record]],
) -> Array:
    """For some texts, each a position and an id, in order. `make` gives by id the records of a run of them."""
    positions, ids = texts.T
    tables, committed = RecallTables(chat.connection, chat.row), is_snapshot(chat.connection)
    with corpus.lock:
        known = corpus.slots[recipe]
        slots = np.fromiter(map(known.get, ids.tolist(), repeat(-1)), np.int64, len(ids))
        for places in reversed(list(_stretches(np.flatnonzero(slots < 0), _RECORDS_AT_ONCE))):
            stored = tables.records(kind, recipe, int(positions[places[0]]) - 1, int(positions[places[-1]]))
            records: dict[int, Sequence[object]] = {row[0]: row[1:] for row in stored}
            wanted = ids[places].tolist()
            for lacking in _stretches(places[[id_ not in records for id_ in wanted]], _TEXTS_AT_ONCE):
                records |= (made := make(texts[lacking]))
                if committed:
                    chat.caches.unstored.add(kind, recipe, made)
            added = corpus.add([records[id_] for id_ in wanted])
            slots[places] = np.arange(added.start, added.stop)
            if committed:
                known.update(zip(wanted, added, strict=True))
    return slots


@contextmanager
def searching(
    chat: ChatTransaction, corpus: Corpus, name: str, query: Array | None, load: Callable[[Embeddings], None]
) -> Iterator[None]:
    """Holds the corpus's lock and, if the query has vectors, its embeddings, which are cached under the name."""
    with corpus.lock:
        if query is not None:
            held, model, dimensions = corpus.embeddings(), model_in_use(chat), query.shape[-1]
            if held is None or (held.model, held.dimensions) != (model, dimensions):
                corpus.embeddings = ref(held := Embeddings(model, dimensions))
            held.grow_to(len(corpus.entries), len(corpus.rows))
            load(held)
            chat.caches.vectors.keep(name, held, held.size)
        yield


def unembedded(chat: ChatTransaction, corpus: Corpus, held: Embeddings, slots: Array) -> Iterator[Array]:
    """Runs of places among a chat's entries whose vectors the caller is to look for, the newest first.

    Texts are embedded in that order too. So after a first look at all of them, a long run without any ends it.
    """
    is_first, missed = chat.row.id not in held.looked, 0
    lacking = np.flatnonzero(~held.is_filled.values.take(slots))
    lacking = lacking[corpus.row_counts.values.take(slots[lacking]) > 0]
    most = _VECTORS_AT_ONCE * len(corpus.entries) // max(len(corpus.rows), 1) + 1
    for places in _stretches(lacking, most if is_first else min(most, _TEXTS_AT_ONCE)):
        yield places
        missed += len(places) * (not held.is_filled.values[slots[places]].any())
        if missed >= _TEXTS_AT_ONCE and not is_first:
            break
    held.looked[chat.row.id] = chat.row.changes


# Following a chat's path. A chapter whose recap is the same row as before has not changed.


_Chapter = tuple[int, int, int | None]
"""(after, through, recap)"""


@dataclass(frozen=True, slots=True)
class Entries:
    """What one chat has in a corpus, in story order."""

    slots: Array = field(default_factory=no_numbers)
    positions: Array = field(default_factory=no_numbers)
    changes: int = -1
    recipe: int = 0
    chapters: frozenset[_Chapter] = frozenset()


def _recipe(chat: ChatTransaction) -> int:
    """Chats that agree in it make the same record of a message."""
    return digest(RECORD_VERSION, CUT_VERSION, STORY_VERSION, chat.patterns_key, chat.memory_off)


def message_entries(chat: ChatTransaction, corpus: Corpus, known: Entries) -> Entries:
    """`known` is the chat's own from an earlier time, or a relative's."""
    tables, recipe = RecallTables(chat.connection, chat.row), _recipe(chat)
    known = known if known.recipe == recipe else Entries()
    ends, recaps = zip(*tables.chapters(), (END, None), strict=True)
    chapters = frozenset(zip((0, *ends), ends, recaps, strict=False))
    unknown = sorted(chapters - known.chapters)

    def make(texts: Array) -> dict[int, Record]:
        revisions = dict(texts.tolist())
        return {
            revisions[m.position]: message_record(m, chat.story_text(m)) if chat.remembers(m) else no_record()
            for m in chat.path.between(min(revisions) - 1, max(revisions))
            if m.position in revisions
        }

    slots, positions, kept_from = list[Array](), list[Array](), 0
    for stretch in _joined(unknown):
        start, stop = np.searchsorted(known.positions, stretch, side="right").tolist()
        texts = pairs(tables.revisions(*stretch))
        slots += known.slots[kept_from:start], slots_of(chat, corpus, "messages", recipe, texts, make)
        positions += known.positions[kept_from:start], texts[:, 0]
        kept_from = stop
    settled = chapters - {each for each in unknown if each[2] is None}
    return Entries(np.concatenate(slots), np.concatenate(positions), chat.row.changes, recipe, settled)


def pairs(rows: Sequence[Sequence[int]]) -> Array:
    return np.fromiter(chain.from_iterable(rows), np.int64, 2 * len(rows)).reshape(-1, 2)


def _joined(chapters: list[_Chapter]) -> list[tuple[int, int]]:
    stretches: list[tuple[int, int]] = []
    for after, through, _ in chapters:
        start = stretches.pop()[0] if stretches and stretches[-1][1] == after else after
        stretches.append((start, through))
    return stretches


def load_message_vectors(
    chat: ChatTransaction, corpus: Corpus, entries: Entries | Index, held: Embeddings
) -> None:
    """As far as the model has embedded the chat. Hold the corpus's lock."""
    tables, key = RecallTables(chat.connection, chat.row), vectors_key(chat, held.model)
    for places in unembedded(chat, corpus, held, entries.slots):
        positions, slots = entries.positions[places].tolist(), entries.slots[places]
        stored = {row[0]: row[1] for row in tables.vectors(key, positions[0] - 1, positions[-1])}
        bodies = [stored.get(position, b"") for position in positions]
        # One of another size is from another model, which a server had under the same name.
        fits = np.fromiter(map(len, bodies), np.int64) == corpus.row_counts.values[slots] * held.dimensions
        joined = b"".join(body for body, wanted in zip(bodies, fits.tolist(), strict=True) if wanted)
        held.put(corpus.rows_of(slots[fits]), np.frombuffer(joined, np.int8).reshape(-1, held.dimensions))
        held.is_filled.values[slots[fits]] = True


# A family's indexes, which share a corpus.


_MOST_BRANCHES = 16

FamilyIndexes = dict[str, tuple[Entries, Index]]
"""By chat id, the last used last. It is replaced, never changed."""


def current_index(chat: ChatTransaction) -> Index:
    if chat.end != END:
        whole = current_index(chat.whole)
        stop = np.searchsorted(whole.positions, chat.end, side="right")
        return whole.moved_to(whole.slots[:stop], whole.positions[:stop])
    committed, row = is_snapshot(chat.connection), chat.row
    family = chat.caches.search_indexes.get(row.family) or {}
    own = family.get(row.public_id)
    entries, index = own or next(reversed(family.values()), None) or (Entries(), Index(Corpus(MESSAGES)))
    # A transaction that writes leaves its row's `changes` behind.
    if not (own and committed and (entries.changes, entries.recipe) == (row.changes, _recipe(chat))):
        entries, index = _updated(chat, entries, index)
        if committed and index.corpus.is_mostly_unused:
            entries, index = _updated(chat, Entries(), Index(Corpus(MESSAGES)))
    if committed:
        others = [pair for pair in family.items() if pair[0] != row.public_id]
        family = dict([*others, (row.public_id, (entries, index))][-_MOST_BRANCHES:])
        sizes = {id(part): part.size for _, each in family.values() for part in (each, each.corpus)}
        chat.caches.search_indexes.keep(row.family, family, sum(sizes.values()))
    return index


def _updated(chat: ChatTransaction, known: Entries, index: Index) -> tuple[Entries, Index]:
    entries = message_entries(chat, index.corpus, known)
    return entries, index.moved_to(entries.slots, entries.positions)
