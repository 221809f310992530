"""Moves everything in a SQLite database, for every owner, into an empty PostgreSQL one."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any

from sqlalchemy import Connection, Row, Table, func, insert, select, text

from hitherto.errors import StorageError
from hitherto.store import schema
from hitherto.store.database import Database
from hitherto.store.wakes import wake_owner

_BATCH = 500


def copy_database(source: Database, target: Database) -> dict[str, int]:
    """All or nothing, with every id kept, and read back before it is committed. Gives each table's count of rows."""
    tables = schema.metadata.sorted_tables
    with source.reading() as old, target.backend.writing(None) as new:
        if any(new.execute(select(table).limit(1)).first() for table in tables):
            raise StorageError(f"{target.name} holds a library already. Move into an empty database.")
        counts = {table.name: _copy_table(old, new, table) for table in tables}
        # Ids are never used twice, not even those of deleted rows.
        for name, last in old.execute(text("SELECT name, seq FROM sqlite_sequence WHERE seq > 0")):
            new.execute(select(func.setval(func.pg_get_serial_sequence(name, "id"), last)))
        owners = select(schema.chats.c.owner).union(select(schema.documents.c.owner))
        for owner in old.scalars(owners).all():
            if keys := source.keys.read(owner):
                target.keys.within(new).write(owner, keys)
            wake_owner(new, owner)
        new.execute(text(f"ANALYZE {', '.join(table.name for table in tables)}"))
    return counts


def _copy_table(old: Connection, new: Connection, table: Table) -> int:
    count = checksum = 0
    for rows in _batches(old, table):
        new.execute(insert(table), [row._asdict() for row in rows])
        count, checksum = count + len(rows), checksum + _checksum(rows)
    if sum(map(_checksum, _batches(new, table))) != checksum:
        raise StorageError(f"The table {table.name} did not arrive as it was sent, so nothing was moved.")
    return count


def _batches(connection: Connection, table: Table) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    with connection.execute(select(table).execution_options(yield_per=_BATCH)) as rows:
        yield from rows.partitions()


def _checksum(rows: Sequence[Row[*tuple[Any, ...]]]) -> int:
    """A sum, so that the order of rows doesn't count."""
    return sum(int.from_bytes(blake2b(repr(tuple(row)).encode(), digest_size=16).digest()) for row in rows)
