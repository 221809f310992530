"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "artifacts",
        sa.Column("id", _ID, nullable=False),
        sa.Column("body", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "chats",
        sa.Column("id", _ID, nullable=False),
        sa.Column("public_id", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("owner", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("key", sa.Text(), nullable=True),
        sa.Column("origin", sa.Text(), nullable=True),
        sa.Column("title", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("character", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("user_name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("memory_enabled", sa.Boolean(), nullable=True),
        sa.Column("family", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("parent_id", sa.Text(), nullable=True),
        sa.Column("cut_id", sa.BigInteger(), nullable=True),
        sa.Column("message_count", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("last_position", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("detect_after", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("changes", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("created_at", sa.Double(), autoincrement=False, nullable=False),
        sa.Column("updated_at", sa.Double(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("chats_by_family", "chats", ["family"])
    op.create_index("chats_by_key", "chats", ["owner", "key"], unique=True)
    op.create_index("chats_by_origin", "chats", ["owner", "origin"])
    op.create_index("chats_by_public_id", "chats", ["public_id"], unique=True)
    op.create_table(
        "documents",
        sa.Column("owner", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("body", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("owner", "kind", "name"),
    )
    op.create_table(
        "messages",
        sa.Column("id", _ID, nullable=False),
        sa.Column("position", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "recaps",
        sa.Column("id", _ID, nullable=False),
        sa.Column("body", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "revisions",
        sa.Column("id", _ID, nullable=False),
        sa.Column("message_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("role", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("body", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("revisions_by_message", "revisions", ["message_id"])
    op.create_table(
        "chat_documents",
        sa.Column("chat", _ID, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("body", sa.Text(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(["chat"], ["chats.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("chat", "name"),
        sqlite_with_rowid=True,
    )
    op.create_table(
        "jobs",
        sa.Column("chat", _ID, autoincrement=False, nullable=False),
        sa.Column("level", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("position", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("regenerate", sa.Boolean(), autoincrement=False, nullable=False),
        sa.Column("cancelled", sa.Boolean(), autoincrement=False, nullable=False),
        sa.Column("attempts", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("not_before", sa.Double(), autoincrement=False, nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("outage", sa.Boolean(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(["chat"], ["chats.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("chat", "level", "position"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "links",
        sa.Column("chat", _ID, autoincrement=False, nullable=False),
        sa.Column("level", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("position", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("artifact", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("choice", sa.Text(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(["chat"], ["chats.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("chat", "level", "position", "artifact"),
        sqlite_with_rowid=False,
    )
    op.create_index("links_by_artifact", "links", ["chat", "artifact"])
    op.create_table(
        "path",
        sa.Column("chat", _ID, autoincrement=False, nullable=False),
        sa.Column("position", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("revision", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("hidden", sa.Boolean(), autoincrement=False, nullable=False),
        sa.Column("forgotten", sa.Boolean(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(["chat"], ["chats.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("chat", "position"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "pins",
        sa.Column("chat", _ID, autoincrement=False, nullable=False),
        sa.Column("position", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("line_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("line", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["chat"], ["chats.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("chat", "position", "line_key"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "queues",
        sa.Column("chat", _ID, autoincrement=False, nullable=False),
        sa.Column("paused", sa.Boolean(), autoincrement=False, nullable=False),
        sa.Column("approved", sa.Boolean(), autoincrement=False, nullable=False),
        sa.Column("calls", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("input_tokens", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("output_tokens", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("cap_start", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("refused_by", sa.Text(), nullable=True),
        sa.Column("outages", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("failed_at", sa.Double(), autoincrement=False, nullable=False),
        sa.Column("lease", sa.Text(), nullable=True),
        sa.Column("lease_connection", sa.Text(), nullable=True),
        sa.Column("lease_until", sa.Double(), autoincrement=False, nullable=False),
        sa.Column("lease_level", sa.Integer(), nullable=True),
        sa.Column("lease_position", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(["chat"], ["chats.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("chat"),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "queues_at_work",
        "queues",
        ["lease_connection"],
        sqlite_where=sa.text("lease_connection IS NOT NULL"),
        postgresql_where=sa.text("lease_connection IS NOT NULL"),
    )
    op.create_table(
        "spans",
        sa.Column("chat", _ID, autoincrement=False, nullable=False),
        sa.Column("level", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("end_position", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("by_person", sa.Boolean(), autoincrement=False, nullable=False),
        sa.Column("recap", sa.BigInteger(), nullable=True),
        sa.Column("start_position", sa.BigInteger(), nullable=True),
        sa.Column("last_id", sa.BigInteger(), nullable=True),
        sa.Column("tokens", sa.Integer(), nullable=True),
        sa.Column("input_count", sa.Integer(), nullable=True),
        sa.Column("unwritten", sa.Boolean(), nullable=True),
        sa.ForeignKeyConstraint(["chat"], ["chats.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("chat", "level", "end_position"),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "spans_to_derive",
        "spans",
        ["chat", "level", "end_position"],
        sqlite_where=sa.text("recap IS NULL"),
        postgresql_where=sa.text("recap IS NULL"),
    )
    op.create_index(
        "spans_to_write",
        "spans",
        ["chat", "level", "end_position"],
        sqlite_where=sa.text("unwritten IS NOT NULL"),
        postgresql_where=sa.text("unwritten IS NOT NULL"),
    )
    op.create_table(
        "vectors",
        sa.Column("revision", _ID, autoincrement=False, nullable=False),
        sa.Column("model", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("body", sa.LargeBinary(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(["revision"], ["revisions.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("revision"),
    )
