"""What every group of settings has in common."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Position = Literal["before_prompt", "in_prompt", "in_chat", "none"]
PromptRole = Literal["system", "user", "assistant"]


class SettingsGroup(BaseModel):
    """A field's docstring is its sentence of help."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)
