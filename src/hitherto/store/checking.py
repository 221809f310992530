"""Looks a database over."""

from sqlalchemy import exists, func, select

from hitherto.store.database import Database
from hitherto.store.schema import path, revisions
from hitherto.store.stamps import advance_stamp

_WITHOUT_TEXT = (
    select(func.count()).select_from(path).where(~exists().where(revisions.c.id == path.c.revision))
)


def damage_in(database: Database) -> str | None:
    """What is wrong, if anything. It raises StorageError where the database cannot be read or written."""
    with database.reading() as connection:
        if connection.dialect.name == "sqlite":
            verdict = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar_one()
            if verdict != "ok":
                return f"{' '.join(verdict.split())}. Restore a backup."
        if lost := connection.scalar(_WITHOUT_TEXT):
            return f"the text of {lost:,} of its messages is gone. Restore a backup."
    with database.writing() as connection:
        advance_stamp(connection, database.owner)
    return None
