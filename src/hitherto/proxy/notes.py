"""Tells a client's notes from the story. A note keeps its depth as the chat grows; story keeps its place."""

from collections import Counter
from collections.abc import Sequence

from hitherto.proxy.request import Said
from hitherto.proxy.view import View
from hitherto.text.hashing import digest

_A_TURN = 2


def story_of(history: Sequence[Said], stored: Sequence[int], view: View) -> tuple[list[Said], list[int]]:
    """The story, and the marks of the notes that pass for speech. `stored` has the marks of the chat."""
    counts, known, depths = Counter(said.mark for said in history), set(stored), asides_of(history)
    spoken = [said.mark for said in history if said.role != "system"]
    # A person may repeat a line, but a client sends a note once.
    notes = {mark for mark in view.notes if counts[mark] == 1} | _overtaking(stored, spoken)
    if history[-1].role == "assistant" and spoken[-1:] == view.ending[1:] and spoken[-2:] != view.ending:
        notes |= {spoken[-1]} - known  # The words that the client starts every reply with.
    story, previous = [], None
    for said in history:
        if said.role != "system":
            previous = said.mark
            if said.mark not in notes:
                story.append(said)
            continue
        place = digest(previous, said.mark)
        stayed = place in view.asides and depths.get(place, 0) >= view.asides[place] + _A_TURN
        if stayed or said.mark in known:  # A narrator's line.
            story.append(said)
    return story, sorted(notes)


def asides_of(history: Sequence[Said]) -> dict[int, int]:
    """The depth of each system message that follows a spoken one, by a hash of the two."""
    depth, previous, depths = sum(said.role != "system" for said in history), None, {}
    for said in history:
        if said.role != "system":
            depth, previous = depth - 1, said.mark
        elif previous is not None:
            depths[digest(previous, said.mark)] = depth
    return depths


def _overtaking(stored: Sequence[int], spoken: Sequence[int]) -> set[int]:
    """Those that now follow a message which they came before."""
    ours, theirs = Counter(stored), Counter(spoken)
    places = {mark: place for place, mark in enumerate(stored) if ours[mark] == theirs[mark] == 1}
    order = [mark for mark in spoken if mark in places]
    moved, furthest = set(), -1
    for mark in order:
        # What has left the window may have been said again since. A young chat's notes stand at its start.
        was_in_view = places[order[0]] < places[mark] or places[order[0]] == 1
        if was_in_view and places[mark] < furthest:
            moved.add(mark)
        furthest = max(furthest, places[mark])
    return moved
