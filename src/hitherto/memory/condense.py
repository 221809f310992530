"""Chooses the lines that best tell a story within a budget."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from hitherto.memory.recaps import Fact, Line
from hitherto.text.everyday_words import EVERYDAY_WORDS
from hitherto.text.names import capitalised_words
from hitherto.text.tokens import TokenCounter
from hitherto.text.words import content_words

DESCRIPTION = "description"
"""The attribute of a fact that only says what something is. Passers-by get one too."""

_SHARE_FOR_NAMES = 0.4
"""The plot comes first. This much of the budget may then go to recurring names that it left out."""
_NAME_IN_PLOT = 3.0
_NAME_LEFT_OUT = 200.0
_NAME_FROM_FACTS = 0.3
"""The share of that for a name that recurs within its scene, but is in only one of the lines."""

_ANY_LINE = 3.0
_ANY_WORD = 0.4
"""A word is worth this much, and more for each group that comes back to it."""
_ONCE_TOLD = 0.8
"""The share of its value that a word keeps each time a chosen line has it."""

_LINE_OVERHEAD = 10
"""Tokens added to each line's cost, so that a few full lines beat many scraps."""
_CROWDING = 0.1
"""How much each line that a group already has counts against its next."""
_RECENCY = 0.15
_PREMISE = 0.4
"""The bonus for the first group's lines, which say what the story is about."""
_THREAD_GROUPS = 6
_OPENS_THREAD = 0.4
"""The bonus for being first to speak of something that `_THREAD_GROUPS` groups speak of."""
_SAME_MATTER = 0.6
"""A later line supersedes an earlier one if it has this share of its words."""


class _Wording(NamedTuple):
    speaker: str
    words: frozenset[str]
    terms: frozenset[str]
    """The words, without the everyday ones."""
    names: frozenset[str]


@dataclass(slots=True)
class _Candidate:
    position: int
    group: int
    line: Line
    wording: _Wording
    cost: int
    appeal: float = 0.0
    chosen: bool = False


def condense(
    groups: Sequence[Sequence[Line]], budget: int, count: TokenCounter, facts: Iterable[Fact] = ()
) -> list[list[Line]]:
    """The chosen lines of each group, in order. A line costs its count and one more.

    Each group gets a line if that can be done. Notes come next, then whatever tells most that is new.
    The groups' `facts` show which names matter more than the lines let on.
    """
    costs = [[count(line.text) + 1 for line in lines] for lines in groups]
    if sum(map(sum, costs)) <= budget:
        return [list(lines) for lines in groups]
    choice = _Choice(groups, costs, budget, facts)
    choice.give_each_group_a_line()
    choice.fill(leaving=int(budget * _SHARE_FOR_NAMES))
    choice.name_value = _NAME_LEFT_OUT
    choice.fill(leaving=0)
    return [[candidate.line for candidate in group if candidate.chosen] for group in choice.groups]


