"""Chooses the lines that best tell a story within a budget."""

import heapq
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from hitherto.memory.recaps import Line
from hitherto.text.everyday_words import EVERYDAY_WORDS
from hitherto.text.names import capitalised_words
from hitherto.text.tokens import TokenCounter
from hitherto.text.words import content_words

_NAME_VALUE = 3.0
_RECURRENCE_VALUE = 1.0
_VALUE_ONCE_TOLD = 0.4
"""The share of its value that a word keeps each time a chosen line has it."""
_WEIGHT_POWER = 1.5
_CROWDING = 0.15
"""How much each line that a group already has counts against its next."""
_RECENCY = 0.15
_SAME_MATTER = 0.6
"""Two lines that share this much of their words speak of the same thing."""


@dataclass(slots=True)
class _Candidate:
    group: int
    line: Line
    cost: int
    terms: frozenset[str]
    appeal: float
    chosen: bool = False


def condense(groups: Sequence[Sequence[Line]], budget: int, count: TokenCounter) -> list[list[Line]]:
    """The chosen lines of each group, in order. A line costs its count and one more.

    Each group gets a line if that can be done. Notes come next, then whatever tells most that is new.
    """
    costs = [[count(line.text) + 1 for line in lines] for lines in groups]
    if sum(map(sum, costs)) <= budget:
        return [list(lines) for lines in groups]
    choice = _Choice(groups, costs, budget)
    choice.give_each_group_a_line()
    choice.fill()
    return [[candidate.line for candidate in group if candidate.chosen] for group in choice.groups]


class _Choice:
    def __init__(self, groups: Sequence[Sequence[Line]], costs: list[list[int]], budget: int) -> None:
        self._room = budget
        self._values = _term_values(groups)
        self._taken = [0] * len(groups)
        self._all: list[_Candidate] = []
        self.groups: list[list[_Candidate]] = [[] for _ in groups]
        total = sum(map(len, groups))
        for group, lines in enumerate(groups):
            for line, cost in zip(lines, costs[group], strict=True):
                recency = 1 + _RECENCY * len(self._all) / total
                appeal = max(line.weight, 0) ** _WEIGHT_POWER * recency / cost
                self._all.append(_Candidate(group, line, cost, _read(line.text)[0], appeal))
                self.groups[group].append(self._all[-1])

    def give_each_group_a_line(self) -> None:
        """Where not all can have one, the latest groups are served first."""
        cheapest = [min((candidate.cost for candidate in group), default=0) for group in self.groups]
        reserved = sum(cheapest)
        for group, least in zip(reversed(self.groups), reversed(cheapest), strict=True):
            reserved -= least
            limit = min(self._room, max(least, self._room - reserved))
            if affordable := [candidate for candidate in group if candidate.cost <= limit]:
                self._take(self._latest_word(min(affordable, key=self._rank), limit, group))

    def fill(self) -> None:
        # A rank only worsens as lines are taken, so only the front of the queue needs ranking again.
        queue = [(self._rank(candidate), at) for at, candidate in enumerate(self._all)]
        heapq.heapify(queue)
        while queue:
            _, at = heapq.heappop(queue)
            candidate = self._all[at]
            if candidate.chosen or candidate.cost > self._room:
                continue
            entry = (self._rank(candidate), at)
            if queue and entry > queue[0]:
                heapq.heappush(queue, entry)
            else:
                self._take(self._latest_word(candidate, self._room, self._all[at:]))

    def _rank(self, candidate: _Candidate) -> tuple[bool, float]:
        news = 1 + math.fsum(map(self._values.__getitem__, candidate.terms))
        gain = candidate.appeal * news / (1 + _CROWDING * self._taken[candidate.group])
        return candidate.line.kind != "note", -gain

    def _latest_word(self, candidate: _Candidate, limit: int, rivals: Sequence[_Candidate]) -> _Candidate:
        """The last of the lines that speak of the same thing as this one."""
        terms = candidate.terms
        needed = max(2, _SAME_MATTER * len(terms))
        if candidate.line.kind == "note":
            return candidate
        return next(
            rival
            for rival in reversed(rivals)
            if rival is candidate or (len(terms & rival.terms) >= needed and rival.cost <= limit)
        )

    def _take(self, candidate: _Candidate) -> None:
        if candidate.chosen:
            return
        candidate.chosen = True
        self._room -= candidate.cost
        self._taken[candidate.group] += 1
        for term in candidate.terms:
            self._values[term] *= _VALUE_ONCE_TOLD


def _term_values(groups: Sequence[Sequence[Line]]) -> dict[str, float]:
    """Names are worth most, and so is whatever the story keeps coming back to."""
    spread: Counter[str] = Counter()
    names: set[str] = set()
    for lines in groups:
        readings = [_read(line.text) for line in lines]
        spread.update(frozenset().union(*(terms for terms, _ in readings)))
        names.update(*(found for _, found in readings))
    return {
        term: (_NAME_VALUE if term in names else 1) * (1 + _RECURRENCE_VALUE * math.log(times))
        for term, times in spread.items()
    }


@lru_cache(maxsize=4096)  # Each turn condenses nearly the same lines as the turn before.
def _read(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """A line's telling words, and those of them that are names."""
    said = text.partition(": ")[2] if ": " in text[:60] else text
    terms = frozenset(content_words(said)) - EVERYDAY_WORDS
    return terms, terms.intersection(content_words(" ".join(capitalised_words(said))))
