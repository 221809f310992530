"""A library's chats as a list shows them: newest first, each with a few of its words."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from hitherto.jobs.open_chat import OpenChat
from hitherto.jobs.workspace import Workspace
from hitherto.memory.spans import END
from hitherto.store.chats import ChatList, ChatRow
from hitherto.store.path_search import positions_that_may_hold
from hitherto.text.clean import one_line

_PREVIEW_CHARACTERS = 140
_CHARACTERS_BEFORE_A_MATCH = 30
_MESSAGES_CHECKED = 50


@dataclass(frozen=True, slots=True)
class Listed:
    row: ChatRow
    preview: str
    """The start of the last message, or the words around a match."""
    message_id: int | None = None
    """The newest message that matches."""


def list_chats(workspace: Workspace, search: str, offset: int, limit: int) -> list[Listed]:
    """`search` is looked for as it is, in any case, in titles, characters' names and messages."""
    with workspace.database.reading() as transaction:
        rows = ChatList(transaction, workspace.owner).all()
        rows.sort(key=lambda row: row.updated_at, reverse=True)
        if not search:
            return [_listed(workspace.open(transaction, row)) for row in rows[offset : offset + limit]]
        found = (match for row in rows for match in _matches(workspace.open(transaction, row), search))
        return list(islice(found, offset, offset + limit))


def _listed(chat: OpenChat) -> Listed:
    texts = (message.text for message in reversed(chat.path.before(END, 2)))
    return Listed(chat.row, _excerpt(next(filter(None, texts), ""), 0))


def _matches(chat: OpenChat, search: str) -> Iterator[Listed]:
    """At most one."""
    wanted = search.lower()
    if wanted in chat.row.title.lower() or wanted in chat.row.character.lower():
        yield _listed(chat)
        return
    for position in positions_that_may_hold(chat.connection, chat.row.id, search, _MESSAGES_CHECKED):
        message = chat.path.between(position - 1, position)[0]
        if (at := message.text.lower().find(wanted)) >= 0:
            yield Listed(
                chat.row, _excerpt(message.text, max(at - _CHARACTERS_BEFORE_A_MATCH, 0)), message.id
            )
            return


def _excerpt(text: str, start: int) -> str:
    return ("…" if start else "") + one_line(text[start : start + _PREVIEW_CHARACTERS])
