"""From a public object to the engine behind it. Hitherto's own code goes this way, and users have none."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol

from hitherto.jobs.open_chat import OpenChat
from hitherto.jobs.workspace import Progress, Workspace


class Handle(Protocol):
    """A Library or a Chat."""

    _workspace: Workspace


class ChatHandle(Handle, Protocol):
    @property
    def id(self) -> str: ...


def workspace_of(handle: Handle) -> Workspace:
    return handle._workspace


def reading(chat: ChatHandle) -> AbstractContextManager[OpenChat]:
    return chat._workspace.reading(chat.id)


def writing(chat: ChatHandle) -> AbstractContextManager[OpenChat]:
    return chat._workspace.writing(chat.id)


def settled(
    chat: ChatHandle, progress: Callable[[Progress], None] | None = None
) -> AbstractContextManager[OpenChat]:
    return chat._workspace.settled(chat.id, progress)
