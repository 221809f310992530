"""Finds where two copies of a chat part. Either may have been edited since, also before that place."""

from collections import Counter
from collections.abc import Mapping, Sequence

from hitherto.timeline.alignment import Seen, align, see
from hitherto.timeline.messages import Message


def shared_opening(
    seen: Sequence[Seen], ours: Mapping[int, Message], theirs: Sequence[Message]
) -> dict[int, Message]:
    """By index in `theirs`, our message that it is a copy of. `seen` is the file that ours came from."""
    view = [see(message) for message in theirs]
    moments = Counter(each.time for each in view)
    pairs = {index: at for index, at in align(seen, view).items() if seen[at].id in ours}
    last = -1
    for index, at in pairs.items():
        message, same = theirs[index], seen[at].text == view[index].text and seen[at].time == view[index].time
        if index == last + 1 and at == pairs.get(last, -1) + 1:
            is_copy = same or _is_same_turn(ours[seen[at].id], message)
        else:  # Past a difference, the same words prove nothing unless they were said at the same moment.
            is_copy = same and message.swipes[0].sent_at is not None and moments[view[index].time] == 1
        if is_copy:
            last = index
    return {index: ours[seen[at].id] for index, at in pairs.items() if index <= last}


def _is_same_turn(mine: Message, theirs: Message) -> bool:
    """Another swipe may be selected, and an old file dates only the selected one."""
    return mine.role == theirs.role and any(
        one.text == other.text and (one.sent_at == other.sent_at or not (one.sent_at and other.sent_at))
        for one in mine.swipes
        for other in theirs.swipes
    )
