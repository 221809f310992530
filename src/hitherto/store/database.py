"""Opens the database, and hands out transactions."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from sqlalchemy import Connection

from hitherto.errors import InvalidValueError, StorageError
from hitherto.store.backend import Backend
from hitherto.store.keys import KeyFile, KeyStore
from hitherto.store.sqlite import BUSY_POLL_SECONDS, Sqlite
from hitherto.store.statements import as_snapshot
from hitherto.store.wakes import advance_stamp, read_stamps

_ERASED = "erased text"


class _TakeBackError(Exception):
    pass


class Database:
    """A SQLite file, PostgreSQL at a URL, or with None SQLite in memory. Safe for many threads and processes."""

    def __init__(self, location: Path | str | None) -> None:
        self.backend = _postgres(location) if isinstance(location, str) else Sqlite(location)
        self.keys = _key_table(self.backend) if isinstance(location, str) else KeyFile(location)
        self.name = self.backend.name
        self.in_memory = location is None
        self.owner = ""
        self.listeners: list[Callable[[], None]] = []
        """Called after each write that this process commits."""
        self.watchers: set[object] = set()
        """What does the chats' upkeep in this process's threads."""
        try:
            self.backend.prepare()
            self.keys.prepare()
        except BaseException:
            self.close()
            raise

    def of(self, owner: str) -> Self:
        """The same database, for writing another owner's rows."""
        other = copy(self)
        other.owner = owner
        return other

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A consistent snapshot. Except in memory, it waits for no writer. A write in it fails."""
        with self.backend.reading() as connection, as_snapshot(connection):
            yield connection

    @contextmanager
    def trying(self) -> Iterator[Connection]:
        """As `writing`, but all is taken back at the end. It needs no room on the disk."""
        with suppress(_TakeBackError), self.backend.writing(self.owner) as connection:
            try:
                yield connection
            finally:
                connection.info.pop(_ERASED, False)
            raise _TakeBackError

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """All or nothing, and on disk when the block ends. Meanwhile nobody else writes this owner's rows."""
        with self.backend.writing(self.owner) as connection:
            yield connection
            if written := self.has_written(connection):
                advance_stamp(connection, self.owner)
            erased = connection.info.pop(_ERASED, False)
        if erased:
            with suppress(StorageError):  # The write is on disk, so it must not seem to have failed.
                self.scrub()
        if written:
            for listener in tuple(self.listeners):
                listener()

    def lock(self, connection: Connection, name: str) -> None:
        """Hold something that owners share, until a writing transaction ends. One such lock to a transaction."""
        self.backend.lock(connection, name)

    def has_written(self, connection: Connection) -> bool:
        return self.backend.has_written(connection)

    def stamps(self, owners: Iterable[str]) -> dict[str, int]:
        """For each, a number that grows whenever anything in their library is made, changed or deleted."""
        with self.reading() as connection:
            return read_stamps(connection, owners)

    def let_others_write(self) -> None:
        """Call between the batches of long work."""
        time.sleep(2 * BUSY_POLL_SECONDS)  # Neither a thread's lock nor SQLite takes turns by itself.

    def scrub(self) -> None:
        """Call after deleting text, with no transaction open."""
        self.backend.scrub()

    @property
    def closed(self) -> bool:
        return self.backend.closed

    def close(self) -> None:
        self.backend.close()


def location_of(path: str | os.PathLike[str] | None) -> Path | str | None:
    if path is None or path == ":memory:":
        return None
    return path if isinstance(path, str) and "://" in path else Path(path).expanduser().absolute()


def scrub_afterwards(transaction: Connection) -> None:
    """Have `Database.scrub` called once this writing transaction has ended."""
    transaction.info[_ERASED] = True


def _postgres(url: str) -> Backend:
    if not url.startswith(("postgresql://", "postgres://", "postgresql+psycopg://")):
        raise InvalidValueError(
            "A database URL starts with postgresql://. Other databases are not supported."
        )
    if not all(map(find_spec, ("psycopg", "procrastinate", "cryptography"))):
        raise StorageError("PostgreSQL needs an extra. Install it with: pip install 'hitherto[postgres]'")
    from hitherto.store.postgres import Postgres

    return Postgres(url)


def _key_table(backend: Backend) -> KeyStore:
    from hitherto.store.key_table import KeySecret, KeyTable

    return KeyTable(backend, KeySecret())
