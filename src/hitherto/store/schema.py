"""The tables. A change here needs a migration in migrations/versions, and a new VERSION.

Text lives in three tables of rows that never change: revisions, artifacts and recaps. A chat holds only
pointers to them (path, links, spans), so a branch copies pointers and nothing done in it shows elsewhere.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)

VERSION = "0011"

metadata = MetaData()

# SQLite numbers rows by itself only in a column that is declared INTEGER.
_Id = BigInteger().with_variant(Integer, "sqlite")


class _WithoutNul(TypeDecorator[str]):
    """PostgreSQL's text cannot hold NUL, so it and the escape itself are stored as two characters each."""

    impl = Text(collation="C")
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\x01", "\x01\x03").replace("\x00", "\x01\x02")

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\x01\x02", "\x00").replace("\x01\x03", "\x01")


# For all text but the bodies, whose JSON holds no bare NUL. It sorts by code point in both databases.
_Words = Text().with_variant(_WithoutNul(), "postgresql")


def _required(name: str, kind: Any, *, key: bool = False) -> Column[Any]:
    return Column(name, kind, nullable=False, primary_key=key, autoincrement=False)


def _numbered(name: str, *columns: Any) -> Table:
    """A table whose ids are never used twice."""
    return Table(name, metadata, Column("id", _Id, primary_key=True), *columns, sqlite_autoincrement=True)


def _of_chat(name: str, *columns: Any, compact: bool = True) -> Table:
    """A table whose rows belong to one chat, and go with it."""
    chat = Column(
        "chat", _Id, ForeignKey("chats.id", ondelete="CASCADE"), primary_key=True, autoincrement=False
    )
    return Table(name, metadata, chat, *columns, sqlite_with_rowid=not compact)


def _index_of(name: str, column: str, texts: str) -> Table:
    """What the search has made of each row of a table of text: see search/records.py. It goes with that row."""
    text_id = Column(
        column, _Id, ForeignKey(f"{texts}.id", ondelete="CASCADE"), primary_key=True, autoincrement=False
    )
    parts = (_required(part, LargeBinary) for part in ("entry", "parts", "terms"))
    return Table(
        name, metadata, text_id, _required("recipe", BigInteger), *parts, _required("speaker", _Words)
    )


def _partial(name: str, where: str, *columns: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))


documents = Table(
    "documents",
    metadata,
    _required("owner", _Words, key=True),
    _required("kind", _Words, key=True),
    _required("name", _Words, key=True),
    _required("body", Text),
)

owners = Table(
    "owners",
    metadata,
    _required("owner", _Words, key=True),
    _required("stamp", BigInteger),
    Index("owners_by_stamp", "stamp"),
    sqlite_with_rowid=False,
)

# Empty on SQLite, where keys are in a file of their own.
api_keys = Table(
    "api_keys",
    metadata,
    _required("owner", _Words, key=True),
    _required("id", _Words, key=True),
    _required("secret", _Words),
)

chats = _numbered(
    "chats",
    _required("public_id", _Words),
    _required("owner", _Words),
    Column("key", _Words),
    Column("origin", _Words),
    _required("title", _Words),
    _required("character", _Words),
    _required("user_name", _Words),
    Column("memory_enabled", Boolean),
    _required("family", _Words),
    _required("kind", _Words),
    Column("parent_id", _Words),
    Column("cut_id", BigInteger),
    _required("message_count", Integer),
    _required("last_position", BigInteger),
    _required("detect_after", BigInteger),
    _required("changes", BigInteger),
    _required("created_at", Double),
    _required("updated_at", Double),
    Index("chats_by_public_id", "public_id", unique=True),
    Index("chats_by_key", "owner", "key", unique=True),
    Index("chats_by_family", "family"),
    Index("chats_by_origin", "owner", "origin"),
)

# Values that are large or seldom read, so that the chat's own row stays small.
chat_documents = _of_chat(
    "chat_documents", _required("name", _Words, key=True), _required("body", Text), compact=False
)

