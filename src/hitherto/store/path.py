"""A chat's messages, in order, and what is counted or found among them without loading them."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    bindparam,
    delete,
    exists,
    func,
    insert,
    or_,
    select,
    update,
)

from hitherto.errors import InvalidValueError, NotFoundError
from hitherto.memory.spans import END
from hitherto.store.chats import ChatRow
from hitherto.store.pointers import ChatTable, mine, release
from hitherto.store.schema import chats, messages, path, revisions
from hitherto.store.statements import Codec, Statement, in_batches
from hitherto.timeline.messages import Message, Role, Swipe
from hitherto.timeline.whispers import Whisper, hearers

_NO_LIMIT = 2**31 - 1
_OPENING = 16
_PAGE = 32


@dataclass(frozen=True, slots=True)
class _Revision:
    role: Role
    name: str
    swipes: tuple[Swipe, ...]
    selected: int = 0
    foreign: dict[str, Any] | None = None
    former_id: int = 0
    to: tuple[str, ...] = ()
    user_id: str | None = None


_codec = Codec(_Revision)

_position = path.c.position
_with_revisions = path.join(revisions, revisions.c.id == path.c.revision)
_within = (_position > bindparam("after")) & (_position <= bindparam("through"))
_here = mine(path) & (_position == bindparam("at"))
_ids = bindparam("ids", expanding=True, type_=BigInteger)
# "+ 0" keeps SQLite from starting at the revisions of every branch; the path has the one that counts.
_having_ids = _position.in_(select(messages.c.position).where(messages.c.id.in_(_ids))) & (
    revisions.c.message_id + 0
).in_(_ids)
_messages = select(revisions.c.body, path.c.hidden, path.c.forgotten, revisions.c.message_id, _position)
_messages = _messages.select_from(_with_revisions).where(mine(path))

_FIND = _messages.where(_having_ids)
_KEYS = _FIND.with_only_columns(revisions.c.message_id, revisions.c.key, _position).where(~path.c.forgotten)
_KEYS_WITHIN = _messages.with_only_columns(_position, revisions.c.key).where(_within, ~path.c.forgotten)
_EARLIEST = _FIND.with_only_columns(func.min(_position))
_POSITIONS = _FIND.with_only_columns(revisions.c.message_id, _position)
_FIRST = _messages.where(_within).order_by(_position).limit(bindparam("limit"))
_LAST = _messages.where(_within).order_by(_position.desc()).limit(bindparam("limit"))
# Only the path's own rows are stepped over, so no text is read on the way.
_positions = select(_position).where(mine(path)).offset(bindparam("skip")).limit(1)
_FROM_START, _FROM_END = _positions.order_by(_position), _positions.order_by(_position.desc())
_HIDDEN = _messages.where(_within, path.c.hidden).order_by(_position)
_WHISPERS = (
    _messages.with_only_columns(revisions.c.message_id, _position, path.c.hearers)
    .where(path.c.hearers.is_not(None), ~path.c.forgotten, _position <= bindparam("through"))
    .with_hint(path, "INDEXED BY path_of_whispers", "sqlite")
)
_IDS_AT = _messages.with_only_columns(revisions.c.message_id).where(_position.in_(_ids))
_COUNT = select(func.count()).where(mine(path), _within)
_sent = _within & ~path.c.hidden & ~path.c.forgotten
_SENT_COUNT = _COUNT.where(_sent)
_USER_COUNT = _COUNT.where(revisions.c.id == path.c.revision, revisions.c.role == "user")
_LAST_SENT = _messages.where(_sent).order_by(_position.desc()).limit(bindparam("limit"))
_SHOWN_IDS = _messages.with_only_columns(revisions.c.message_id).where(_within, ~path.c.hidden)
_by_a_person = revisions.c.body.contains('"writer":"person"')
_MAY_HAVE_OWN_WORDS = _messages.with_only_columns(
    revisions.c.message_id, _by_a_person, revisions.c.body
).where(_within, (revisions.c.role == "user") | _by_a_person)
_NEW_IDS = insert(messages).returning(messages.c.position, messages.c.id)
_STORE = insert(revisions).returning(revisions.c.message_id, revisions.c.id)
_ADD = insert(path)
_UPDATE = update(path).where(_here)
_RELEASE_ONE = release(path.c.revision, revisions, _here, by=("position",))
_RELEASE_ALL = release(path.c.revision, revisions, by=("position",))


class Path(ChatTable):
    """Change it through ChatTransaction, which tells the scenes."""

    table = path

    def get(self, message_id: int) -> Message:
        if isinstance(message_id, Message):
            raise InvalidValueError("Give the message's id, as in message.id, not the message.")
        found = self.find([message_id])
        if not found:
            raise NotFoundError(f"This chat has no message {message_id!r:.40}.")
        return found[0]

    def at(self, index: int) -> Message | None:
        """Counted from 0, or back from -1."""
        query, skip = (_FROM_START, index) if index >= 0 else (_FROM_END, -index - 1)
        position = self._value(query, skip=min(skip, _NO_LIMIT))
        return None if position is None else self.between(position - 1, position)[0]

    def find(self, message_ids: Iterable[int]) -> list[Message]:
        """Those of the messages that are on the path, in its order."""
        found = [message for ids in _id_batches(message_ids) for message in self._load(_FIND, ids=ids)]
        return sorted((m for m in found if m.position <= self._end), key=lambda message: message.position)

    def keys(self, message_ids: Iterable[int]) -> dict[int, int]:
        """By id, the keys of those of the messages that memory may cite."""
        rows = (row for ids in _id_batches(message_ids) for row in self._run(_KEYS, ids=ids))
        return {id_: key for id_, key, position in rows if position <= self._end}

    def positions(self, message_ids: Iterable[int]) -> dict[int, int]:
        """By id, of those of the messages that are on the path. No text is read."""
        return {id_: at for ids in _id_batches(message_ids) for id_, at in self._run(_POSITIONS, ids=ids)}

    def ids_at(self, positions: Iterable[int]) -> list[int]:
        return [id_ for batch in _id_batches(positions) for (id_,) in self._run(_IDS_AT, ids=batch)]

    def ids_with_own_words(self, after: int, through: int, may_have_them: Callable[[str], bool]) -> list[int]:
        """Of the messages that have a recap by a person, and of the user's whose stored form passes a test."""
        rows = self._run(_MAY_HAVE_OWN_WORDS, after=after, through=through)
        return [id_ for id_, has_a_recap, body in rows if has_a_recap or may_have_them(body)]

    def having(self, message_ids: Iterable[int]) -> set[int]:
        """Those of the ids that are on it."""
        return set(self.positions(message_ids))

    def earliest(self, message_ids: Iterable[int]) -> int | None:
        """The first position that any of the messages has."""
        found = (self._value(_EARLIEST, ids=ids) for ids in _id_batches(message_ids))
        return min(filter(None, found), default=None)

    def sum_of_keys(self, through: int, *, but_for: int) -> int:
        """Of the messages up to a position that memory may cite, less the one at another."""
        return sum(key for at, key in self._run(_KEYS_WITHIN, after=0, through=through) if at != but_for)

    def between(self, after: int = 0, through: int = END, *, limit: int | None = None) -> list[Message]:
        return self._load(_FIRST, after=after, through=through, limit=_NO_LIMIT if limit is None else limit)

    def before(self, position: int, limit: int, *, after: int = 0) -> list[Message]:
        """The last messages before a position, in order."""
        return self._load(_LAST, after=after, through=position - 1, limit=limit)[::-1]

    def first(self, limit: int = _OPENING) -> list[Message]:
        return self.between(limit=limit)

    def newest_first(self, after: int = 0) -> Iterator[Message]:
        position = END
        while page := self.before(position, _PAGE, after=after):
            yield from reversed(page)
            position = page[0].position

    def last(self) -> Message | None:
        return next(iter(self.before(END, 1)), None)

    def hidden_after(self, position: int) -> list[Message]:
        return self._load(_HIDDEN, after=position - 1, through=END)

    def whispers(self) -> list[Whisper]:
        rows = self._run(_WHISPERS, through=END)
        circles = {text: tuple(json.loads(text)) for text in {row[2] for row in rows}}
        return [Whisper(id_, position, circles[text]) for id_, position, text in rows]

    def count(self, after: int = 0, through: int = END) -> int:
        return int(self._value(_COUNT, after=after, through=through))

    def count_sent(self) -> int:
        return int(self._value(_SENT_COUNT, after=0, through=END))

    def count_user_messages(self, after: int) -> int:
        return int(self._value(_USER_COUNT, after=after, through=END))

    def last_sent(self, limit: int) -> list[Message]:
        """The last that are neither hidden nor forgotten, in order."""
        return self._load(_LAST_SENT, after=0, through=END, limit=limit)[::-1]

    def shown_ids(self, start: int) -> set[int]:
        """Of the messages from a position on that are not hidden."""
        return {message_id for (message_id,) in self._run(_SHOWN_IDS, after=start - 1, through=END)}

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
        rows = self._connection.execute(_NEW_IDS, [{"position": position} for position in positions])
        ids = {row.position: row.id for row in rows}
        return [ids[position] for position in positions]

    def add(self, new: Sequence[Message]) -> None:
        for batch in in_batches(new):
            stored = self._store(batch)
            rows = [
                {"chat": self._chat, "position": m.position, "revision": stored[m.id], **path_columns(m)}
                for m in batch
            ]
            self._connection.execute(_ADD, rows)

    def replace(self, old: Message, new: Message) -> None:
        values = path_columns(new)
        if len(new.swipes) != len(old.swipes) or new.selected != old.selected or _body(new) != _body(old):
            self._release(_RELEASE_ONE, at=old.position)
            values["revision"] = self._run(_STORE, **_revision_columns(new))[0][1]
        self._run(_UPDATE, at=old.position, **values)

    def remove(self, message: Message) -> None:
        self._release(_RELEASE_ONE, at=message.position)
        self._delete(_position == message.position)
        self.forget_unused_ids([message.id])

    def hide_all(self) -> None:
        self._connection.execute(update(path).where(self._mine), {"hidden": True})

    def copy_to(self, target: ChatRow, through: int) -> int:
        return self._copy(target, path.c.position <= through)

    def release_all(self) -> None:
        ids = select(revisions.c.message_id).select_from(_with_revisions).where(self._mine)
        message_ids = self._connection.scalars(ids).all()
        self._release(_RELEASE_ALL)
        self.forget_unused_ids(message_ids)

    def forget_unused_ids(self, message_ids: Sequence[int]) -> None:
        used = exists().where(revisions.c.message_id == messages.c.id)
        for batch in _id_batches(message_ids):
            self._connection.execute(delete(messages).where(messages.c.id.in_(batch), ~used))

    def _store(self, batch: Sequence[Message]) -> dict[int, int]:
        rows = [_revision_columns(message) for message in batch]
        return {row.message_id: row.id for row in self._connection.execute(_STORE, rows)}

    def _load(self, query: Statement, **values: object) -> list[Message]:
        found = []
        for body, hidden, forgotten, message_id, position in self._run(query, **values):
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
                    r.former_id,
                    r.to,
                    r.user_id,
                )
            )
        return found


