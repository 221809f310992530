"""Runs the statements that are constants, of which a turn has about a hundred.

SQLAlchemy takes ten times as long over a small query as SQLite does. So it only writes their SQL, once, and
the driver runs them. On PostgreSQL the round trip costs more than that, and SQLAlchemy does it all.
"""

import sqlite3
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, cast

from sqlalchemy import Boolean, Connection, Delete, FromClause, Insert, Select, TextClause, Update
from sqlalchemy.dialects import sqlite
from sqlalchemy.dialects.sqlite.base import SQLiteCompiler

Statement = Select[*tuple[Any, ...]] | Insert | Update | Delete | TextClause


class _WithHints(SQLiteCompiler):
    def get_from_hint_text(self, table: FromClause, text: str | None) -> str | None:
        return text


_SQLITE = sqlite.dialect(paramstyle="named")
_SQLITE.statement_compiler = _WithHints


class _Written(NamedTuple):
    sql: str
    constants: dict[str, Any]
    flags: frozenset[int]
    """The columns that are booleans: no other type of the schema differs from what the driver gives."""


def run(
    connection: Connection, statement: Statement, values: Mapping[str, object]
) -> Sequence[Sequence[Any]]:
    """Its rows, if it has any."""
    written = _written(statement, tuple(values)) if connection.dialect.name == "sqlite" else None
    if written is None:
        result = connection.execute(statement, values)
        return result.all() if result.returns_rows else []
    sql, constants, flags = written
    rows = driver(connection).execute(sql, {**constants, **values}).fetchall()
    return [_with_booleans(row, flags) for row in rows] if flags else rows


def value_of(connection: Connection, statement: Statement, values: Mapping[str, object]) -> Any:
    """The first column of its first row, or None."""
    rows = run(connection, statement, values)
    return rows[0][0] if rows else None


def driver(connection: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)


@lru_cache(maxsize=512)
def _written(statement: Statement, names: tuple[str, ...]) -> _Written | None:
    """None if the SQL depends on the values, as that of `IN` does."""
    compiled = statement.compile(dialect=_SQLITE, column_keys=list(names))
    if compiled.post_compile_params:
        return None
    constants = {name: bound.value for bound, name in compiled.bind_names.items() if not bound.required}
    columns = () if isinstance(statement, TextClause) else statement.exported_columns
    flags = frozenset(at for at, column in enumerate(columns) if isinstance(column.type, Boolean))
    return _Written(str(compiled), constants, flags)


def _with_booleans(row: Sequence[Any], flags: frozenset[int]) -> list[Any]:
    values = list(row)
    for at in flags:
        if values[at] is not None:
            values[at] = bool(values[at])
    return values
