"""Puts every owner's rows of one database in place of another's, while processes go on using it."""

from sqlalchemy import Connection, Table, delete, func, insert, select, text, union, update

from hitherto.store import schema
from hitherto.store.archive_rows import fresh_count_of_changes
from hitherto.store.stamps import advance_stamp
from hitherto.store.wakes import wake_owner

_BATCH = 500
LEFT_ALONE = (schema.owners, schema.wakes, schema.waiting, schema.api_keys)
_CACHED_BY_ID = {"chat": schema.chats, "revision": schema.revisions, "recap": schema.recaps}
"""Running processes know these rows by their ids. Each is under the name of the columns that point to it."""
_NO_LEASE = {"lease": None, "lease_connection": None, "lease_until": 0.0}


def is_empty(connection: Connection) -> bool:
    return not any(
        connection.execute(select(t.c.owner).limit(1)).first() for t in (schema.chats, schema.documents)
    )


def replace_rows(source: Connection, target: Connection) -> None:
    """All but the API keys. Call it with every owner's writers kept out of the target."""
    tables = [table for table in schema.metadata.sorted_tables if table not in LEFT_ALONE]
    shifts = {name: _shift(source, target, table) for name, table in _CACHED_BY_ID.items()}
    own_shift = {table: shifts[name] for name, table in _CACHED_BY_ID.items()}
    for table in reversed(tables):
        target.execute(delete(table))
    for table in tables:
        by_column = shifts | {"id": own_shift.get(table, 0)}
        columns = [(c + by_column[c.name]).label(c.name) if by_column.get(c.name) else c for c in table.c]
        with source.execute(select(*columns).execution_options(yield_per=_BATCH)) as rows:
            for batch in rows.partitions():
                target.execute(insert(table), [row._asdict() for row in batch])
        if table.autoincrement_column is not None:
            # Not the highest id that stands: memory still cites those of deleted messages.
            _count_on_from(target, table, _last_id(source, table) + by_column["id"])
    target.execute(update(schema.queues).values(_NO_LEASE))
    target.execute(update(schema.chats).values(changes=fresh_count_of_changes()))
    everyone = union(*(select(table.c.owner) for table in (schema.chats, schema.documents, schema.owners)))
    for owner in target.scalars(everyone).all():
        wake_owner(target, owner)
        advance_stamp(target, owner)


def _shift(source: Connection, target: Connection, table: Table) -> int:
    """What takes the source's ids past all that the target has ever used."""
    first: int | None = source.scalar(select(func.min(table.c.id)))
    return 0 if first is None else max(_last_id(target, table) + 1 - first, 0)


def _last_id(connection: Connection, table: Table) -> int:
    query = (
        "SELECT seq FROM sqlite_sequence WHERE name = :name"
        if connection.dialect.name == "sqlite"
        else "SELECT pg_sequence_last_value(CAST(pg_get_serial_sequence(:name, 'id') AS regclass))"
    )
    return connection.scalar(text(query), {"name": table.name}) or 0


def _count_on_from(connection: Connection, table: Table, last: int) -> None:
    if last <= _last_id(connection, table):
        return
    statements = (
        (
            "DELETE FROM sqlite_sequence WHERE name = :name",
            "INSERT INTO sqlite_sequence VALUES (:name, :last)",
        )
        if connection.dialect.name == "sqlite"
        else ("SELECT setval(pg_get_serial_sequence(:name, 'id'), :last)",)
    )
    for statement in statements:
        connection.execute(text(statement), {"name": table.name, "last": last})