class PathView(Path):
    """A path up to a position, for reading only. All parts of a turn look at its two ends, which it reads once."""

    def __init__(self, connection: Connection, chat: ChatRow, end: int) -> None:
        super().__init__(connection, chat, end)
        self._first: list[Message] | None = None
        self._newest: list[Message] = []
        self._read_after = min(end, END - 1)
        """`_newest` has every message after this position."""

    def first(self, limit: int = _OPENING) -> list[Message]:
        if limit > _OPENING:
            return self.between(limit=limit)
        if self._first is None:
            self._first = self.between(limit=_OPENING)
        return self._first[:limit]

    def between(self, after: int = 0, through: int = END, *, limit: int | None = None) -> list[Message]:
        if after < self._read_after:
            return super().between(after, through, limit=limit)
        return self._newest[self._index_after(after) : self._index_after(through)][:limit]

    def before(self, position: int, limit: int, *, after: int = 0) -> list[Message]:
        if position <= self._read_after:
            return super().before(position, limit, after=after)
        lacking = limit - self._index_after(position - 1)
        if lacking > 0 and self._read_after > max(after, 0):
            wanted = max(lacking, _PAGE, 2 * len(self._newest))
            earlier = super().before(self._read_after + 1, wanted)
            self._newest[:0] = earlier
            self._read_after = earlier[0].position - 1 if len(earlier) == wanted else 0
        stop = self._index_after(position - 1)
        return self._newest[max(stop - limit, self._index_after(after)) : stop]

    def shown_ids(self, start: int) -> set[int]:
        if self._read_after and start <= self._read_after:
            return super().shown_ids(start)
        return {message.id for message in self._newest[self._index_after(start - 1) :] if not message.hidden}

    def _index_after(self, position: int) -> int:
        return bisect_right(self._newest, position, key=lambda message: message.position)


