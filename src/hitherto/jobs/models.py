"""Which model writes a chat's memory: the one that the library was opened with, else a stored connection."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from hashlib import sha256
from inspect import iscoroutinefunction
from typing import TYPE_CHECKING

from sqlalchemy import Connection as Transaction

from hitherto.errors import InvalidValueError
from hitherto.jobs.caches import Newest
from hitherto.jobs.permit import Allowance, MeteredModel, may_call
from hitherto.settings.connection import Connection
from hitherto.store.accounts import OPERATOR
from hitherto.store.connections import StoredConnections
from hitherto.store.database import Database
from hitherto.store.preferences import Preferences

if TYPE_CHECKING:
    from hitherto.writers.model.client import Model

ModelFunction = Callable[[list[dict[str, str]]], str]

_MOST_CLIENTS = 256


@dataclass(frozen=True, slots=True)
class ModelAccess:
    model: "Model"
    signature: str
    """Tells connections apart in the database, without holding the key."""
    concurrent_calls: int
    connection: Connection | None = None
    """None for a caller's function."""
    notice: str | None = None
    """Says so if this is not the connection that the settings name, or if its key is missing."""


class Models:
    def __init__(self, given: Connection | ModelFunction | None, database: Database) -> None:
        self._database = database
        self.keys = database.keys
        self.given = given
        self._given_access = None if given is None else _access_to(given)
        # One that drops out is not closed, since a call may be under way.
        self._stored_access: Newest[Connection, ModelAccess] = Newest(_MOST_CLIENTS)
        self._lock = threading.Lock()

    def for_memory(self, transaction: Transaction, owner: str, wanted: str) -> ModelAccess | None:
        """Read afresh each time, so that another process's change is seen at the next job."""
        if self._given_access is not None:
            notice = f"Memory does not use {wanted!r}, since HITHERTO_BASE_URL or open(model=…) goes first."
            return self._metered(replace(self._given_access, notice=notice if wanted else None), owner)
        if (found := self._stored(transaction, owner, wanted)) is None:
            return None
        connection, notice = found
        with self._lock:
            access = self._stored_access.get(connection) or _access_to(connection)
            self._stored_access[connection] = access
        return self._metered(replace(access, notice=notice or None), owner)

    def for_chat(self, transaction: Transaction, owner: str) -> Connection | None:
        """The server that writes replies: the given one, else the current connection."""
        if isinstance(self.given, Connection):
            return self.given
        found = self._stored(transaction, owner, "")
        return found and found[0]

    def allowance(self, owner: str) -> Allowance:
        return Allowance(self._database, owner)

    def may_embed(self, owner: str, signature: str) -> bool:
        """An embedding model is a download, or a call that nobody counts, so users get only the operator's."""
        if owner == OPERATOR:
            return True
        with self._database.reading() as transaction:
            return Preferences(transaction, OPERATOR).settings().embedding_signature == signature

    def _stored(self, transaction: Transaction, owner: str, wanted: str) -> tuple[Connection, str] | None:
        """With what to tell the user about it. A user with none that is allowed gets the operator's."""
        stored = StoredConnections(transaction, owner, self.keys)
        named = stored.find(wanted)
        record = named or stored.current()
        if record and may_call(transaction, owner, record.values["base_url"]):
            connection, missing_key = stored.resolve(record)
            fallback = "" if named else _fallback_notice(wanted, record.name)
            return connection, f"{fallback} {missing_key}".strip()
        # A user who chose another server has not agreed to this one.
        shared = None if record or owner == OPERATOR else self._stored(transaction, OPERATOR, "")
        return shared and (shared[0], "")

    def _metered(self, access: ModelAccess, owner: str) -> ModelAccess:
        if owner == OPERATOR:
            return access
        return replace(access, model=MeteredModel(access.model, self.allowance(owner)))

    def close(self) -> None:
        with self._lock:
            for access in filter(None, (self._given_access, *self._stored_access.values())):
                access.model.close()


class LentModels(Models):
    """A stored library's models and limits, for a library in memory. It then needs no key of its own."""

    def __init__(self, lender: Models, owner: str) -> None:
        super().__init__(None, lender._database)
        self._lender = lender
        self._owner = owner

    def for_memory(self, transaction: Transaction, owner: str, wanted: str) -> ModelAccess | None:
        with self._database.reading() as theirs:
            return self._lender.for_memory(theirs, self._owner, wanted)

    def for_chat(self, transaction: Transaction, owner: str) -> Connection | None:
        with self._database.reading() as theirs:
            return self._lender.for_chat(theirs, self._owner)

    def allowance(self, owner: str) -> Allowance:
        return self._lender.allowance(self._owner)

    def may_embed(self, owner: str, signature: str) -> bool:
        return self._lender.may_embed(self._owner, signature)


def _fallback_notice(wanted: str, current: str) -> str:
    cause = f"There is no connection {wanted!r}" if wanted else "Memory has no connection of its own"
    return f"{cause}, so the current connection, {current!r}, writes the recaps."


def _access_to(model: Connection | ModelFunction) -> ModelAccess:
    from hitherto.writers.model.client import FunctionModel, ServerModel

    if isinstance(model, Connection):
        signature = sha256(repr((model.base_url, model.model, model.api_key)).encode()).hexdigest()[:12]
        return ModelAccess(ServerModel(model), signature, model.concurrent_calls, model)
    if not callable(model):
        raise InvalidValueError("A model is a hitherto.Connection, or a function from messages to text.")
    if iscoroutinefunction(model):
        raise InvalidValueError(
            "A model function is called from a thread, so it cannot be async. Wrap it:"
            " lambda messages: asyncio.run_coroutine_threadsafe(ask(messages), loop).result()"
        )
    # One call at a time, since a caller's function need not be safe for threads.
    return ModelAccess(FunctionModel(model), secrets.token_hex(6), 1)
