"""Which model writes a chat's memory: the one that the library was opened with, else a stored connection."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import TYPE_CHECKING

from sqlalchemy import Connection as Transaction

from hitherto.errors import InvalidValueError
from hitherto.settings.connection import Connection
from hitherto.store.connections import StoredConnections
from hitherto.store.keys import KeyStore

if TYPE_CHECKING:
    from hitherto.writers.model.client import Model

ModelFunction = Callable[[list[dict[str, str]]], str]


@dataclass(frozen=True, slots=True)
class ModelAccess:
    model: "Model"
    signature: str
    """Tells connections apart in the database, without holding the key."""
    concurrent_calls: int
    notice: str | None = None
    """Says so if this is not the connection that the settings name, or if its key is missing."""


class Models:
    def __init__(self, given: Connection | ModelFunction | None, keys: KeyStore) -> None:
        self.keys = keys
        self.given = given
        self._given_access = None if given is None else _access_to(given)
        # A changed connection keeps its client until the library closes, since a call may be under way.
        self._stored_access: dict[Connection, ModelAccess] = {}
        self._lock = threading.Lock()

    def for_memory(self, transaction: Transaction, owner: str, wanted: str) -> ModelAccess | None:
        """Read afresh each time, so that another process's change is seen at the next job."""
        if self._given_access is not None:
            notice = f"Memory does not use {wanted!r}, since HITHERTO_BASE_URL or open(model=…) goes first."
            return replace(self._given_access, notice=notice if wanted else None)
        stored = StoredConnections(transaction, owner, self.keys)
        named = stored.find(wanted)
        record = named or stored.current()
        if record is None:
            return None
        connection, missing_key = stored.resolve(record)
        fallback = "" if named else _fallback_notice(wanted, record.name)
        with self._lock:
            if connection not in self._stored_access:
                self._stored_access[connection] = _access_to(connection)
            return replace(
                self._stored_access[connection], notice=f"{fallback} {missing_key}".strip() or None
            )

    def for_chat(self, transaction: Transaction, owner: str) -> Connection | None:
        """The server that writes replies: the given one, else the current connection."""
        if isinstance(self.given, Connection):
            return self.given
        stored = StoredConnections(transaction, owner, self.keys)
        return None if (record := stored.current()) is None else stored.resolve(record)[0]

    def close(self) -> None:
        with self._lock:
            for access in filter(None, (self._given_access, *self._stored_access.values())):
                access.model.close()


def _fallback_notice(wanted: str, current: str) -> str:
    cause = f"There is no connection {wanted!r}" if wanted else "memory_connection is not set"
    return f"{cause}, so memory uses the current connection, {current!r}."


def _access_to(model: Connection | ModelFunction) -> ModelAccess:
    from hitherto.writers.model.client import FunctionModel, ServerModel

    if isinstance(model, Connection):
        signature = sha256(repr((model.base_url, model.model, model.api_key)).encode()).hexdigest()[:12]
        return ModelAccess(ServerModel(model), signature, model.concurrent_calls)
    if not callable(model):
        raise InvalidValueError("A model is a hitherto.Connection, or a function from messages to text.")
    # One call at a time, since a caller's function need not be safe for threads.
    return ModelAccess(FunctionModel(model), secrets.token_hex(6), 1)
