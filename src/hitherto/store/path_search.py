"""Finds where some words stand on one chat's path, without loading its messages."""

import re
from collections.abc import Iterable

from sqlalchemy import Connection, or_, select

from hitherto.store.schema import path, revisions

# JSON spells these characters as they are.
_PHRASE = re.compile(r'[^"\\\x00-\x1f]{12,80}')


def last_position_with(connection: Connection, chat: int, texts: Iterable[str]) -> int | None:
    """Of the newest message that has a phrase of one of the texts, in any swipe. A miss reads the whole chat."""
    phrases = [max(found, key=len) for text in texts if (found := _PHRASE.findall(text))]
    if not phrases:
        return None
    has_one = or_(*(revisions.c.body.contains(phrase, autoescape=True) for phrase in phrases))
    query = select(path.c.position).where(path.c.chat == chat, revisions.c.id == path.c.revision, has_one)
    position: int | None = connection.scalar(query.order_by(path.c.position.desc()).limit(1))
    return position
