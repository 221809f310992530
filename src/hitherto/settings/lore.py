"""The settings of the automatic lorebook."""

from pydantic import Field, field_validator

from hitherto.settings.base import Depth, Position, PromptRole, SettingsGroup, Template

CHARACTER = "character"
ANY_OTHER_TYPE = "lore"


class EntityType(SettingsGroup):
    """A kind of thing that the lorebook has entries for."""

    name: str = Field(pattern=r"^\w[\w -]*$", max_length=40)
    guidance: str = Field("", max_length=300)
    """What the model is told belongs to this type."""
    constant: bool = False
    """Whether its entries reach the model on every turn, named or not."""

    @field_validator("name")
    @classmethod
    def _folded(cls, name: str) -> str:
        return name.strip().lower()


ENTITY_TYPES = (
    EntityType(name=CHARACTER, guidance="a person or creature"),
    EntityType(name="location"),
    EntityType(name="item"),
    EntityType(name="faction", guidance="a group"),
    EntityType(name=ANY_OTHER_TYPE, guidance="history or custom"),
    EntityType(name="event"),
    EntityType(name="document"),
    EntityType(name="rule", guidance="what always holds in this world", constant=True),
)


class LoreSettings(SettingsGroup):
    lore_types: tuple[EntityType, ...] = Field(ENTITY_TYPES, max_length=40)
    """The types of lore entry, each with a `name`, `guidance` for the model and a `constant` flag."""
    lore_entry_tokens: int = Field(200, ge=20, le=4000)
    """The size above which a lore entry is condensed."""
    lore_position: Position = "in_chat"
    """Where the lore that a turn calls up goes: before the system prompt, after it, in the chat, or nowhere."""
    lore_constant_position: Position = "in_prompt"
    """Where pinned and constant lore goes."""
    lore_depth: Depth = 1
    """With `in_chat`, how many messages follow the lore."""
    lore_role: PromptRole = "system"
    """The role that lore is sent with."""
    lore_template: Template = "[What is known]\n{{lore}}"
    """The text around lore. It takes `{{lore}}`, `{{user}}` and `{{char}}`."""
    lore_name_template: str = Field("z-AutoLB-{{char}}-{{chat}}", pattern=r"\S", max_length=200)
    """The name of a chat's automatic lorebook. It takes `{{char}}`, `{{user}}` and `{{chat}}`."""
    lore_alphabetical: bool = True
    """Whether entries are listed by name, or in the order in which the story brought them up."""
    lore_delete_with_chat: bool = True
    """Whether a chat's lore is deleted with it, or kept as an ordinary lorebook."""

    @field_validator("lore_types")
    @classmethod
    def _types_are_usable(cls, types: tuple[EntityType, ...]) -> tuple[EntityType, ...]:
        names = [kind.name for kind in types]
        if len(set(names)) < len(names):
            raise ValueError("two types have one name")
        if not {CHARACTER, ANY_OTHER_TYPE}.issubset(names):
            raise ValueError(f"the types {CHARACTER} and {ANY_OTHER_TYPE} must stay")
        return types