messages = _numbered("messages", _required("position", BigInteger))
revisions = _numbered(
    "revisions",
    _required("message_id", BigInteger),
    _required("key", BigInteger),
    _required("role", _Words),
    _required("body", Text),
    Index("revisions_by_message", "message_id"),
)
path = _of_chat(
    "path",
    _required("position", BigInteger, key=True),
    _required("revision", BigInteger),
    _required("hidden", Boolean),
    _required("forgotten", Boolean),
    # Derived, as a JSON list, so that a turn finds the whispers without reading a message.
    Column("hearers", Text),
    _partial("path_of_whispers", "hearers IS NOT NULL", "chat", "position"),
)
# What an embedding model made of a revision's passages. They go with its text.
vectors = Table(
    "vectors",
    metadata,
    Column(
        "revision", _Id, ForeignKey("revisions.id", ondelete="CASCADE"), primary_key=True, autoincrement=False
    ),
    _required("model", _Words, key=True),
    _required("body", LargeBinary),
)
message_terms = _index_of("message_terms", "revision", "revisions")

artifacts = _numbered("artifacts", _required("body", Text))
# What an embedding model made of an artifact's facts, in their order. They go with it.
fact_vectors = Table(
    "fact_vectors",
    metadata,
    Column(
        "artifact", _Id, ForeignKey("artifacts.id", ondelete="CASCADE"), primary_key=True, autoincrement=False
    ),
    _required("model", _Words, key=True),
    _required("ids", Text),
    _required("body", LargeBinary),
)
links = _of_chat(
    "links",
    _required("level", Integer, key=True),
    _required("position", BigInteger, key=True),
    _required("artifact", BigInteger, key=True),
    _required("choice", _Words),
    # Derived, to find the versions that cite a message. None until it has been worked out.
    Column("first_position", BigInteger),
    Index("links_by_artifact", "chat", "artifact"),
)

recaps = _numbered("recaps", _required("body", Text))
outlines = Table(
    "outlines",
    metadata,
    Column("recap", _Id, ForeignKey("recaps.id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    _required("body", Text),
)
fact_terms = _index_of("fact_terms", "recap", "recaps")
spans = _of_chat(
    "spans",
    _required("level", Integer, key=True),
    _required("end_position", BigInteger, key=True),
    _required("name", _Words),
    _required("by_person", Boolean),
    # The rest is derived. No recap means that it must be derived again before anything reads it.
    Column("recap", BigInteger),
    Column("start_position", BigInteger),
    Column("last_id", BigInteger),
    Column("tokens", Integer),
    Column("input_count", Integer),
    Column("unwritten", Boolean),
    _partial("spans_to_derive", "recap IS NULL", "chat", "level", "end_position"),
    _partial("spans_to_write", "unwritten IS NOT NULL", "chat", "level", "end_position"),
)

pins = _of_chat(
    "pins",
    _required("position", BigInteger, key=True),
    _required("line_key", BigInteger, key=True),
    Column("line", _Words),
)

jobs = _of_chat(
    "jobs",
    _required("level", Integer, key=True),
    _required("position", BigInteger, key=True),
    _required("regenerate", Boolean),
    _required("cancelled", Boolean),
    _required("attempts", Integer),
    _required("not_before", Double),
    Column("error", _Words),
    _required("outage", Boolean),
)

# Each process on SQLite follows the stamps by itself. Workers on PostgreSQL share one scheduler, which they keep here.
wakes = _of_chat(
    "wakes",
    Column("stamp", BigInteger),
    Column("due_at", Double),
    Index("wakes_by_stamp", "stamp"),
    Index("wakes_by_due_at", "due_at"),
)

# The chats that wait for a turn on a model's connection. A place lapses unless it is renewed.
waiting = _of_chat(
    "waiting",
    _required("connection", _Words),
    _required("since", Double),
    _required("until", Double),
    Index("waiting_by_connection", "connection", "until"),
)

queues = _of_chat(
    "queues",
    _required("paused", Boolean),
    _required("approved", Boolean),
    _required("calls", BigInteger),
    _required("input_tokens", BigInteger),
    _required("output_tokens", BigInteger),
    _required("cap_start", BigInteger),
    Column("refused_by", _Words),
    _required("outages", Integer),
    _required("failed_at", Double),
    Column("lease", _Words),
    Column("lease_connection", _Words),
    _required("lease_until", Double),
    Column("lease_level", Integer),
    Column("lease_position", BigInteger),
    _partial("queues_at_work", "lease_connection IS NOT NULL", "lease_connection"),
)
