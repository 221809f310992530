"""Applies another program's view of a chat. Importing a file again is the same thing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from hitherto.jobs.open_chat import OpenChat
from hitherto.operations.branches import branch
from hitherto.store.document_names import FOLLOWER, LAST_SEEN
from hitherto.timeline.alignment import Seen, see
from hitherto.timeline.messages import Message
from hitherto.timeline.sync import Difference, difference, with_missing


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
    return [Seen(*row) for row in chat.documents.get(LAST_SEEN, [])]


def keep_seen(chat: OpenChat, view: Sequence[Seen]) -> None:
    chat.documents.put(LAST_SEEN, view)


def sync(chat: OpenChat, theirs: Sequence[Message], *, damaged: bool = False) -> Synced:
    ours, before = chat.path.between(), last_seen(chat)
    found = difference(before, ours, theirs, damaged=damaged)
    if found.conflict and not before and (follower := _follower(chat)):
        return sync(follower, theirs, damaged=damaged)
    if branched := found.conflict:
        # The other program goes on in the branch; this chat keeps what was played here.
        shared = set(found.ids)
        fork = branch(chat, next((m for m in reversed(ours) if m.id in shared), None), "branch", None)
        chat.documents.remove(LAST_SEEN)
        chat.documents.put(FOLLOWER, fork.row.public_id)
        chat, ours = fork, fork.path.between()
        before = [see(message) for message in ours]
        found = difference(before, ours, theirs, damaged=damaged)
    return replace(apply(chat, found, ours, theirs, before if damaged else ()), branched=branched)


def apply(
    chat: OpenChat,
    found: Difference,
    ours: Sequence[Message],
    theirs: Sequence[Message],
    missing_from: Sequence[Seen] = (),
) -> Synced:
    """Make the changes, and remember their view, with what damage has cost it of an earlier one."""
    for old, new in found.changed:
        chat.replace(old, new)
    for message in found.deleted:
        chat.remove(message)
    added = found.ids.count(None)
    _add_new(chat, found, theirs, {message.id: message for message in ours})
    view = [see(message, id_ or 0) for message, id_ in zip(theirs, found.ids, strict=True)]
    keep_seen(chat, with_missing(view, missing_from) if missing_from else view)
    return Synced(chat, found.ids, added, len(found.changed), len(found.deleted), branched=False)


def _follower(chat: OpenChat) -> OpenChat | None:
    """The branch that an earlier conflict made. A caller that holds on to this chat must not get one a turn."""
    wanted = chat.documents.get(FOLLOWER)
    return next(
        (chat.open(row) for row in chat.chats.family(chat.row.family) if row.public_id == wanted), None
    )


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
