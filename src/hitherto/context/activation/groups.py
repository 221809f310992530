"""Inclusion groups: of the entries that share one, a single entry gets in."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import accumulate

from hitherto.context.activation.entries import Entry


def group_winners(
    accepted: Sequence[Entry],
    *,
    active: Iterable[Entry],
    sticky: Collection[Entry],
    scoring: bool,
    score: Callable[[Entry], int],
    roll: Callable[[str], float],
) -> list[Entry]:
    """`accepted` without those that lose in one of their groups. `roll` gives a group's number in [0, 1)."""
    groups: dict[str, list[Entry]] = {}
    for entry in accepted:
        for name in entry.groups:
            groups.setdefault(name, []).append(entry)
    taken = {name for entry in active for name in entry.groups}
    losers: set[Entry] = set()
    for name, members in groups.items():
        left = [entry for entry in members if entry not in losers]
        winners = [entry for entry in left if entry in sticky]
        if left and not winners and name not in taken:
            winners = [_choose(_best_scored(left, scoring, score), roll(name))]
        losers.update(set(left).difference(winners))
    return [entry for entry in accepted if entry not in losers]


def _best_scored(members: list[Entry], scoring: bool, score: Callable[[Entry], int]) -> list[Entry]:
    scored = {e for e in members if (scoring if e.group_scoring is None else e.group_scoring)}
    if not scored:
        return members
    scores = {entry: score(entry) for entry in members}
    best = max(scores.values())
    return [entry for entry in members if entry not in scored or scores[entry] == best]


def _choose(members: list[Entry], roll: float) -> Entry:
    if overriding := [entry for entry in members if entry.overrides_group]:
        return max(overriding, key=lambda entry: entry.order)
    bounds = list(accumulate(entry.group_weight for entry in members))
    return next(
        (e for e, bound in zip(members, bounds, strict=True) if roll * bounds[-1] < bound), members[0]
    )
