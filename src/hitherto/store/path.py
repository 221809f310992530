"""A chat's messages, in order."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Select, delete, exists, func, insert, select, update

from hitherto.errors import NotFoundError
from hitherto.memory.spans import END
from hitherto.store.chats import ChatRow
from hitherto.store.codec import Codec
from hitherto.store.pointers import ChatTable
from hitherto.store.schema import messages, path, revisions
from hitherto.timeline.messages import Message, Role, Swipe

_BATCH = 500


@dataclass(frozen=True, slots=True)
class _Revision:
    role: Role
    name: str
    swipes: tuple[Swipe, ...]
    selected: int = 0
    foreign: dict[str, Any] | None = None


_codec = Codec(_Revision)
_with_revisions = path.join(revisions, revisions.c.id == path.c.revision)
_read = select(
    revisions.c.body, path.c.hidden, path.c.forgotten, revisions.c.message_id, path.c.position
).select_from(_with_revisions)


class Path(ChatTable):
    """Change it through OpenChat, which tells the scenes."""

    table = path

    def get(self, message_id: int) -> Message:
        found = self.find([message_id])
        if not found:
            raise NotFoundError(f"This chat has no message {message_id!r:.40}.")
        return found[0]

    def find(self, message_ids: Iterable[int]) -> list[Message]:
        """Those of the messages that are on the path, in its order."""
        found = [
            m for batch in _id_batches(message_ids) for m in self._load(_read.where(*_having_ids(batch)))
        ]
        return sorted(found, key=lambda message: message.position)

    def keys(self, message_ids: Iterable[int]) -> dict[int, int]:
        """By id, the keys of those of the messages that memory may cite."""
        query = select(revisions.c.message_id, revisions.c.key).select_from(_with_revisions)
        query = query.where(self._mine, ~path.c.forgotten)
        batches = (
            self._connection.execute(query.where(*_having_ids(ids))) for ids in _id_batches(message_ids)
        )
        return {row.message_id: row.key for rows in batches for row in rows}

    def between(self, after: int = 0, through: int = END, *, limit: int | None = None) -> list[Message]:
        return self._load(_read.where(*_within(after, through)).order_by(path.c.position).limit(limit))

    def before(self, position: int, limit: int) -> list[Message]:
        """The last messages before a position, in order."""
        query = _read.where(path.c.position < position).order_by(path.c.position.desc()).limit(limit)
        return self._load(query)[::-1]

    def hidden_after(self, position: int) -> list[Message]:
        return self._load(_read.where(path.c.position >= position, path.c.hidden).order_by(path.c.position))

    def count(self, after: int = 0, through: int = END) -> int:
        query = select(func.count()).where(self._mine, *_within(after, through))
        return self._connection.execute(query).scalar_one()

    def first_difference(self, other: ChatRow) -> int | None:
        """The first position at which this path has a message that the other lacks or words otherwise."""
        theirs, their_revisions = path.alias(), revisions.alias()
        same = exists().where(
            theirs.c.chat == other.id,
            theirs.c.position == path.c.position,
            their_revisions.c.id == theirs.c.revision,
            their_revisions.c.key == revisions.c.key,
        )
        query = select(path.c.position).select_from(_with_revisions).where(self._mine, ~same)
        position: int | None = self._connection.scalar(query.order_by(path.c.position).limit(1))
        return position

    def new_ids(self, positions: Sequence[int]) -> list[int]:
        statement = insert(messages).returning(messages.c.position, messages.c.id)
        rows = self._connection.execute(statement, [{"position": position} for position in positions])
        ids = {row.position: row.id for row in rows}
        return [ids[position] for position in positions]

    def add(self, new: Sequence[Message]) -> None:
        for start in range(0, len(new), _BATCH):
            batch = new[start : start + _BATCH]
            stored = self._store(batch)
            rows = [
                {"chat": self._chat, "position": m.position, "revision": stored[m.id], **_flags(m)}
                for m in batch
            ]
            self._connection.execute(insert(path), rows)

    def replace(self, old: Message, new: Message) -> None:
        here = path.c.position == old.position
        values: dict[str, object] = {**_flags(new)}
        if _body(new) != _body(old):
            self._release(path.c.revision, revisions, here, by=("position",))
            values["revision"] = self._store([new])[new.id]
        self._connection.execute(update(path).where(self._mine, here), values)

    def remove(self, message: Message) -> None:
        here = path.c.position == message.position
        self._release(path.c.revision, revisions, here, by=("position",))
        self._delete(here)
        self._forget_unused_ids([message.id])

    def hide_all(self) -> None:
        self._connection.execute(update(path).where(self._mine), {"hidden": True})

    def copy_to(self, target: ChatRow, through: int) -> int:
        return self._copy(target, path.c.position <= through)

    def release_all(self) -> None:
        ids = select(revisions.c.message_id).select_from(_with_revisions).where(self._mine)
        message_ids = self._connection.scalars(ids).all()
        self._release(path.c.revision, revisions, by=("position",))
        self._forget_unused_ids(message_ids)

    def _forget_unused_ids(self, message_ids: Sequence[int]) -> None:
        used = exists().where(revisions.c.message_id == messages.c.id)
        for batch in _id_batches(message_ids):
            self._connection.execute(delete(messages).where(messages.c.id.in_(batch), ~used))

    def _store(self, batch: Sequence[Message]) -> dict[int, int]:
        rows = [{"message_id": m.id, "key": m.key, "body": _body(m)} for m in batch]
        statement = insert(revisions).returning(revisions.c.message_id, revisions.c.id)
        return {row.message_id: row.id for row in self._connection.execute(statement, rows)}

    def _load(self, query: Select[*tuple[Any, ...]]) -> list[Message]:
        found = []
        for body, hidden, forgotten, message_id, position in self._connection.execute(
            query.where(self._mine)
        ):
            r = _codec.load(body)
            found.append(
                Message(
                    r.role,
                    r.name,
                    r.swipes,
                    r.selected,
                    hidden,
                    forgotten,
                    r.foreign or {},
                    message_id,
                    position,
                )
            )
        return found


def _body(message: Message) -> str:
    return _codec.dump(
        _Revision(message.role, message.name, message.swipes, message.selected, message.foreign or None)
    )


def _flags(message: Message) -> dict[str, bool]:
    return {"hidden": message.hidden, "forgotten": message.forgotten}


def _within(after: int, through: int) -> tuple[ColumnElement[bool], ...]:
    return path.c.position > after, path.c.position <= through


def _having_ids(ids: Sequence[int]) -> tuple[ColumnElement[bool], ...]:
    positions = select(messages.c.position).where(messages.c.id.in_(ids))
    return path.c.position.in_(positions), revisions.c.message_id.in_(ids)


def _id_batches(message_ids: Iterable[object]) -> Iterator[list[int]]:
    ids = list({id_ for id_ in message_ids if type(id_) is int and 0 < id_ < END})
    return (ids[start : start + _BATCH] for start in range(0, len(ids), _BATCH))
