"""Opens the database, and hands out transactions."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from copy import copy
from pathlib import Path
from typing import Self

from sqlalchemy import Connection

from hitherto.store.backend import Backend
from hitherto.store.sqlite import Sqlite
from hitherto.store.stamps import advance_stamp, read_stamps


class Database:
    """A SQLite file, or with None one in memory. Safe for many threads, and a file for many processes too."""

    def __init__(self, location: Path | None) -> None:
        self.backend: Backend = Sqlite(location)
        self.name = self.backend.name
        self.in_memory = location is None
        self.owner = ""
        self.listeners: list[Callable[[], None]] = []
        """Called after each write that this process commits."""
        try:
            self.backend.prepare()
        except BaseException:
            self.close()
            raise

    def of(self, owner: str) -> Self:
        """The same database, for writing another owner's rows."""
        other = copy(self)
        other.owner = owner
        return other

    def reading(self) -> AbstractContextManager[Connection]:
        """A consistent snapshot. Except in memory, it waits for no writer."""
        return self.backend.reading()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """All or nothing, and on disk when the block ends. Meanwhile nobody else writes this owner's rows."""
        with self.backend.writing(self.owner) as connection:
            yield connection
            if written := self.has_written(connection):
                advance_stamp(connection, self.owner)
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
        self.backend.let_others_write()

    def scrub(self) -> None:
        """Call after deleting text, with no transaction open."""
        self.backend.scrub()

    @property
    def closed(self) -> bool:
        return self.backend.closed

    def close(self) -> None:
        self.backend.close()
