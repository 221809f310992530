"""What every query uses: batches of values, dataclasses as JSON, and a quick way to run constant statements."""

import json
import re
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar, cast

from pydantic import ValidationError
from sqlalchemy import Boolean, Connection, Delete, FromClause, Insert, Select, TextClause, Update
from sqlalchemy.dialects import sqlite
from sqlalchemy.dialects.sqlite.base import SQLiteCompiler

from hitherto.errors import StorageError
from hitherto.text.json_types import JsonType

# A statement takes only so many values.


T = TypeVar("T")


def in_batches(values: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))


class Codec(JsonType[T]):
    def load(self, body: str) -> T:
        try:
            return self.parse(body)
        except ValidationError:
            # The cause would quote the chat.
            raise StorageError("The library holds a damaged record. Restore it from a backup.") from None


# Runs the statements that are constants, of which a turn has dozens.
# SQLAlchemy takes ten times as long over a small query as SQLite does. So it only writes their SQL, once, and the
# driver runs them. On PostgreSQL the round trip costs more than that, and SQLAlchemy does it all.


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
    lists: Sequence[str]
    """The names of the values for `IN`. They go as JSON, so that the SQL is the same for any number of them."""


_LIST = re.compile(r"__\[POSTCOMPILE_(\w+)\]")


_ANSWERS = "answers"
_MOST_ANSWERS = 256
_MOST_ROWS_IN_AN_ANSWER = 16


@contextmanager
def as_snapshot(connection: Connection) -> Iterator[Connection]:
    """Marks a transaction in which nothing changes, so that a short answer is asked for only once."""
    info = connection.info
    info[_ANSWERS] = {}
    try:
        yield connection
    finally:
        info.pop(_ANSWERS, None)


def is_snapshot(connection: Connection) -> bool:
    return _ANSWERS in connection.info


def run(
    connection: Connection, statement: Statement, values: Mapping[str, object]
) -> Sequence[Sequence[Any]]:
    """Its rows, if it has any."""
    answers: dict[object, Sequence[Sequence[Any]]] | None = connection.info.get(_ANSWERS)
    if answers is None:
        return _rows(connection, statement, values)
    if (rows := answers.get(question := (statement, repr(values)))) is None:
        rows = _rows(connection, statement, values)
        if len(rows) <= _MOST_ROWS_IN_AN_ANSWER and len(answers) < _MOST_ANSWERS:
            answers[question] = rows
    return rows


def _rows(
    connection: Connection, statement: Statement, values: Mapping[str, object]
) -> Sequence[Sequence[Any]]:
    if connection.dialect.name != "sqlite":
        result = connection.execute(statement, values)
        return result.all() if result.returns_rows else []
    sql, constants, flags, lists = _written(statement, tuple(values))
    given = {**constants, **values}
    for name in lists:
        given[name] = json.dumps(list(given[name]))
    rows = driver(connection).execute(sql, given).fetchall()
    return [_with_booleans(row, flags) for row in rows] if flags else rows


def value_of(connection: Connection, statement: Statement, values: Mapping[str, object]) -> Any:
    """The first column of its first row, or None."""
    rows = run(connection, statement, values)
    return rows[0][0] if rows else None


def driver(connection: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)


@lru_cache(maxsize=512)
def _written(statement: Statement, names: tuple[str, ...]) -> _Written:
    compiled = statement.compile(dialect=_SQLITE, column_keys=list(names))
    constants = {name: bound.value for bound, name in compiled.bind_names.items() if not bound.required}
    columns = () if isinstance(statement, TextClause) else statement.exported_columns
    flags = frozenset(at for at, column in enumerate(columns) if isinstance(column.type, Boolean))
    sql = _LIST.sub(r"SELECT value FROM json_each(:\1)", str(compiled))
    return _Written(sql, constants, flags, list(set(_LIST.findall(str(compiled)))))


def _with_booleans(row: Sequence[Any], flags: frozenset[int]) -> list[Any]:
    values = list(row)
    for at in flags:
        if values[at] is not None:
            values[at] = bool(values[at])
    return values
