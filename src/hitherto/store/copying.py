"""Moves everything in a SQLite database, for every owner, into an empty PostgreSQL one."""

from hashlib import blake2b

from sqlalchemy import Connection, Table, func, select, text

from hitherto.errors import StorageError
from hitherto.store import schema
from hitherto.store.database import Database
from hitherto.store.replacing import LEFT_ALONE, replace_rows

_BATCH = 500
_STARTED_AFRESH = {"changes", "lease", "lease_connection", "lease_until"}


def copy_database(source: Database, target: Database) -> tuple[int, int]:
    """All or nothing, with every id kept, and read back before it is committed. Counts chats and messages."""
    tables = schema.metadata.sorted_tables
    names = ", ".join(table.name for table in tables)
    with source.reading() as old, target.backend.writing(None) as new:
        if any(new.execute(select(table).limit(1)).first() for table in tables):
            raise StorageError(f"{target.name} holds a library already. Move into an empty database.")
        new.execute(text(f"TRUNCATE {names} RESTART IDENTITY"))  # A failed attempt leaves the counters high.
        replace_rows(old, new)
        for table in tables:
            if table not in LEFT_ALONE and _checksum(old, table) != _checksum(new, table):
                raise StorageError(
                    f"The table {table.name} did not arrive as it was sent, so nothing was moved."
                )
        for owner in old.scalars(select(schema.documents.c.owner).distinct()).all():
            if keys := source.keys.read(owner):
                target.keys.within(new).write(owner, keys)
        new.execute(text(f"ANALYZE {names}"))
        return _count(new, schema.chats), _count(new, schema.messages)


def _checksum(connection: Connection, table: Table) -> int:
    """A sum, so that the order of rows doesn't count."""
    query = select(*(column for column in table.c if column.name not in _STARTED_AFRESH))
    with connection.execute(query.execution_options(yield_per=_BATCH)) as rows:
        return sum(
            int.from_bytes(blake2b(repr(tuple(row)).encode(), digest_size=16).digest()) for row in rows
        )


def _count(connection: Connection, table: Table) -> int:
    return connection.execute(select(func.count()).select_from(table)).scalar_one()
