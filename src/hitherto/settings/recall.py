"""The settings of recall."""

from typing import Literal

from pydantic import Field

from hitherto.settings.base import Depth, Position, PromptRole, SettingsGroup, Template


class RecallSettings(SettingsGroup):
    embedding_model: str = Field("", max_length=1000)
    """A stronger or multilingual model for recall, such as `Xenova/all-MiniLM-L6-v2`; empty for none."""
    embedding_source: Literal["local", "connection"] = "local"
    """Whether that is an ONNX model that runs here (a hub's name or a folder), or one of the connection's."""

    passages_position: Position = "in_chat"
    """Where recalled passages go: before the system prompt, after it, among the messages, or nowhere."""
    passages_depth: Depth = 1
    """With `in_chat`, how many messages follow the recalled passages."""
    passages_role: PromptRole = "system"
    """The role that recalled passages are sent with."""
    passages_template: Template = "[Said earlier, oldest first]\n{{passages}}"
    """The text around recalled passages. It takes `{{passages}}`, `{{user}}` and `{{char}}`."""

    @property
    def embedding_signature(self) -> str:
        """Tells one model's stored vectors from another's."""
        return f"{self.embedding_source}:{self.embedding_model}"
