"""Brings a database to this version's schema. Alembic is slow to import, so only an old database loads it."""

from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, inspect, select

from hitherto.errors import StorageError
from hitherto.store import schema

_version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def is_current(connection: Connection, name: str) -> bool:
    return _stored_version(connection, name) == schema.VERSION


def migrate(connection: Connection, name: str) -> None:
    """Call with the write lock held, since another process may be doing the same."""
    stored = _stored_version(connection, name)
    if stored is None:
        schema.metadata.create_all(connection, checkfirst=False)
        _version.create(connection)
        connection.execute(_version.insert().values(version_num=schema.VERSION))
    elif stored != schema.VERSION:
        upgrade(connection)


def upgrade(connection: Connection, version: str = "head") -> None:
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
    command.upgrade(settings, version)


def _stored_version(connection: Connection, name: str) -> str | None:
    tables = inspect(connection).get_table_names()
    if not tables:
        return None
    if _version.name not in tables or schema.revisions.name not in tables:
        raise StorageError(f"{name} is a database, but not a Hitherto library. It was left untouched.")
    stored: str = connection.execute(select(_version.c.version_num)).scalar_one()
    if stored > schema.VERSION:
        raise StorageError(
            f"{name} was written by a newer Hitherto. Upgrade to open it; it was left untouched."
        )
    return stored
