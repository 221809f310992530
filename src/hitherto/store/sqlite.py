"""A SQLite file, or a database in memory. It has one writer at a time, whoever the owner."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, ExceptionContext, QueuePool, StaticPool, create_engine, event

from hitherto.errors import StorageError
from hitherto.store.backend import Backend, DiskFullError
from hitherto.store.migrating import is_current, migrate
from hitherto.store.statements import driver

_BUSY_SECONDS = 60.0
BUSY_POLL_SECONDS = 0.002
_SECONDS_FOR_A_READER = 0.25
"""How long a writer in memory waits for a reader before it goes on in a copy."""
_SERIALIZED = 3
_LIMITED = "limited in size"
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_SNAPSHOT = ("BEGIN", "PRAGMA schema_version")
_NEVER_SPILL = "PRAGMA cache_spill=999999999"
"""Keeps a transaction's pages in memory until it is committed."""


class Sqlite(Backend):
    def __init__(self, file: Path | None) -> None:
        self.name = "the library in memory" if file is None else str(file)
        self._file = file
        self._lock = threading.Lock()
        self._has_been_full = self._owes_a_scrub = False
        self._is_alone = False
        """This process holds the file for itself, since there was no room for the index that processes share."""
        self._copy: Sqlite | None = None
        """In memory and only for reading, where the file is of an older version and has no room for its upgrade."""
        self._users = 0
        self._users_lock = threading.Lock()
        self._reader: sqlite3.Connection | None = None
        """In memory: the one connection, while a reader has it whom a writer may leave behind."""
        self._reader_lock = threading.Lock()
        self.engine = self._new_engine()

    def _new_engine(self) -> Engine:
        file = self._file
        # The connection that was used last has the warmest pages.
        pool = {"poolclass": QueuePool, "max_overflow": -1, "pool_use_lifo": True}
        options: dict[str, Any] = {"poolclass": StaticPool} if file is None else pool
        engine = create_engine(
            URL.create("sqlite", database=None if file is None else str(file)),
            connect_args={"check_same_thread": False, "isolation_level": None, "timeout": 0},
            hide_parameters=True,  # Or an error would quote the chat.
            **options,
        )
        event.listen(engine, "do_connect", self._connect)
        event.listen(engine, "handle_error", _keep_connection)
        return engine

    def prepare(self) -> None:
        if self._file is None:
            with self._connection() as connection:
                driver(connection).executescript(_empty_library())
            return
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            if not self._file.exists():
                self._file.touch(mode=0o600)
        except OSError as error:
            raise StorageError(f"Cannot open {self.name}: {error.strerror}.") from error
        with self.reading() as connection:
            if is_current(connection, self.name):
                return
        try:
            with self._connection() as connection:
                _when_free(driver(connection), "PRAGMA journal_mode=WAL")
            with self.writing(None) as connection:
                migrate(connection, self.name)
        except DiskFullError:
            if not self._file.stat().st_size:
                raise
            self._copy = self._upgraded_copy()
        else:
            with suppress(DiskFullError):
                self.scrub()  # A migration may have erased text.

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        source = self._copy or self
        snapshot = source._transaction(*_SNAPSHOT) if source._file else source._reading_in_memory()
        try:
            with snapshot as connection, self.only_reading(connection):
                yield connection
        finally:
            self._scrub_if_owed()

    @contextmanager
    def only_reading(self, connection: Connection) -> Iterator[None]:
        # `PRAGMA query_only` would have every statement compiled again after each switch.
        before = driver(connection).total_changes
        yield
        if driver(connection).total_changes != before:
            raise StorageError(f"Cannot use {self.name}: a write in a read-only transaction.")

    @contextmanager
    def writing(self, owner: str | None) -> Iterator[Connection]:
        if self._copy:
            with self._never_committing(self._copy) as connection:
                yield connection
            return
        before = (_NEVER_SPILL,) if self._has_been_full else ()
        with self._locked(), self._transaction(*before, "BEGIN IMMEDIATE") as connection:
            yield connection
        self._scrub_if_owed()

    def lock(self, connection: Connection, name: str) -> None:
        """A writer holds the whole database already."""

    def has_written(self, connection: Connection) -> bool:
        return bool(driver(connection).total_changes != connection.info["changes before"])

    def scrub(self) -> None:
        """Empty the write-ahead log, which still holds the text of deleted rows, as soon as no reader needs it."""
        if self._file is None:
            return
        for _ in range(20):
            with self._lock:
                self._owes_a_scrub = True
                self._empty_the_log()
            if not self._owes_a_scrub or self._users:  # The last transaction of this process sees to it.
                return
            time.sleep(0.05)  # For another process's reader.

    def _scrub_if_owed(self) -> None:
        if self._owes_a_scrub and self._lock.acquire(blocking=False):
            try:
                with suppress(StorageError):
                    self._empty_the_log()
            finally:
                self._lock.release()

    def _empty_the_log(self) -> None:
        with self._connection() as connection:
            self._owes_a_scrub = bool(connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0])

    def close(self) -> None:
        if self._copy:
            self._copy.close()
        with self._lock:
            super().close()

    def _failure(self, cause: BaseException) -> StorageError:
        code = _code_of(cause)
        if code == sqlite3.SQLITE_FULL and self._file is None:
            return StorageError("The library in memory is full. Delete or export a chat, or use Server mode.")
        if code in _NO_ROOM:
            self._has_been_full = True
            state = "full" if code == sqlite3.SQLITE_FULL else "full, over its quota or failing"
            return DiskFullError(f"Cannot use {self.name}: the disk is {state}. Make room and try again.")
        return super()._failure(cause)

    def _upgraded_copy(self) -> "Sqlite":
        copy = Sqlite(None)
        with self.reading() as source, copy._connection() as target:
            driver(source).backup(driver(target))
        with copy.writing(None) as connection:
            migrate(connection, self.name)
        return copy

    @contextmanager
    def _never_committing(self, copy: "Sqlite") -> Iterator[Connection]:
        with copy.writing(None) as connection:
            yield connection
            if copy.has_written(connection):
                raise DiskFullError(
                    f"Cannot upgrade {self.name}: the disk is full. Make room and start again."
                )

    def _connect(
        self, _dialect: object, _record: object, names: list[str], options: dict[str, Any]
    ) -> sqlite3.Connection:
        """Even a reader makes a file, the log's index. With no room for it, `unix-excl` keeps it in memory."""
        try:
            return _configured(sqlite3.connect(names[0], **options))
        except sqlite3.OperationalError as error:
            if _code_of(error) not in _NO_ROOM or self._file is None or os.name != "posix":
                raise
        self._is_alone = True
        return _configured(sqlite3.connect(f"{Path(names[0]).as_uri()}?vfs=unix-excl", uri=True, **options))

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        with self._users_lock:
            self._users += 1
        try:
            with super()._connection() as connection:
                yield connection
        finally:
            with self._users_lock:
                self._users -= 1
                # Let other processes in, and see if there is room by then.
                if self._is_alone and not self._users:
                    self._is_alone = False
                    self.engine.dispose()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        patience = -1 if self._file else _SECONDS_FOR_A_READER
        while not (self._lock.acquire(timeout=patience) or self._leave_the_reader()):
            pass
        try:
            yield
        finally:
            self._lock.release()

    def _leave_the_reader(self) -> bool:
        """Memory has one connection and no snapshots. So a slow reader keeps it, and the lock passes to a copy."""
        with self._reader_lock:
            if self._reader is None:
                return False
            with (engine := self._new_engine()).connect() as target:
                self._reader.backup(driver(target))
            self.engine, self._reader = engine, None
            return True

    @contextmanager
    def _reading_in_memory(self) -> Iterator[Connection]:
        self._lock.acquire()
        engine = self.engine
        try:
            with self._transaction(*_SNAPSHOT) as connection:
                try:
                    # A copy would go beyond a limit, and it needs a SQLite whose connections threads may share.
                    if _LIMITED not in connection.info and sqlite3.threadsafety == _SERIALIZED:
                        self._reader = driver(connection)
                    yield connection
                finally:
                    with self._reader_lock:
                        if self.engine is engine:
                            self._reader = None
        finally:
            if self.engine is engine:
                self._lock.release()
            else:
                engine.dispose()

    @contextmanager
    def _transaction(self, *opening: str) -> Iterator[Connection]:
        with self._connection() as connection, connection.begin():
            for statement in opening:
                _when_free(driver(connection), statement)
            connection.info["changes before"] = driver(connection).total_changes
            yield connection


