"""What every group of settings has in common."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

MAX_DEPTH = 10_000

Position = Literal["before_prompt", "in_prompt", "in_chat", "none"]
PromptRole = Literal["system", "user", "assistant"]
Depth = Annotated[int, Field(ge=0, le=MAX_DEPTH)]
Template = Annotated[str, Field(max_length=4000)]
Prompt = Annotated[str, Field(max_length=20_000)]


class SettingsGroup(BaseModel):
    """A field's docstring is its sentence of help."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)