def _body(message: Message) -> str:
    return _codec.dump(
        _Revision(
            message.role,
            message.name,
            message.swipes,
            message.selected,
            message.foreign or None,
            message.former_id,
            message.to,
            message.user_id,
        )
    )


def _revision_columns(message: Message) -> dict[str, object]:
    return {"message_id": message.id, "key": message.key, "role": message.role, "body": _body(message)}


def path_columns(message: Message) -> dict[str, object]:
    heard_by = json.dumps(hearers(message)) if message.to else None
    return {"hidden": message.hidden, "forgotten": message.forgotten, "hearers": heard_by}


def _id_batches(message_ids: Iterable[object]) -> Iterator[Sequence[int]]:
    ids = list({id_ for id_ in message_ids if type(id_) is int and 0 < id_ < END})
    return in_batches(ids)


# Finds where some words stand on one chat's path, without loading its messages.


# JSON spells these characters as they are.
_PHRASE = re.compile(r'[^"\\\x00-\x1f]{12,80}')
_mentions_a_user_id = revisions.c.body.contains('"user_id":', autoescape=True)


def last_position_with(connection: Connection, chat: int, texts: Iterable[str]) -> int | None:
    """Of the newest message that has a phrase of one of the texts, in any swipe. A miss reads the whole chat."""
    phrases = [max(found, key=len) for text in texts if (found := _PHRASE.findall(text))]
    if not phrases:
        return None
    has_one = or_(*(revisions.c.body.contains(phrase, autoescape=True) for phrase in phrases))
    return next(iter(_newest(connection, chat, has_one, 1)), None)


