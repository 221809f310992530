"""A stamp for each owner, the chats that wait for background work, and a place for keys.

Only SQLite runs this: a library on PostgreSQL starts at this version or a later one.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "owners",
        sa.Column("owner", sa.Text, primary_key=True),
        sa.Column("stamp", sa.BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("owners_by_stamp", "owners", ["stamp"])
    op.create_table(
        "wakes",
        sa.Column(
            "chat", _Id, sa.ForeignKey("chats.id", ondelete="CASCADE"), primary_key=True, autoincrement=False
        ),
        sa.Column("stamp", sa.BigInteger),
        sa.Column("due_at", sa.Double),
        sqlite_with_rowid=False,
    )
    op.create_index("wakes_by_stamp", "wakes", ["stamp"])
    op.create_index("wakes_by_due_at", "wakes", ["due_at"])
    op.create_table(
        "waiting",
        sa.Column(
            "chat", _Id, sa.ForeignKey("chats.id", ondelete="CASCADE"), primary_key=True, autoincrement=False
        ),
        sa.Column("connection", sa.Text, nullable=False),
        sa.Column("since", sa.Double, nullable=False),
        sa.Column("until", sa.Double, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("waiting_by_connection", "waiting", ["connection", "until"])
    op.create_table(
        "api_keys",
        sa.Column("owner", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("secret", sa.Text, nullable=False),
    )
