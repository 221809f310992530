"""The settings of a profile, each with its default, its bounds, its group and a sentence of help."""

from collections.abc import Iterable, Mapping

from pydantic import ValidationError, ValidationInfo, field_validator

from hitherto.errors import InvalidValueError
from hitherto.settings.base import SettingsGroup
from hitherto.settings.context import ContextSettings
from hitherto.settings.lore import LoreSettings
from hitherto.settings.lorebooks import LorebooksSettings
from hitherto.settings.macros import check_macros, macros_of
from hitherto.settings.patterns import PatternsSettings
from hitherto.settings.prompting import PromptsSettings
from hitherto.settings.recall import RecallSettings
from hitherto.settings.refusals import bad_value, did_you_mean
from hitherto.settings.replies import RepliesSettings
from hitherto.settings.writing import QueueSettings, ScenesSettings, WritingSettings
from hitherto.text.hashing import digest

DEFAULT_PROFILE = "Default"

_SHAPING_A_RECAP = {"message_recaps", "scene_recap_tokens", "chapter_recap_tokens", "lore_types"}


# Each base is a group. Pydantic lists the fields of the last one first.
class Settings(
    PromptsSettings,
    RepliesSettings,
    PatternsSettings,
    QueueSettings,
    LorebooksSettings,
    LoreSettings,
    RecallSettings,
    ContextSettings,
    ScenesSettings,
    WritingSettings,
):
    """How memory is made and given to the model. Change them with `Library.configure`."""

    @field_validator("*")
    @classmethod
    def _macros_are_sound(cls, value: object, info: ValidationInfo) -> object:
        if allowed := macros_of(cls.model_fields[info.field_name or ""]):
            check_macros(str(value), allowed)
        return value

    @property
    def writing_hash(self) -> str:
        """Changes with the settings that shape a recap, so that older recaps can be told apart."""
        shaping = {*_SHAPING_A_RECAP, *PromptsSettings.model_fields, *PatternsSettings.model_fields}
        return f"{digest(self.model_dump_json(include=shaping, exclude_defaults=True)):012x}"


GROUPS = {
    group.__name__.removesuffix("Settings"): tuple(group.model_fields)
    for group in reversed(Settings.__bases__)
    if issubclass(group, SettingsGroup)
}
"""The names of the settings under each heading."""

TEMPLATES = tuple(name for name, field in Settings.model_fields.items() if macros_of(field))
"""The names of the settings that take macros, the writers' prompts among them."""


def check_setting_names(names: Iterable[str]) -> None:
    for name in names:
        if name not in Settings.model_fields:
            raise InvalidValueError(
                f"There is no setting {name!r:.80}.{did_you_mean(name, Settings.model_fields)}"
            )


def parse_settings(values: Mapping[str, object]) -> Settings:
    check_setting_names(values)
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise bad_value(error, "settings") from None
