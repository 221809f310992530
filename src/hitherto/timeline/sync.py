"""Turns another program's view of a chat into the smallest set of changes.

Its messages have no ids. The new view is aligned with the one that was seen last, and only that difference
is applied, so what was done in Hitherto meanwhile stays. Where both changed one thing, there is a conflict.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import NamedTuple

from hitherto.text.hashing import digest
from hitherto.timeline.messages import Message, Swipe

_OPENING = 10


class Seen(NamedTuple):
    """A message as the other program last showed it: hashes only, so that no deleted text lingers."""

    id: int
    speaker: int
    text: int
    time: int
    wording: int
    """Its speaker, every swipe's text, and which is selected."""
    everything: int
    hidden: bool


def see(message: Message, message_id: int = 0) -> Seen:
    speaker = digest(message.role, message.name)
    wording = digest(speaker, message.selected, *((s.text, s.images, s.tool_calls) for s in message.swipes))
    rest = ((s.sent_at, s.reasoning, s.data, s.recaps, s.foreign) for s in message.swipes)
    everything = digest(wording, message.hidden, message.foreign, *rest)
    text, time = digest(speaker, message.text), digest(speaker, message.swipes[0].sent_at)
    return Seen(message_id or message.id, speaker, text, time, wording, everything, message.hidden)


@dataclass(slots=True)
class Difference:
    ids: list[int | None]
    """For each of their messages, the id that it has here; None where it is new."""
    changed: list[tuple[Message, Message]] = field(default_factory=list)
    deleted: list[Message] = field(default_factory=list)
    conflict: bool = False


def difference(last_seen: Sequence[Seen], ours: Sequence[Message], theirs: Sequence[Message]) -> Difference:
    view = [see(message) for message in theirs]
    here = {message.id: message for message in ours}
    pairs = align(last_seen, view)
    result = Difference(
        [last_seen[pairs[index]].id if index in pairs else None for index in range(len(view))]
    )

    for index, before in ((index, last_seen[at]) for index, at in pairs.items()):
        if view[index].everything == before.everything:
            continue
        mine, reworded = here.get(before.id), view[index].wording != before.wording
        wording = None if mine is None else see(mine).wording
        if reworded and wording not in (before.wording, view[index].wording):
            result.conflict = True
        elif mine is not None:
            hidden = mine.hidden if view[index].hidden == before.hidden else view[index].hidden
            merged = _merged(mine, theirs[index]) if wording == before.wording or reworded else mine
            result.changed.append((mine, replace(merged, hidden=hidden)))

    kept = set(pairs.values())
    for before in (seen for at, seen in enumerate(last_seen) if at not in kept and seen.id in here):
        result.conflict |= see(here[before.id]).wording != before.wording
        result.deleted.append(here[before.id])

    # Both sides may have gone on. That is no conflict where they went the same way, as after an export.
    known = {seen.id for seen in last_seen}
    last_known = max((index for index, message in enumerate(ours) if message.id in known), default=-1)
    for mine, index in zip(
        ours[last_known + 1 :], range(max(pairs, default=-1) + 1, len(view)), strict=False
    ):
        if mine.role != theirs[index].role or mine.text != theirs[index].text:
            result.conflict = True
            break
        result.ids[index] = mine.id
    return result


def is_same_chat(last_seen: Sequence[Seen], theirs: Sequence[Message]) -> bool:
    """Whether most of the opening agrees. A shared greeting alone counts only while it is the whole chat."""
    before = [seen.text for seen in last_seen[:_OPENING]]
    now = [see(message).text for message in theirs[:_OPENING]]
    if now[: len(before)] == before:
        return True
    shared = len(set(before) & set(now))
    return shared >= 2 and shared * 2 >= min(len(set(before)), len(set(now)))


_LIKENESSES: tuple[Callable[[Seen], object], ...] = (
    lambda seen: (seen.text, seen.time),
    lambda seen: seen.text,
    lambda seen: seen.time,
    lambda seen: seen.speaker,
)


def align(old: Sequence[Seen], new: Sequence[Seen]) -> dict[int, int]:
    """For indexes of `new`, the index of the same message in `old`. Each looser likeness fills the gaps left."""
    pairs: dict[int, int] = {}
    gaps = [(range(len(old)), range(len(new)))]
    for likeness in _LIKENESSES:
        remaining = []
        for old_gap, new_gap in gaps:
            at_old = at_new = 0
            for i, j, size in _runs([likeness(old[i]) for i in old_gap], [likeness(new[j]) for j in new_gap]):
                if i > at_old and j > at_new:
                    remaining.append((old_gap[at_old:i], new_gap[at_new:j]))
                pairs.update(zip(new_gap[j : j + size], old_gap[i : i + size], strict=True))
                at_old, at_new = i + size, j + size
        gaps = remaining
    return pairs


def _runs(old: Sequence[object], new: Sequence[object]) -> list[tuple[int, int, int]]:
    """Equal runs as (old index, new index, length), ending at both ends. A common start and end cost nothing."""
    shortest = min(len(old), len(new))
    head = next((i for i in range(shortest) if old[i] != new[i]), shortest)
    tail = next((i for i in range(shortest - head) if old[-1 - i] != new[-1 - i]), shortest - head)
    middle = SequenceMatcher(
        None, old[head : len(old) - tail], new[head : len(new) - tail]
    ).get_matching_blocks()
    inner = [(i + head, j + head, size) for i, j, size in middle if size]
    return [(0, 0, head), *inner, (len(old) - tail, len(new) - tail, tail)]


def _merged(mine: Message, theirs: Message) -> Message:
    """Their message, with what only Hitherto knows of it: its id, and the data and recaps of its swipes."""
    by_text = {swipe.text: swipe for swipe in mine.swipes}
    edited_in_place = len(mine.swipes) == len(theirs.swipes)

    def merge(index: int, swipe: Swipe) -> Swipe:
        own = by_text.get(swipe.text) or (mine.swipes[index] if edited_in_place else None)
        if own is None:
            return swipe
        values = [recap.value for recap in own.recaps]
        new_recaps = tuple(recap for recap in swipe.recaps if recap.value not in values)
        if any(recap.chosen and recap.provenance.writer == "person" for recap in own.recaps):
            new_recaps = tuple(replace(recap, chosen=False) for recap in new_recaps)
        return replace(
            swipe,
            sent_at=swipe.sent_at or own.sent_at,
            data=own.data | swipe.data,
            recaps=own.recaps + new_recaps,
            minor_edits=own.minor_edits,
        )

    swipes = tuple(merge(index, swipe) for index, swipe in enumerate(theirs.swipes))
    return replace(theirs, swipes=swipes, id=mine.id, position=mine.position, forgotten=mine.forgotten)
