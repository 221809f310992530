"""What a library keeps in memory between calls, under one limit for the whole process."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Mapping, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, Generic, TypeVar
from weakref import ref

import cachetools

from hitherto.settings.patterns import Stripper
from hitherto.store.search import Kind, StoredRecord
from hitherto.text.memo import Memo

if TYPE_CHECKING:
    from hitherto.engine.fact_cache import FamilyFacts
    from hitherto.engine.indexing import FamilyIndexes
    from hitherto.engine.search_across import JointIndex
    from hitherto.memory.story import RunningRecap
    from hitherto.prompt.activation.matching import Book
    from hitherto.prompt.activation.scan import Effects
    from hitherto.search.arrays import Array
    from hitherto.search.records import Record
    from hitherto.search.vectors import Embeddings
    from hitherto.store.pools import Member

K = TypeVar("K")
V = TypeVar("V")

_MOST_BYTES = 700_000_000
"""By estimate. With a large model's facts, a chat of 2,000 messages takes 6 MB, and its vectors 9."""
_ALWAYS_KEPT = 5
"""Of vectors and of the rest, the latest, however large: what one chat and its pool need."""
_FULL_MEMO_BYTES = 12_000_000


class Caches:
    """A library's own, so that nothing outlives an Incognito library.

    Threads read at different snapshots, another process may write at any time and a transaction may be rolled
    back. So each of these is either keyed by content or checked against the database on each use.
    """

    def __init__(self) -> None:
        self._memo: SizedCache[Memo] = SizedCache()
        self.facts: SizedCache[FamilyFacts] = SizedCache()
        self.search_indexes: SizedCache[FamilyIndexes] = SizedCache()
        self.joint_indexes: SizedCache[JointIndex] = SizedCache()
        self.vectors: SizedCache[Embeddings] = SizedCache(ageing=20)
        """They are half of a chat's size, and the quickest to read again. So they make room sooner."""
        self.unstored = Unstored()
        self.lorebooks: LRUCache[tuple[str, int], Book] = LRUCache(128)
        """Compiled, by name and version."""
        self.lorebook_replays: LRUCache[object, Effects] = LRUCache(256)
        self.user_message_tallies: LRUCache[str, tuple[int, int, int]] = LRUCache(256)
        self.running_recaps: LRUCache[tuple[object, ...], RunningRecap] = LRUCache(512)
        """By all that they were made from."""
        self.embedded_chapters: LRUCache[tuple[str, str], Sequence[Sequence[int]]] = LRUCache(512)
        """By chat and key of vectors, its chapters when it last lacked none."""
        self.embedding_models: LRUCache[str, tuple[object, str]] = LRUCache(4096)
        """For each chat, how its messages stood and the model that suited it then."""
        self.query_vectors: LRUCache[tuple[str, str], Array] = LRUCache(64)
        """By model and query."""
        self.note_vectors: LRUCache[tuple[str, str], Array] = LRUCache(1024)
        """By model and text."""
        self.played_last: LRUCache[tuple[Member, ...], Member] = LRUCache(4096)
        """Of a family's chats in a pool, as they stood, the one that counts."""
        self.caught_up: dict[int, int] = {}
        """For each chat that others search, the count of changes at which it was last made ready for that."""
        self.embedder_rests_until: dict[str, float] = {}
        self.chat_endings: dict[str, Any] = {}
        """By which the proxy knows a chat again."""
        self.stripper = Stripper()

    @property
    def memo(self) -> Memo:
        """For the layers below the engine, whose pure functions know no library."""
        memo = self._memo.get("")
        if memo is None:
            self._memo.keep("", memo := Memo(), _FULL_MEMO_BYTES)
        return memo

    def clear(self) -> None:
        for cache in vars(self).values():
            if isinstance(cache, SizedCache | LRUCache | Unstored | dict):
                cache.clear()


class Unstored:
    """The index's records that were made in a snapshot, which cannot store them."""

    def __init__(self) -> None:
        self._records: dict[Kind, dict[int, StoredRecord]] = {}
        self._lock = threading.Lock()

    def add(self, kind: Kind, recipe: int, by_id: Mapping[int, "Record"]) -> None:
        with self._lock:
            self._records.setdefault(kind, {}).update((id_, (recipe, *one)) for id_, one in by_id.items())

    def take(self, least: int) -> dict[Kind, dict[int, StoredRecord]]:
        """All of them, unless they are fewer than `least`."""
        with self._lock:
            if sum(map(len, self._records.values())) < least:
                return {}
            taken, self._records = self._records, {}
            return taken

    def clear(self) -> None:
        self.take(0)


class LRUCache(cachetools.LRUCache[K, V]):
    """For small things, limited by their number. Threads may share it through `get`, `[key] =` and `clear`."""

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self._lock = threading.RLock()

    if not TYPE_CHECKING:  # It keeps the base's overloads.

        def get(self, key, default=None):
            with self._lock:
                return super().get(key, default)

    def __setitem__(self, key: K, value: V) -> None:
        with self._lock:
            super().__setitem__(key, value)

    def clear(self) -> None:
        with self._lock:
            super().clear()


class SizedCache(Generic[V]):
    """For large things, by family. Whatever was used longest ago, in any library, makes room."""

    def __init__(self, *, ageing: int = 1) -> None:
        """`ageing` is how many times the time since a thing's last use counts."""
        self._things: dict[str, V] = {}
        self._ref, self._ageing = ref(self), ageing

    def get(self, family: str) -> V | None:
        with _sizes.lock:
            thing = self._things.get(family)
            if thing is not None:
                _sizes.add(
                    self._ageing, (self._ref, family), _sizes.remove(self._ageing, (self._ref, family))
                )
            return thing

    def keep(self, family: str, thing: V, size: int) -> None:
        with _sizes.lock:
            self.forget(family)
            self._things[family] = thing
            _sizes.add(self._ageing, (self._ref, family), size)
            _sizes.make_room()

    def forget(self, family: str) -> None:
        with _sizes.lock:
            _sizes.remove(self._ageing, (self._ref, family))
            self._things.pop(family, None)

    def clear(self) -> None:
        for family in list(self._things):
            self.forget(family)


_Place = tuple[ref[SizedCache[Any]], str]


class _Sizes:
    """It holds only numbers, so it keeps no library's text alive. Hold `lock` to use it."""

    def __init__(self, limit: int) -> None:
        self.limit, self.total, self.lock = limit, 0, threading.RLock()
        self._clock = count()
        self._held: defaultdict[int, OrderedDict[_Place, tuple[int, int]]] = defaultdict(OrderedDict)
        """By their ageing, the last use and the size of each, the oldest first."""

    def add(self, ageing: int, place: _Place, size: int) -> None:
        self._held[ageing][place] = next(self._clock), size
        self.total += size

    def remove(self, ageing: int, place: _Place) -> int:
        _, size = self._held[ageing].pop(place, (0, 0))
        self.total -= size
        return size

    def make_room(self) -> None:
        now = next(self._clock)
        while self.total > self.limit:
            oldest = {one: next(iter(held)) for one, held in self._held.items() if len(held) > _ALWAYS_KEPT}
            if not oldest:
                return
            ageing = max(oldest, key=lambda one: one * (now - self._held[one][oldest[one]][0]))
            self.remove(ageing, oldest[ageing])
            cache, family = oldest[ageing]
            if (alive := cache()) is not None:
                alive.forget(family)


_sizes = _Sizes(_MOST_BYTES)
