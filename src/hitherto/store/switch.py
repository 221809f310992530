"""Which chats have memory on. It needs nothing of the engine, so a list of chats can be read without loading that."""

import json

from sqlalchemy import Connection, select

from hitherto.settings.switch import MemorySwitch
from hitherto.store.chats import ChatList, ChatRow
from hitherto.store.schema import chat_documents, documents

OPTION, SWITCH, DECLINED = "option", "memory_switch", "memory_declined"
"""The kind and the name of a user's document, and the name of a chat's."""


def with_memory_states(connection: Connection, owner: str) -> list[tuple[ChatRow, bool]]:
    """An owner's chats, oldest first."""
    stored = connection.scalar(select(documents.c.body).filter_by(owner=owner, kind=OPTION, name=SWITCH))
    switch = MemorySwitch(**json.loads(stored or "{}"))
    declined = set(connection.scalars(select(chat_documents.c.chat).filter_by(name=DECLINED)))
    rows = ChatList(connection, owner).all()
    return [(row, switch.enabled(row.memory_enabled, declined=row.id in declined)) for row in rows]
