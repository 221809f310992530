"""Keeps recall's indexes in memory, and brings one up to date with its chat before each use.

A chapter whose recap is the same row as before has not changed. Anywhere else the revisions on the path are
compared with the index's, and only the text of new ones is read. Both ids are unique once committed, but
those of a transaction that is rolled back are used again, so only a reading transaction keeps its index.
"""

from dataclasses import dataclass, field

import numpy as np

from hitherto.jobs.open_chat import OpenChat
from hitherto.jobs.shelves import Shelf
from hitherto.memory.spans import END
from hitherto.recall.arrays import Array
from hitherto.recall.corpus import ENTRY, rows_of
from hitherto.recall.embeddings import Embeddings
from hitherto.recall.index import Index
from hitherto.store.recall import RecallTables

_SPARE_PASSAGES = 5000
_MESSAGES_IN_A_BATCH = 250

_Chapter = tuple[int, int, int | None]
"""(after, through, recap)"""
_Kin = tuple[str, tuple[str, ...], tuple[str, ...]]
"""A family, its patterns and its members with memory off. Chats that agree in these see the same text in a revision."""


@dataclass(frozen=True, slots=True)
class _Known:
    kin: _Kin
    index: Index = field(default_factory=Index)
    changes: int = -1
    chapters: frozenset[_Chapter] = frozenset()


class _Indexes(Shelf[_Known]):
    """By chat id."""

    def nearest(self, chat_id: str, kin: _Kin) -> _Known:
        """The chat's own index, or a relative's to start from."""
        if (own := self.get(chat_id)) and own.kin == kin:
            return own
        relative = next((known for known in self.of_family(kin[0]) if known.kin == kin), None)
        return _Known(kin, relative.index, chapters=relative.chapters) if relative else _Known(kin)


def current_index(chat: OpenChat, *, committed: bool) -> Index:
    """`committed` says that this transaction has written nothing, and never will."""
    indexes = chat.caches.of(_Indexes)
    row = chat.row if committed else chat.chats.get(chat.row.public_id)  # Writing leaves `changes` behind.
    known = indexes.nearest(row.public_id, (row.family, chat.settings.strip_patterns, chat.memory_off))
    if known.changes != row.changes:
        known = _updated(chat, known, row.changes)
        if committed and len(known.index.corpus.passages) > 2 * known.index.passage_count + _SPARE_PASSAGES:
            known = _updated(chat, _Known(known.kin), row.changes)  # Most of the corpus is off this path.
    if committed:
        index = known.index
        sizes = {id(index.corpus): index.corpus.size, id(index): index.size}
        indexes.keep(row.public_id, known, row.family, sizes)
    return known.index


def likeness(chat: OpenChat, index: Index, model: str, query: Array) -> Array | None:
    """Each passage's cosine with a query's vector, as far as the model has embedded the chat."""
    corpus = index.corpus
    with corpus.lock:
        held = corpus.embeddings
        if held is None or (held.model, held.dimensions) != (model, len(query)):
            held = corpus.embeddings = Embeddings(model, len(query), corpus.passages)
        lacking = held.lacking(index.entries)[["position", "first_row", "rows"]].tolist()
        rows = {position: (first, count) for position, first, count in lacking}
        for position, stored in RecallTables(chat.connection, chat.row).vectors(model, list(rows)):
            held.put(*rows[position], stored)
        return held.likeness(rows_of(index.entries), query)


def _updated(chat: OpenChat, known: _Known, changes: int) -> _Known:
    tables, index = RecallTables(chat.connection, chat.row), known.index
    ends, recaps = zip(*tables.chapters(), (END, None), strict=True)
    chapters = frozenset(zip((0, *ends), ends, recaps, strict=False))
    unknown = sorted(chapters - known.chapters)
    kept = np.ones(len(index.entries), np.bool_)
    added = [np.zeros(0, ENTRY)]
    with index.corpus.lock:
        for stretch in _joined(unknown):
            now = tables.revisions(*stretch)
            start, stop = np.searchsorted(index.positions, stretch, side="right")
            before = dict(index.entries[start:stop][["position", "revision"]].tolist())
            kept[start:stop] = [now.get(position) == revision for position, revision in before.items()]
            for run in _new_runs(now, before):
                messages = chat.path.between(run[0] - 1, run[-1])
                new = [(now[m.position], m) for m in messages if chat.remembers(m)]
                added.append(index.corpus.add(new, chat.stripped))
        index = index.changed(kept, np.concatenate(added))
    return _Known(known.kin, index, changes, chapters - {each for each in unknown if each[2] is None})


def _joined(chapters: list[_Chapter]) -> list[tuple[int, int]]:
    stretches: list[tuple[int, int]] = []
    for after, through, _ in chapters:
        start = stretches.pop()[0] if stretches and stretches[-1][1] == after else after
        stretches.append((start, through))
    return stretches


def _new_runs(now: dict[int, int], before: dict[int, int]) -> list[list[int]]:
    """The positions whose revision is new, in runs that have no known message between them."""
    runs: list[list[int]] = [[]]
    for position in sorted(now):
        is_new = before.get(position) != now[position]
        if runs[-1] and (not is_new or len(runs[-1]) == _MESSAGES_IN_A_BATCH):
            runs.append([])
        if is_new:
            runs[-1].append(position)
    return [run for run in runs if run]
