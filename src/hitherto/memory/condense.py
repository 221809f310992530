"""Chooses the lines that best tell a story within a budget."""

from collections.abc import Sequence

from hitherto.memory.recaps import Line
from hitherto.text.tokens import TokenCounter


def condense(groups: Sequence[Sequence[Line]], budget: int, count: TokenCounter) -> list[list[Line]]:
    """The chosen lines of each group, in order. A line costs its count and one more."""
    ranked = sorted(
        (rank, group, at)
        for group, lines in enumerate(groups)
        for rank, at in enumerate(sorted(range(len(lines)), key=lambda at: -lines[at].weight))
    )
    chosen = set()
    for _, group, at in ranked:
        if (cost := count(groups[group][at].text) + 1) <= budget:
            budget -= cost
            chosen.add((group, at))
    return [[line for at, line in enumerate(lines) if (g, at) in chosen] for g, lines in enumerate(groups)]
