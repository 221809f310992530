"""A stamp for each owner, and the chats that wait for background work."""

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
