"""Applies another program's view of a chat. Importing a file again is the same thing."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from hitherto.jobs.open_chat import OpenChat
from hitherto.operations.branches import branch
from hitherto.timeline.messages import Message
from hitherto.timeline.sync import Difference, Seen, difference, see

_LAST_SEEN = "last_seen"


@dataclass(frozen=True, slots=True)
class Synced:
    chat: OpenChat
    """A new branch if both sides had changed the same thing."""
    ids: Sequence[int | None]
    added: int
    changed: int
    deleted: int
    branched: bool


def last_seen(chat: OpenChat) -> list[Seen]:
    return [Seen(*row) for row in chat.documents.get(_LAST_SEEN, [])]


def sync(chat: OpenChat, theirs: Sequence[Message]) -> Synced:
    ours = chat.path.between()
    found = difference(last_seen(chat), ours, theirs)
    if branched := found.conflict:
        # The other program goes on in the branch; this chat keeps what was played here.
        shared = set(found.ids)
        chat.documents.remove(_LAST_SEEN)
        chat = branch(chat, next((m for m in reversed(ours) if m.id in shared), None), "branch", None)
        ours = chat.path.between()
        found = difference([see(message) for message in ours], ours, theirs)

    changed = [(old, new) for old, new in found.changed if new != old]
    for old, new in changed:
        chat.replace(old, new)
    for message in found.deleted:
        chat.remove(message)
    added = found.ids.count(None)
    _add_new(chat, found, theirs, {message.id: message for message in ours})
    chat.documents.put(
        _LAST_SEEN, [see(message, id_ or 0) for message, id_ in zip(theirs, found.ids, strict=True)]
    )
    return Synced(chat, found.ids, added, len(changed), len(found.deleted), branched)


def _add_new(chat: OpenChat, found: Difference, theirs: Sequence[Message], ours: dict[int, Message]) -> None:
    runs = [
        list(run) for is_new, run in groupby(range(len(theirs)), lambda i: found.ids[i] is None) if is_new
    ]
    for run in runs:
        later = (found.ids[index] for index in range(run[-1] + 1, len(theirs)))
        following = next((ours[id_] for id_ in later if id_ in ours), None)
        new = [theirs[index] for index in run]
        added = chat.append(new) if following is None else chat.insert(new, before=following)
        found.ids[run[0] : run[-1] + 1] = [message.id for message in added]