def limit_size(connection: Connection, most_bytes: int) -> None:
    """For a database in memory, whose one connection this is."""
    connection.info[_LIMITED] = True
    pages = most_bytes // connection.exec_driver_sql("PRAGMA page_size").scalar_one()
    connection.exec_driver_sql(f"PRAGMA max_page_count = {pages:d}").close()


@cache
def _empty_library() -> str:
    """As SQL, which runs in a fraction of the time that SQLAlchemy takes to write it."""
    with closing(Sqlite(None)) as scratch, scratch.writing(None) as connection:
        migrate(connection, scratch.name)
        return "\n".join(driver(connection).iterdump())


def _configured(connection: sqlite3.Connection) -> sqlite3.Connection:
    try:
        # temp_store keeps large sorts out of temporary files; secure_delete overwrites deleted text.
        for pragma in ("foreign_keys=ON", "temp_store=MEMORY", "secure_delete=ON", "synchronous=FULL"):
            _when_free(connection, f"PRAGMA {pragma}")
    except BaseException:
        connection.close()
        raise
    return connection


def _code_of(error: BaseException) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _keep_connection(context: ExceptionContext) -> None:
    # SQLAlchemy drops a connection that Ctrl-C interrupted, and a library in memory would go with it.
    context.is_disconnect = False


def _when_free(connection: sqlite3.Connection, statement: str) -> None:
    """Wait for another process. SQLite's own wait backs off so far that it misses the gaps between batches."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute(statement).close()
            return
        except sqlite3.OperationalError as error:
            if _code_of(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(BUSY_POLL_SECONDS)
