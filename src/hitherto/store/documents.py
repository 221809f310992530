"""Named JSON values: a user's settings, and the large or rarely read values of a chat."""

import json
from typing import Any

from sqlalchemy import Connection, Table, delete, insert, select

from hitherto.store import schema


class Documents:
    def __init__(self, connection: Connection, table: Table, **scope: object) -> None:
        self._connection = connection
        self._table = table
        self._scope = scope
        self._in_scope = [table.c[column] == value for column, value in scope.items()]

    def get(self, name: str, default: Any = None) -> Any:
        query = select(self._table.c.body).where(*self._in_scope, self._table.c.name == name)
        body = self._connection.scalar(query)
        return default if body is None else json.loads(body)

    def put(self, name: str, value: Any) -> None:
        self.remove(name)
        body = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        self._connection.execute(insert(self._table), {**self._scope, "name": name, "body": body})

    def remove(self, name: str) -> None:
        self._connection.execute(delete(self._table).where(*self._in_scope, self._table.c.name == name))


def user_documents(connection: Connection, owner: str, kind: str) -> Documents:
    return Documents(connection, schema.documents, owner=owner, kind=kind)


def chat_documents(connection: Connection, chat: int) -> Documents:
    return Documents(connection, schema.chat_documents, chat=chat)
