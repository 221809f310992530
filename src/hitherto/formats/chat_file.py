"""What every reader gives."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from hitherto.timeline.messages import Message, Role


@dataclass(frozen=True, slots=True)
class FileScene:
    """A scene that the file ends, with the recaps that it holds for it."""

    last_index: int
    title: str = ""
    recaps: tuple[str, ...] = ()
    """Oldest first. Empty where the file has only the break."""
    selected: int = 0
    notes: tuple[str, ...] = ()
    """Lines that a person wrote, where the file tells them apart."""


@dataclass(frozen=True, slots=True)
class ChatFile:
    """One chat as a file has it. Its messages have no ids yet."""

    format: str
    title: str
    messages: tuple[Message, ...]
    character: str = ""
    user: str = ""
    scenes: tuple[FileScene, ...] = ()
    memory_enabled: bool | None = None
    foreign: dict[str, Any] = field(default_factory=dict)
    """What the file held that Hitherto has no field for, under the format's name."""
    warnings: tuple[str, ...] = ()
    parent: str = ""
    """The title of the chat that it forked from."""
    kind: Literal["chat", "branch", "checkpoint"] = "chat"
    source_id: str = ""
    """An export's own id for the conversation."""


def sole_speaker(messages: Iterable[Message], role: Role) -> str:
    """The name on one side of a chat; empty where a group shares that side."""
    names = {message.name for message in messages if message.role == role and message.name}
    return names.pop() if len(names) == 1 else ""
