"""Finds where some words stand on one chat's path, without loading its messages."""

import json
import re
from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, or_, select

from hitherto.store.schema import path, revisions

# JSON spells these characters as they are.
_PHRASE = re.compile(r'[^"\\\x00-\x1f]{12,80}')


def last_position_with(connection: Connection, chat: int, texts: Iterable[str]) -> int | None:
    """Of the newest message that has a phrase of one of the texts, in any swipe. A miss reads the whole chat."""
    phrases = [max(found, key=len) for text in texts if (found := _PHRASE.findall(text))]
    if not phrases:
        return None
    has_one = or_(*(revisions.c.body.contains(phrase, autoescape=True) for phrase in phrases))
    return next(iter(_newest(connection, chat, has_one, 1)), None)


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
