"""A chat's Author's Note."""

from dataclasses import dataclass

from hitherto.settings.base import Position, PromptRole


@dataclass(frozen=True, slots=True)
class AuthorsNote:
    """A standing instruction for one chat. Lorebook entries can be placed above and below it."""

    text: str = ""
    position: Position = "in_chat"
    depth: int = 4
    """With `in_chat`, how many messages follow it."""
    role: PromptRole = "system"
    interval: int = 1
    """It is given whenever the user's messages number a multiple of this; 0 means never."""
