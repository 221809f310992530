"""What a user takes up: tokens today, and room in the database."""

from sqlalchemy import Connection, func, select

from hitherto.store.documents import Documents, user_documents
from hitherto.store.schema import (
    artifacts,
    chat_documents,
    chats,
    documents,
    links,
    path,
    recaps,
    revisions,
    spans,
)

_BYTES_IN_A_POINTER = 30


def meter_of(owner: str) -> str:
    """The owner of a user's count of tokens. It lies apart, so that counting is no change to their library."""
    return f":meter:{owner}"


def tokens_spent(connection: Connection, owner: str, day: int) -> int:
    counted_on, tokens = _meter(connection, owner).get("tokens", (day, 0))
    return int(tokens) if counted_on == day else 0


def add_tokens(connection: Connection, owner: str, day: int, tokens: int) -> None:
    _meter(connection, owner).put("tokens", (day, tokens_spent(connection, owner, day) + tokens))


def stored_size(connection: Connection, owner: str) -> int:
    """In characters, with what branches share counted once. It reads all of the user's text."""
    theirs = select(chats.c.id).where(chats.c.owner == owner)
    texts = (
        (revisions.c.body, revisions.c.id.in_(select(path.c.revision).where(path.c.chat.in_(theirs)))),
        (artifacts.c.body, artifacts.c.id.in_(select(links.c.artifact).where(links.c.chat.in_(theirs)))),
        (recaps.c.body, recaps.c.id.in_(select(spans.c.recap).where(spans.c.chat.in_(theirs)))),
        (spans.c.name, spans.c.chat.in_(theirs)),
        *((chat_documents.c[name], chat_documents.c.chat.in_(theirs)) for name in ("name", "body")),
        *((documents.c[name], documents.c.owner == owner) for name in ("name", "body")),
        *((chats.c[name], chats.c.owner == owner) for name in ("title", "key", "character", "user_name")),
    )
    sums = [select(func.sum(func.length(column))).where(rows) for column, rows in texts]
    sums.append(
        select(func.sum(chats.c.message_count + 10) * _BYTES_IN_A_POINTER).where(chats.c.owner == owner)
    )
    return sum(int(connection.scalar(query) or 0) for query in sums)


def _meter(connection: Connection, owner: str) -> Documents:
    return user_documents(connection, meter_of(owner), "meter")
