"""A number for each owner that grows with every write to their library."""

from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, select, text

from hitherto.store.batches import in_batches
from hitherto.store.schema import owners
from hitherto.store.statements import run

_BATCH = 5000

NEXT_STAMP = "(SELECT coalesce(max(stamp), 0) + 1 FROM owners)"
"""Above every owner's stamp. With SQLite's one writer, that puts all writes in order."""

# As text, because both databases know this upsert but SQLAlchemy builds it for one at a time.
_ADVANCE = text(
    f"INSERT INTO owners (owner, stamp) VALUES (:owner, {NEXT_STAMP}) "
    "ON CONFLICT (owner) DO UPDATE SET stamp = excluded.stamp"
).bindparams(bindparam("owner", type_=owners.c.owner.type))
_READ = select(owners.c.owner, owners.c.stamp).where(owners.c.owner.in_(bindparam("names", expanding=True)))


def advance_stamp(connection: Connection, owner: str) -> None:
    run(connection, _ADVANCE, {"owner": owner})


def read_stamps(connection: Connection, names: Iterable[str]) -> dict[str, int]:
    stamps = dict.fromkeys(names, 0)
    for batch in in_batches(list(stamps), _BATCH):
        rows = connection.execute(_READ, {"names": batch})
        stamps.update((row.owner, row.stamp) for row in rows)
    return stamps
