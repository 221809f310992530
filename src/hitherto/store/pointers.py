"""What the tables of pointers have in common: a branch copies them, and text goes with its last pointer."""

from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, Table, delete, exists, insert, literal, select

from hitherto.store.chats import ChatRow
from hitherto.store.schema import chats


class ChatTable:
    """The rows of one table that belong to one chat, inside one transaction."""

    table: Table

    def __init__(self, connection: Connection, chat: ChatRow) -> None:
        self._connection = connection
        self._chat = chat.id
        self._family = chat.family
        self._mine = self.table.c.chat == chat.id

    def _insert(self, **values: Any) -> None:
        self._connection.execute(insert(self.table), {"chat": self._chat, **values})

    def _delete(self, *conditions: ColumnElement[bool]) -> None:
        self._connection.execute(delete(self.table).where(self._mine, *conditions))

    def _copy(self, target: ChatRow, *conditions: ColumnElement[bool]) -> int:
        others = [column for column in self.table.c if column.name != "chat"]
        rows = select(literal(target.id), *others).where(self._mine, *conditions)
        return self._connection.execute(insert(self.table).from_select(["chat", *others], rows)).rowcount

    def _release(
        self, pointer: Column[int], texts: Table, *conditions: ColumnElement[bool], by: tuple[str, ...]
    ) -> None:
        """Delete the texts that these rows point to, unless another chat of the family points to them too.

        Only a family shares texts. `by` names the columns that are equal in two rows which share one.
        """
        other = self.table.alias("other")
        relatives = select(chats.c.id).where(chats.c.family == self._family, chats.c.id != self._chat)
        same = (other.c[name] == self.table.c[name] for name in (*by, pointer.name))
        shared = exists().where(other.c.chat.in_(relatives), *same)
        unshared = select(pointer).where(self._mine, *conditions, ~shared)
        self._connection.execute(delete(texts).where(texts.c.id.in_(unshared)))
