"""What lorebooks ask of a path as a whole, answered without loading its messages."""

from sqlalchemy import Connection, bindparam, func, select

from hitherto.store.schema import path, revisions

_mine = path.c.chat == bindparam("chat")
_sent = _mine & ~path.c.hidden & ~path.c.forgotten
_with_revision = revisions.c.id == path.c.revision

_SENT_COUNT = select(func.count()).where(_sent)
_LAST_SENT = (
    select(revisions.c.message_id)
    .where(_sent, _with_revision)
    .order_by(path.c.position.desc())
    .limit(bindparam("limit"))
)
_USER_COUNT = select(func.count()).where(
    _mine,
    _with_revision,
    path.c.position > bindparam("after"),
    revisions.c.role == "user",
)


def count_sent(connection: Connection, chat: int) -> int:
    return connection.execute(_SENT_COUNT, {"chat": chat}).scalar_one()


def last_sent_ids(connection: Connection, chat: int, limit: int) -> list[int]:
    return list(connection.scalars(_LAST_SENT, {"chat": chat, "limit": limit}))


def count_user_messages(connection: Connection, chat: int, after: int) -> int:
    return connection.execute(_USER_COUNT, {"chat": chat, "after": after}).scalar_one()
