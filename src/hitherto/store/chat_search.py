"""Finds a chat's messages by a piece of their text."""

import json

from sqlalchemy import ColumnElement, Connection, or_, select

from hitherto.store.schema import path, revisions


def positions_that_may_hold(connection: Connection, chat: int, text: str, limit: int) -> list[int]:
    """Newest first. A stored message has its other swipes and its data too, so the caller checks each."""
    query = select(path.c.position).where(
        path.c.chat == chat, revisions.c.id == path.c.revision, _mentions(text)
    )
    return list(connection.scalars(query.order_by(path.c.position.desc()).limit(limit)))


def _mentions(text: str) -> ColumnElement[bool]:
    # SQLite knows the cases of ASCII letters only, so other scripts are tried as they are usually written.
    usual = {text} if text.isascii() else {text, text.lower(), text.capitalize(), text.title(), text.upper()}
    stored = (json.dumps(spelling, ensure_ascii=False)[1:-1] for spelling in usual)
    return or_(*(revisions.c.body.icontains(piece, autoescape=True) for piece in stored))
