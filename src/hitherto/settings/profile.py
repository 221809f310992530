"""The settings of a profile, each with its default, its bounds and a sentence of help."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from hitherto.errors import InvalidValueError
from hitherto.settings.base import Position, PromptRole
from hitherto.settings.lore import LoreSettings
from hitherto.settings.lorebooks import LorebooksSettings
from hitherto.settings.recall import RecallSettings
from hitherto.text.hashing import digest

DEFAULT_PROFILE = "Default"
RECAP_MACRO = "{{running_recap}}"


class Settings(RecallSettings, LorebooksSettings, LoreSettings):
    """How memory is made and given to the model. Change them with `Library.configure`."""

    writer: Literal["auto", "builtin"] = "auto"
    """Who writes recaps: the model where there is one (`auto`), or only the built-in writer."""
    memory_connection: str = Field("", max_length=200)
    """The name of the connection that writes memory; empty for the current one."""
    message_recaps: Literal["with_scene", "each", "off"] = "with_scene"
    """Whether each message gets a recap: in its scene's call, in a call of its own, or not at all."""
    scene_recap_tokens: int = Field(300, ge=40, le=4000)
    """About how long the recap of a scene is."""
    chapter_recap_tokens: int = Field(400, ge=40, le=4000)
    """About how long the recap of a chapter is."""

    detect_scenes: bool = True
    """Whether scene breaks are found from time gaps, cues and changes of topic."""
    scene_min_messages: int = Field(6, ge=2, le=500)
    """The fewest messages in a detected scene."""
    scene_max_messages: int = Field(50, ge=4, le=1000)
    """The most messages in a detected scene."""
    scene_margin: int = Field(4, ge=1, le=100)
    """How many of the newest messages never get a detected break."""
    scene_gap_minutes: int = Field(120, ge=1)
    """A pause this long between two messages suggests a new scene."""
    model_moves_breaks: bool = True
    """Whether the call that recaps a scene may move its detected end by a few messages."""

    memory_share: float = Field(0.35, ge=0.05, le=0.9)
    """The share of a prompt's tokens that memory may take once the chat no longer fits."""
    recap_position: Position = "in_prompt"
    """Where the running recap goes: before the system prompt, after it, among the messages, or nowhere."""
    recap_depth: int = Field(2, ge=0, le=10_000)
    """With `in_chat`, how many messages follow the running recap."""
    recap_role: PromptRole = "system"
    """The role that the running recap is sent with."""
    recap_template: str = Field(f"[The story so far]\n{RECAP_MACRO}", max_length=4000)
    """The text around the running recap. It takes `{{running_recap}}`, `{{user}}` and `{{char}}`."""

    max_attempts: int = Field(3, ge=1, le=20)
    """How often a model call is tried before it counts as failed."""
    retry_seconds: float = Field(1.0, ge=0, le=3600)
    """The wait after a first failed attempt. It doubles with each further one."""
    approval_tokens: int = Field(500_000, ge=0)
    """Pending work of more input tokens than this waits for your go-ahead."""
    spending_cap_tokens: int = Field(0, ge=0)
    """A chat's queue pauses once it has spent this many tokens; 0 sets no cap."""

    @field_validator("recap_template")
    @classmethod
    def _holds_the_recap(cls, template: str) -> str:
        if template.count(RECAP_MACRO) != 1:
            raise ValueError(f"it must hold {RECAP_MACRO} once")
        return template

    @model_validator(mode="after")
    def _scene_sizes_agree(self) -> Self:
        if self.scene_min_messages > self.scene_max_messages:
            raise ValueError("scene_min_messages is above scene_max_messages")
        return self

    @property
    def writing_hash(self) -> str:
        """Changes with the settings that shape a recap, so that older recaps can be told apart."""
        return f"{digest(self.message_recaps, self.scene_recap_tokens, self.chapter_recap_tokens):012x}"


def parse_settings(values: Mapping[str, object]) -> Settings:
    for name in values.keys() - Settings.model_fields.keys():
        close = get_close_matches(name, Settings.model_fields, n=1)
        raise InvalidValueError(
            f"There is no setting {name!r}." + (f" Did you mean {close[0]}?" if close else "")
        )
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0]) if first["loc"] else "settings"
        raise InvalidValueError(f"Bad {name}: {first['msg'].removeprefix('Value error, ')}.") from None
