"""A chat's Author's Note."""

from dataclasses import asdict, replace
from typing import get_args

from hitherto.context.activation.note import AuthorsNote
from hitherto.errors import InvalidValueError
from hitherto.jobs.open_chat import OpenChat
from hitherto.memory.spans import END
from hitherto.settings.base import MAX_DEPTH, Position, PromptRole
from hitherto.store.document_names import AUTHORS_NOTE, USER_MESSAGE_TALLY
from hitherto.store.path_counts import count_user_messages
from hitherto.text.clean import clean_text

_TALLY_LAG = 50
"""The tally stops short of the newest messages, which are the ones that get deleted."""


def authors_note(chat: OpenChat) -> AuthorsNote:
    return AuthorsNote(**chat.documents.get(AUTHORS_NOTE, {}))


def set_authors_note(chat: OpenChat, note: AuthorsNote) -> AuthorsNote:
    for name, value, choices in (("position", note.position, Position), ("role", note.role, PromptRole)):
        if value not in get_args(choices):
            raise InvalidValueError(
                f"A note's {name} is one of {', '.join(get_args(choices))}; got {value!r:.40}."
            )
    if note.depth > MAX_DEPTH:
        raise InvalidValueError(f"A note's depth is at most {MAX_DEPTH:,}; got {note.depth:,}.")
    note = replace(note, text=clean_text(note.text))
    if note == AuthorsNote():
        chat.documents.remove(AUTHORS_NOTE)
    else:
        chat.documents.put(AUTHORS_NOTE, asdict(note))
    return note


def note_for_turn(chat: OpenChat, unsent: int) -> AuthorsNote | None:
    """The note, if this turn has one. `unsent` counts the user's messages that are not on the path yet."""
    note = authors_note(chat)
    if note.position == "none" or not note.interval:
        return None
    if note.interval == 1:
        return note
    messages = _user_messages(chat) + unsent
    return note if messages and messages % note.interval == 0 else None


def _user_messages(chat: OpenChat) -> int:
    """Counted on from a stored tally, which holds while as many messages lie before it as when it was made."""
    position, before, users = chat.documents.get(USER_MESSAGE_TALLY, (0, 0, 0))
    if chat.row.message_count - chat.path.count(position) != before:
        position, before, users = 0, 0, 0
    users += count_user_messages(chat.connection, chat.row.id, position)
    if chat.row.message_count - before > 2 * _TALLY_LAG:
        last, *newest = chat.path.before(END, _TALLY_LAG + 1)
        older_users = users - sum(message.role == "user" for message in newest)
        chat.documents.put(
            USER_MESSAGE_TALLY, (last.position, chat.row.message_count - len(newest), older_users)
        )
    return int(users)