def names_by_user_id(connection: Connection, owner: str) -> dict[int, dict[str, set[str]]]:
    """For each of an owner's chats that has any, the names under which each `user_id` has written."""
    query = select(path.c.chat, revisions.c.body).select_from(_with_revisions.join(chats))
    found: dict[int, dict[str, set[str]]] = {}
    for chat, body in connection.execute(query.where(chats.c.owner == owner, _mentions_a_user_id)):
        if (revision := _codec.load(body)).user_id:
            found.setdefault(chat, {}).setdefault(revision.user_id, set()).add(revision.name)
    return found


def positions_that_may_hold(connection: Connection, chat: int, text: str, limit: int) -> list[int]:
    """Newest first. A stored message has its other swipes and its data too, so the caller checks each."""
    return _newest(connection, chat, _mentions(text), limit)


def _newest(connection: Connection, chat: int, condition: ColumnElement[bool], limit: int) -> list[int]:
    query = select(path.c.position).where(path.c.chat == chat, revisions.c.id == path.c.revision, condition)
    return list(connection.scalars(query.order_by(path.c.position.desc()).limit(limit)))


def _mentions(text: str) -> ColumnElement[bool]:
    # SQLite knows the cases of ASCII letters only, so other scripts are tried as they are usually written.
    usual = {text} if text.isascii() else {text, text.lower(), text.capitalize(), text.title(), text.upper()}
    stored = (json.dumps(spelling, ensure_ascii=False)[1:-1] for spelling in usual)
    return or_(*(revisions.c.body.icontains(piece, autoescape=True) for piece in stored))
