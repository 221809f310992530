"""The chats that may have new work, so that background work finds them without reading every chat."""

import time
from typing import NamedTuple

from sqlalchemy import Connection, TextClause, bindparam, func, select, text

from hitherto.store.schema import chats, owners, wakes
from hitherto.store.stamps import NEXT_STAMP
from hitherto.store.statements import run


class ChatAddress(NamedTuple):
    owner: str
    chat_id: str


def _waking(column: str) -> TextClause:
    return text(
        "INSERT INTO wakes (chat, stamp, due_at) "
        f"SELECT id, {NEXT_STAMP}, :now FROM chats WHERE {column} = :which "
        "ON CONFLICT (chat) DO UPDATE SET stamp = excluded.stamp, "
        "due_at = CASE WHEN wakes.due_at < excluded.due_at THEN wakes.due_at ELSE excluded.due_at END"
    ).bindparams(bindparam("which", type_=chats.c[column].type))


_WAKE_ONE, _WAKE_ALL = _waking("id"), _waking("owner")
_LAST_STAMP = select(func.max(owners.c.stamp))
_ALL = select(chats.c.owner, chats.c.public_id)
_WOKEN = _ALL.join_from(wakes, chats).where(wakes.c.stamp > bindparam("stamp")).order_by(wakes.c.stamp)


def wake_chat(connection: Connection, chat: int) -> None:
    run(connection, _WAKE_ONE, {"which": chat, "now": time.time()})


def wake_owner(connection: Connection, owner: str) -> None:
    connection.execute(_WAKE_ALL, {"which": owner, "now": time.time()})


def woken_since(connection: Connection, stamp: int | None) -> tuple[list[ChatAddress], int]:
    """With the stamp to ask with next; None asks for every chat. Exact only on SQLite, whose writes are in order."""
    last = connection.scalar(_LAST_STAMP) or 0
    if last == stamp:
        return [], last
    rows = connection.execute(_ALL) if stamp is None else connection.execute(_WOKEN, {"stamp": stamp})
    return [ChatAddress(*row) for row in rows], last
