"""A stretch of a chat as a page shows it. Nothing here waits for memory, or reads more than the stretch."""

from collections.abc import Sequence
from dataclasses import dataclass

from hitherto.jobs.open_chat import OpenChat
from hitherto.memory.spans import END
from hitherto.store.chats import ChatRow
from hitherto.timeline.messages import Message


@dataclass(frozen=True, slots=True)
class Shown:
    message: Message
    index: int
    pinned: bool
    branches: Sequence[ChatRow]
    """Those that were cut at this message."""


def stretch(chat: OpenChat, offset: int | None, limit: int) -> tuple[int, list[Message]]:
    """Its first index and its messages. With no offset, the last ones."""
    count = chat.row.message_count
    if offset is None:
        messages = chat.path.before(END, limit)
        return count - len(messages), messages
    first = chat.path.at(offset if offset * 2 < count else offset - count) if offset < count else None
    return offset, chat.path.between(first.position - 1, limit=limit) if first else []


def shown(chat: OpenChat, first_index: int, messages: Sequence[Message]) -> list[Shown]:
    pinned = {position for position, line in chat.pins.all() if line is None}
    branches: dict[int | None, list[ChatRow]] = {}
    for row in chat.chats.family(chat.row.family):
        if row.parent_id == chat.row.public_id:
            branches.setdefault(row.cut_id, []).append(row)
    return [
        Shown(message, index, message.position in pinned, branches.get(message.id, ()))
        for index, message in enumerate(messages, first_index)
    ]


def index_of(chat: OpenChat, message: Message) -> int:
    """Counted from the end, where most messages that are asked about lie."""
    return chat.row.message_count - chat.path.count(message.position - 1)
