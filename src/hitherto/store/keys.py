"""API keys. On SQLite they are kept out of the database, so that a copy of it gives none away."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path

from sqlalchemy import Connection, delete, insert, select

from hitherto.errors import StorageError
from hitherto.store.backend import Backend
from hitherto.store.schema import api_keys

Keys = dict[str, str]


class KeyStore(ABC):
    """Keys by owner and id. Write only within a writing transaction, which keeps other threads and processes out."""

    def within(self, transaction: Connection) -> "KeyStore":
        return self

    @abstractmethod
    def read(self, owner: str) -> Keys: ...

    @abstractmethod
    def write(self, owner: str, keys: Mapping[str, str]) -> None: ...


class KeyTable(KeyStore):
    """For machines that share nothing but the database. The table is theirs alone, so a dump can leave it out."""

    def __init__(self, backend: Backend, transaction: Connection | None = None) -> None:
        self._backend = backend
        self._transaction = transaction

    def within(self, transaction: Connection) -> KeyStore:
        return KeyTable(self._backend, transaction)

    def read(self, owner: str) -> Keys:
        with nullcontext(self._transaction) if self._transaction else self._backend.reading() as connection:
            rows = connection.execute(select(api_keys).where(api_keys.c.owner == owner))
            return {row.id: row.secret for row in rows}

    def write(self, owner: str, keys: Mapping[str, str]) -> None:
        assert self._transaction is not None, "Keys are written within a transaction."
        self._transaction.execute(delete(api_keys).where(api_keys.c.owner == owner))
        for key_id, secret in keys.items():
            self._transaction.execute(insert(api_keys), {"owner": owner, "id": key_id, "secret": secret})


class KeyFile(KeyStore):
    """Beside the library's file; for a library in memory, in memory."""

    def __init__(self, library_file: Path | None) -> None:
        real = library_file and Path(os.path.realpath(library_file))
        self._file = real and real.with_name(f"{real.name}.keys")
        self._in_memory: dict[str, Keys] = {}

    def read(self, owner: str) -> Keys:
        return dict(self._all().get(owner, {}))

    def write(self, owner: str, keys: Mapping[str, str]) -> None:
        everything = {**self._all(), owner: dict(keys)}
        if self._file is None:
            self._in_memory = everything
            return
        try:
            _replace_privately(self._file, json.dumps(everything, indent=2).encode())
        except OSError as error:
            raise StorageError(f"Cannot write {self._file}: {error.strerror}.") from error

    def _all(self) -> dict[str, Keys]:
        if self._file is None:
            return self._in_memory
        try:
            everything = json.loads(self._file.read_bytes())
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise StorageError(f"Cannot read {self._file}: {error.strerror}.") from error
        except (ValueError, RecursionError):
            everything = None  # Raised below, since this error holds the file's text.
        if not isinstance(everything, dict) or not all(map(_are_keys, everything.values())):
            raise StorageError(
                f"{self._file} is damaged. Delete it, and give the connections their keys again."
            )
        return everything


def _are_keys(value: object) -> bool:
    return isinstance(value, dict) and all(isinstance(key, str) for key in value.values())


def _replace_privately(file: Path, data: bytes) -> None:
    # One name for the draft, so that what a crash leaves behind goes with the next write.
    draft = file.with_name(f"{file.name}.new")
    draft.unlink(missing_ok=True)
    try:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":  # The new name must reach the disk before the database points to the key.
        folder = os.open(file.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
