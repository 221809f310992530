"""The numbers by which SillyTavern says where a text goes in a prompt, and in whose name."""

from hitherto.settings.base import Position, PromptRole

POSITIONS: dict[int, Position] = {-1: "none", 0: "in_prompt", 1: "in_chat", 2: "before_prompt"}
ROLES: tuple[PromptRole, ...] = ("system", "user", "assistant")
