"""The settings of how the running recap, the pins and the window reach the model."""

from typing import Literal

from pydantic import Field

from hitherto.settings.base import Depth, Position, PromptRole, SettingsGroup, Template


class ContextSettings(SettingsGroup):
    memory_share: float = Field(0.35, ge=0.05, le=0.9)
    """The share of a prompt's tokens that memory may take once the chat no longer fits."""
    recap_position: Position = "in_prompt"
    """Where the running recap goes: before the system prompt, after it, among the messages, or nowhere."""
    recap_depth: Depth = 2
    """With `in_chat`, how many messages follow the running recap."""
    recap_role: PromptRole = "system"
    """The role that the running recap is sent with."""
    recap_template: Template = "[The story so far]\n{{running_recap}}"
    """The text around the running recap. It takes `{{running_recap}}`, `{{user}}` and `{{char}}`."""
    pins_template: Template = "[Keep in mind]\n{{pins}}"
    """The text around what you pinned. It takes `{{pins}}`, `{{user}}` and `{{char}}`."""
    window_strip: Literal["off", "assistant", "both"] = "off"
    """Whose messages lose what `strip_patterns` match in the window too, which saves tokens."""
    window_strip_depth: int = Field(2, ge=1, le=1000)
    """How many of the newest messages stay whole even so, for the model to see the latest status block."""
