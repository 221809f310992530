"""Makes a chat's path what the client shows: an aligned change is an edit, and a divergence a branch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from hitherto.jobs.open_chat import OpenChat
from hitherto.operations.branches import branch
from hitherto.proxy.aligning import PINNED, Alignment, is_alike, is_within, swipe_with
from hitherto.proxy.finding import Match
from hitherto.proxy.notes import asides_of
from hitherto.proxy.request import Request, Said
from hitherto.proxy.view import View
from hitherto.timeline import changes
from hitherto.timeline.messages import Message

_LEAST_DEPTH_OF_A_HABIT = {"longer": 2, "shorter": 3}
"""Nearer the end it is people who continue and trim, and an edit there costs no rebuild."""


@dataclass(frozen=True, slots=True)
class Followed:
    chat: OpenChat
    view: View
    window: Sequence[tuple[Said, Message]]
    """The client's unbroken run of recent messages, each with the stored one."""
    replaced: Message | None
    """The reply that the chat has after them, which the new one will be a swipe of."""


def appended(chat: OpenChat, view: View, request: Request, story: Sequence[Said]) -> Followed:
    """For a request that shares nothing with the chat."""
    window = list(zip(story, chat.append([_message(chat, said) for said in story]), strict=True))
    return Followed(chat, _seen(view, request, window), window, None)


def follow(match: Match, request: Request) -> Followed:
    chat, view, alignment = match.chat, match.view, match.alignment
    ours, theirs = alignment.ours, alignment.theirs
    beyond = alignment.beyond
    is_swipe = not alignment.new and [message.role for message in beyond] == ["assistant"]
    replaced = beyond[0] if is_swipe else None
    # What was played in Hitherto meanwhile is never deleted.
    if not is_swipe and (len(beyond) > 1 or any(m.position not in view.shown for m in beyond)):
        chat = branch(chat, ours[max(alignment.pairs.values())], "branch", None)
    elif beyond and not is_swipe:
        chat.remove(beyond[0])
    for message in chat.path.find(stray.id for stray in alignment.strays):
        chat.remove(message)

    pairs = _after_the_cut(alignment)
    stored, habits = _edited(chat, view, alignment, pairs)
    for (index, at), (next_index, next_at) in pairwise(pairs.items()):
        for message in ours[at + 1 : next_at]:
            chat.remove(message)
        stored |= _inserted(chat, theirs, range(index + 1, next_index), stored[next_index])
    if alignment.from_the_start and (first := min(pairs)) == min(alignment.pairs) > PINNED:
        stored |= _inserted(chat, theirs, range(first), stored[first])  # The client now shows more.
    new = chat.append([_message(chat, said) for said in alignment.new])
    stored |= dict(enumerate(new, len(theirs) - len(new)))

    window = [(theirs[index], message) for index, message in sorted(stored.items())]
    view = replace(view, notes=alignment.notes, habits=habits if new else view.habits)
    return Followed(chat, _seen(view, request, window, replaced), window, replaced)


def _after_the_cut(alignment: Alignment) -> dict[int, int]:
    """Some clients keep the first few messages and cut after them. What they skip was not deleted."""
    pairs = list(alignment.pairs.items())
    for kept in range(min(PINNED, (len(pairs) - 1) // 2), 0, -1):
        (index, at), (next_index, next_at) = pairs[kept - 1 : kept + 1]
        if next_index == index + 1 and next_at - at - 1 > (0 if alignment.from_the_start else PINNED):
            return dict(pairs[kept:])
    return dict(pairs)


def _edited(
    chat: OpenChat, view: View, alignment: Alignment, pairs: dict[int, int]
) -> tuple[dict[int, Message], list[int]]:
    """The paired messages as they are now stored, and the depths at which one only grew or shrank.

    Where that happens turn after turn, it is a pattern or a note of the client's, and the chat stays as it is.
    """
    stored, habits = {}, []
    for index, at in pairs.items():
        message, said = alignment.ours[at], alignment.theirs[index]
        stored[index] = message
        if index in alignment.unchanged:
            continue
        depth, is_longer = len(alignment.theirs) - 1 - index, len(said.text) > len(message.text)
        if depth >= _LEAST_DEPTH_OF_A_HABIT["longer" if is_longer else "shorter"] and is_within(
            said.text, message.text
        ):
            habits.append(depth if is_longer else -depth)
            if any(abs(habit - habits[-1]) <= 1 for habit in view.habits):
                continue
        stored[index] = chat.replace(message, _reworded(message, said))
    return stored, habits


def _reworded(message: Message, said: Said) -> Message:
    if (swipe := swipe_with(message, said)) is not None:
        return changes.select_swipe(message, swipe)
    if message.role == "assistant" and not is_alike(message.text, said.text):
        swiped = changes.add_swipe(message, changes.new_swipe(said.text))
        return replace(swiped, name=said.name or message.name)
    return changes.edit(message, said.text)


def _inserted(chat: OpenChat, theirs: Sequence[Said], indexes: range, before: Message) -> dict[int, Message]:
    new = [_message(chat, theirs[index]) for index in indexes]
    return dict(zip(indexes, chat.insert(new, before=before), strict=True)) if new else {}


def _message(chat: OpenChat, said: Said) -> Message:
    usual = {"user": chat.row.user_name, "assistant": chat.row.character}.get(said.role, "")
    return changes.new_message(said.role, changes.new_swipe(said.text), said.name or usual)


def _seen(
    view: View, request: Request, window: Sequence[tuple[Said, Message]], replaced: Message | None = None
) -> View:
    shown = {message.position: said.mark for said, message in window}
    if replaced and replaced.position in view.shown:
        shown[replaced.position] = view.shown[replaced.position]
    prompts = view.prompts if request.is_lone else request.prompts
    ending = [said.mark for said in request.history if said.role != "system"][-2:]
    return replace(view, shown=shown, ending=ending, asides=asides_of(request.history), prompts=prompts)
