"""A chat's identity."""

from datetime import UTC, datetime

from hitherto.errors import InvalidValueError
from hitherto.jobs.workspace import Workspace
from hitherto.store.chats import ChatKind, ChatRow
from hitherto.text.clean import clean_text, one_line

UNTITLED = "New chat"


class ChatBase:
    """A handle that holds no state: every call reads or writes the library, and any thread may make it."""

    def __init__(self, workspace: Workspace, chat_id: str) -> None:
        self._workspace = workspace
        self._id = chat_id

    @property
    def id(self) -> str:
        return self._id

    @property
    def title(self) -> str:
        return self._row().title

    @property
    def character(self) -> str:
        return self._row().character

    @property
    def user(self) -> str:
        return self._row().user_name

    @property
    def key(self) -> str | None:
        """The caller's own name for it, from `Library.get_or_create_chat`."""
        return self._row().key

    @property
    def kind(self) -> ChatKind:
        return self._row().kind

    @property
    def message_count(self) -> int:
        return self._row().message_count

    @property
    def updated_at(self) -> datetime:
        return datetime.fromtimestamp(self._row().updated_at, UTC)

    def rename(self, title: str) -> None:
        with self._workspace.writing(self._id) as chat:
            chat.update(title=checked_title(title))

    def _row(self) -> ChatRow:
        with self._workspace.reading(self._id) as chat:
            return chat.row

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ChatBase) and other._id == self._id

    def __hash__(self) -> int:
        return hash(self._id)

    def __repr__(self) -> str:
        return f"<Chat {self._id}>"


def checked_title(title: str) -> str:
    if not (title := one_line(clean_text(title))):
        raise InvalidValueError("A chat's title cannot be empty.")
    return title


def title_from(words: str, longest: int = 60) -> str:
    return one_line(words)[:longest] or UNTITLED


def checked_count(name: str, value: int, least: int = 0) -> int:
    if type(value) is not int or value < least:
        raise InvalidValueError(f"{name} is a whole number, {least} or more; got {value!r:.40}.")
    return min(value, 2**31)