class _Choice:
    def __init__(
        self, groups: Sequence[Sequence[Line]], costs: list[list[int]], budget: int, facts: Iterable[Fact]
    ) -> None:
        self.groups: list[list[_Candidate]] = [[] for _ in groups]
        self._all: list[_Candidate] = []
        self._room = budget
        self.name_value = _NAME_IN_PLOT
        self._taken = [0] * len(groups)
        for group, lines in enumerate(groups):
            for line, cost in zip(lines, costs[group], strict=True):
                self._all.append(_Candidate(len(self._all), group, line, _read(line.text), cost))
                self.groups[group].append(self._all[-1])
        spread = Counter(chain.from_iterable({t for c in g for t in c.wording.terms} for g in self.groups))
        self._values = {term: _ANY_WORD + math.log(times) ** 2 for term, times in spread.items()}
        self._untold_names = _recurring_names([candidate.wording for candidate in self._all], facts)
        threads = {term for term, times in spread.items() if times >= _THREAD_GROUPS}
        for candidate in self._all:
            opened = threads & candidate.wording.terms
            threads -= opened
            bonus = _OPENS_THREAD * min(len(opened), 2) + _RECENCY * candidate.position / len(self._all)
            bonus += _PREMISE * (candidate.group == 0)
            candidate.appeal = candidate.line.weight**1.5 * (1 + bonus) / (candidate.cost + _LINE_OVERHEAD)

    def give_each_group_a_line(self) -> None:
        """Where not all can have one, the latest groups are served first."""
        cheapest = [min((candidate.cost for candidate in group), default=0) for group in self.groups]
        reserved = sum(cheapest)
        corrections = []
        for group, least in zip(reversed(self.groups), reversed(cheapest), strict=True):
            reserved -= least
            limit = min(self._room, max(least, self._room - reserved))
            if ranked := sorted((c for c in group if c.cost <= limit), key=self._rank):
                best = next((c for c in ranked if self._last_word(c) is c), None)
                if not best:
                    corrections.append(self._last_word(ranked[0]))
                self._take(best or ranked[0])
        for correction in corrections:
            self._take(correction)

    def fill(self, leaving: int) -> None:
        # A rank only worsens as lines are taken, so only the front of the queue needs ranking again.
        queue = [(self._rank(c), c.position) for c in self._all if not c.chosen]
        heapq.heapify(queue)
        while queue and self._room > leaving:
            candidate = self._all[heapq.heappop(queue)[1]]
            if candidate.chosen or candidate.cost > self._room:
                continue
            entry = (self._rank(candidate), candidate.position)
            if queue and entry > queue[0]:
                heapq.heappush(queue, entry)
            else:
                self._take(self._last_word(candidate))

    def _rank(self, candidate: _Candidate) -> tuple[bool, float]:
        terms = candidate.wording.terms
        # Unlike sum, fsum does not depend on the order of a set, which differs between processes.
        news = _ANY_LINE + math.fsum(map(self._values.__getitem__, terms))
        plot = candidate.appeal * news / (1 + _CROWDING * self._taken[candidate.group])
        names = math.fsum(map(self._untold_names.__getitem__, self._untold_names.keys() & terms))
        cast = (
            self.name_value * names * math.sqrt(candidate.line.weight) / (candidate.cost + _LINE_OVERHEAD / 2)
        )
        return candidate.line.kind != "note", -(plot + cast)

    def _last_word(self, candidate: _Candidate) -> _Candidate:
        """The last line that speaks of the same thing as this one. Nothing supersedes a note."""
        words = candidate.wording.words
        needed = max(2, _SAME_MATTER * len(words))
        if candidate.line.kind != "note":
            for later in self._all[: candidate.position : -1]:
                shared = len(words & later.wording.words)
                if shared >= needed and shared * 2 >= _SAME_MATTER * len(later.wording.words):
                    return later
        return candidate

    def _take(self, candidate: _Candidate) -> None:
        if candidate.chosen or candidate.cost > self._room:
            return
        candidate.chosen = True
        self._room -= candidate.cost
        self._taken[candidate.group] += 1
        for term in candidate.wording.terms:
            self._values[term] *= _ONCE_TOLD
            self._untold_names.pop(term, None)


def _recurring_names(wordings: Sequence[_Wording], facts: Iterable[Fact]) -> dict[str, float]:
    """The words of the names that a reader should meet, and how much each matters."""
    uses = Counter(chain.from_iterable(wording.terms for wording in wordings))
    capitalised = Counter(chain.from_iterable(wording.names for wording in wordings))
    speakers = set(content_words(" ".join({wording.speaker for wording in wordings})))
    entities = set(content_words(" ".join({f.entity for f in facts if f.attribute != DESCRIPTION})))
    return {
        term: 1 if uses[term] > 1 else _NAME_FROM_FACTS
        for term, times in capitalised.items()
        # The other uses of a name open a sentence. Too many of them, and it is a common word after all.
        if (1 < uses[term] <= 4 * times or (uses[term] == 1 and term in entities)) and term not in speakers
    }


@lru_cache(maxsize=4096)  # Each turn condenses nearly the same lines as the turn before.
def _read(text: str) -> _Wording:
    speaker, _, said = text.partition(": ") if ": " in text[:60] else ("", "", text)
    words = frozenset(content_words(said))
    names = frozenset(content_words(" ".join(capitalised_words(said))))
    return _Wording(speaker.partition(" (")[0], words, words - EVERYDAY_WORDS | names, names)
