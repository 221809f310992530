"""Characters, personas and groups as they are kept. Field names here are the stored format's too."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from hitherto.errors import InvalidValueError
from hitherto.settings.refusals import bad_value, did_you_mean
from hitherto.text.clean import clean_json, spelled

LONGEST_NAME = 200
MOST_MEMBERS = 500
_LONGEST_PICTURE = 200_000


def is_name(text: str) -> bool:
    return 0 < len(spelled(text)) <= LONGEST_NAME


def _checked_name(name: str) -> str:
    if not is_name(name):
        raise ValueError(f"a name has 1 to {LONGEST_NAME} characters")
    return spelled(name)


def _checked_picture(url: str) -> str:
    if url and not re.fullmatch(r"data:image/(png|jpeg|webp);base64,[A-Za-z0-9+/]+=*", url):
        raise ValueError("a picture is the data: URL of a PNG, JPEG or WebP")
    return url


Name = Annotated[str, AfterValidator(_checked_name)]


class Record(BaseModel):
    """What a library keeps under a name. Chats, profiles and lorebooks know it by that name."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_max_length=1_000_000)
    kind: ClassVar[str]

    name: Name


class Character(Record):
    """A card. Its fields are those of a V2 card's `data`."""

    kind = "character"

    description: str = ""
    personality: str = ""
    scenario: str = ""
    first_mes: str = ""
    alternate_greetings: tuple[str, ...] = ()
    mes_example: str = ""
    """Example dialogues, each after `<START>`."""
    system_prompt: str = ""
    """Takes the place of a prompt's `system`, for which `{{original}}` stands."""
    post_history_instructions: str = ""
    creator_notes: str = ""
    creator: str = ""
    character_version: str = ""
    tags: tuple[str, ...] = ()
    extensions: dict[str, Any] = {}
    picture: Annotated[str, AfterValidator(_checked_picture)] = Field(
        "", max_length=_LONGEST_PICTURE, repr=False
    )
    """A small portrait, as a `data:` URL."""
    foreign: dict[str, Any] = {}
    """What a card holds that Hitherto has no field for."""


class Persona(Record):
    """Who the user is in a story."""

    kind = "persona"

    description: str = ""


class Group(Record):
    """Several characters in one chat. A member needs no card."""

    kind = "group"

    members: tuple[Name, ...]
    """In the order of their turns."""
    muted: tuple[Name, ...] = ()
    """They speak only when named."""
    memory_off: tuple[Name, ...] = ()
    """Their messages are in the window, but in no recap, fact or recall."""

    @field_validator("members")
    @classmethod
    def _each_once(cls, members: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        if not 0 < len(members) <= MOST_MEMBERS:
            raise ValueError(f"a group has 1 to {MOST_MEMBERS} members")
        if len(set(members)) < len(members):
            raise ValueError("a member is listed twice")
        if info.data.get("name") in members:
            raise ValueError("a member cannot have the group's name")
        return members


R = TypeVar("R", bound=Record)


def new_record(kind: type[R], values: Mapping[str, object]) -> R:
    record = _parsed(kind, values)
    _check_strangers(record, None)
    return record


def changed_record(old: R, changes: Mapping[str, object]) -> R:
    record = _parsed(type(old), {**old.model_dump(), **changes})
    if record.name != old.name:
        raise InvalidValueError(f"Bad name: chats know a {old.kind} by it, so it cannot change.")
    _check_strangers(record, old)
    return record


def _parsed(kind: type[R], values: Mapping[str, object]) -> R:
    clean = {}
    for field, value in values.items():
        if field not in kind.model_fields:
            hint = did_you_mean(field, kind.model_fields)
            raise InvalidValueError(f"A {kind.kind} has no field {field!r:.80}.{hint}")
        try:
            clean[field] = clean_json(value)
        except InvalidValueError as error:
            raise InvalidValueError(f"Bad {field}: {error}") from None
    try:
        return kind.model_validate(clean)
    except ValidationError as error:
        raise bad_value(error, kind.kind) from None


def _check_strangers(new: Record, old: Record | None) -> None:
    """Only a member can be added to these lists. One who has left may stay on them, since their messages do."""
    if isinstance(new, Group):
        for field in ("muted", "memory_off"):
            for name in getattr(new, field):
                if name not in (*new.members, *getattr(old, field, ())):
                    raise InvalidValueError(f"Bad {field}: {name!r:.80} is not a member.")
