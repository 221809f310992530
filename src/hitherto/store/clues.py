"""Hashes by which an imported chat is found by its relatives. They go when the chat does."""

from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, select

from hitherto.store.chats import ChatRow
from hitherto.store.document_names import CLUE_PREFIX
from hitherto.store.documents import chat_documents
from hitherto.store.schema import chat_documents as documents
from hitherto.store.schema import chats

_having = select(documents.c.chat).where(documents.c.name.in_(bindparam("names", expanding=True)))
_FIND = select(chats).where(chats.c.owner == bindparam("owner"), chats.c.id.in_(_having)).order_by(chats.c.id)


def leave_clues(connection: Connection, chat: ChatRow, clues: Iterable[str]) -> None:
    for clue in clues:
        chat_documents(connection, chat.id).put(CLUE_PREFIX + clue, True)


def chats_with_clue(connection: Connection, owner: str, clues: Iterable[str]) -> list[ChatRow]:
    """Oldest first."""
    rows = connection.execute(_FIND, {"owner": owner, "names": [CLUE_PREFIX + clue for clue in clues]})
    return [ChatRow(*row) for row in rows]


def has_clue(connection: Connection, chat: ChatRow, clue: str) -> bool:
    return bool(chat_documents(connection, chat.id).get(CLUE_PREFIX + clue))
