"""A replaced fact's hashes are one text, which is quicker to read."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    documents = sa.table("chat_documents", *map(sa.column, ("chat", "name", "body")))
    named = documents.c.name == "replacements"
    for chat, body in op.get_bind().execute(sa.select(documents.c.chat, documents.c.body).where(named)).all():
        value = json.loads(body)
        for trace in (trace for pair in value.get("pairs", ()) for trace in pair):
            trace[1] = " ".join(sorted(f"{word:x}" for word in trace[1]))
        op.execute(documents.update().where(named, documents.c.chat == chat).values(body=json.dumps(value)))
