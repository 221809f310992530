"""Which facts have made which untrue. Only hashes are stored, and they count only on a path that has both facts.

A scene's facts are compared with those that look alike once the scene is written, in a later call. So the
order in which scenes are written does not matter, and no scene is written in sight of what came after it.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

from hitherto.memory.recaps import Fact
from hitherto.text.cached import cached_property
from hitherto.text.hashing import digest
from hitherto.text.memo import memoize

_WORD = re.compile(r"\w{3,}")
_STEM_LETTERS = 5
_LEAST_IN_COMMON = 0.5

Citing = Callable[[int], Sequence[Fact]]
"""The facts of a path that rest on a message's key."""


@memoize(1024)
def _words_of(text: str) -> frozenset[str]:
    stems = {word[:_STEM_LETTERS] for word in _WORD.findall(text.casefold())} or {text}
    return frozenset(map(_hash_of, stems))


@memoize(8192)
def _hash_of(stem: str) -> str:
    return f"{digest(stem) % 2**16:x}"


class Trace(NamedTuple):
    """Finds a fact again, also after its scene has been written in other words."""

    basis: tuple[int, ...]
    words: str
    """Their hashes, with spaces between them."""
    message_ids: tuple[int, ...] = ()

    @classmethod
    def of(cls, fact: Fact) -> "Trace":
        return cls(fact.line.basis, " ".join(sorted(_words_of(fact.text))), fact.message_ids)

    def in_common(self, fact: Fact) -> float:
        own, theirs = self.words.split(), _words_of(fact.text)
        return 2 * len(theirs.intersection(own)) / (len(theirs) + len(own))

    def among(self, citing: Citing) -> Fact | None:
        # Where one of its messages is gone, so is the fact, and the most alike would be another.
        found = [citing(key) for key in self.basis]
        best = max(chain(*found), key=self.in_common) if found and all(found) else None
        return best if best and self.in_common(best) >= _LEAST_IN_COMMON else None


@dataclass(frozen=True)
class Replacements:
    """Field names are the stored format's."""

    pairs: tuple[tuple[Trace, Trace], ...] = ()
    """A newer fact, and an older one that it makes untrue."""
    unchecked: tuple[int, ...] = ()
    """The last positions of the scenes whose facts have yet to be compared."""

    def with_answers(self, outdated: Iterable[tuple[Fact, Fact]], checked: Sequence[int]) -> "Replacements":
        pairs = dict.fromkeys(self.pairs)
        for new, old in ((Trace.of(new), Trace.of(old)) for new, old in outdated):
            # What the old one replaced stays replaced, even if the old one's message goes.
            pairs |= dict.fromkeys([(new, old), *((new, older) for by, older in pairs if by == old)])
        return Replacements(tuple(pairs), tuple(at for at in self.unchecked if at not in checked))

    def with_scene(self, last_position: int) -> "Replacements":
        return replace(self, unchecked=tuple(sorted({*self.unchecked, last_position})))

    def without(self, is_gone: Callable[[Trace], bool]) -> "Replacements":
        """Hashes of words can be guessed at, so a pair is stored no longer than its messages are."""
        return replace(self, pairs=tuple(pair for pair in self.pairs if not any(map(is_gone, pair))))

    def bear_on(self, key: int) -> bool:
        """Whether a fact that rests on a message may be outdated."""
        return key in self._by_older_source

    def may_replace(self, fact: Fact) -> bool:
        """It reads no other fact."""
        pairs = (pair for key in fact.line.basis for pair in self._by_older_source.get(key, ()))
        return any(old.in_common(fact) >= _LEAST_IN_COMMON for _, old in pairs)

    def replaced(self, key: int, citing: Citing) -> dict[int, Fact]:
        """By id, for each outdated fact that rests on a message, the latest that makes it untrue."""
        found = ((new.among(citing), old.among(citing)) for new, old in self._by_older_source.get(key, ()))
        return {old.id: new for new, old in found if new and old and new.id != old.id}

    @cached_property
    def _by_older_source(self) -> dict[int, list[tuple[Trace, Trace]]]:
        found: dict[int, list[tuple[Trace, Trace]]] = {}
        for new, old in self.pairs:
            for key in old.basis:
                found.setdefault(key, []).append((new, old))
        return found
