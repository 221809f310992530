"""A chat's memory as people and programs read it."""

from dataclasses import dataclass, field
from typing import Any

from hitherto.memory.recaps import Fact, Line, join_lines
from hitherto.timeline.messages import Message, Writer


@dataclass(frozen=True, slots=True)
class Scene:
    """A run of messages, with the recap that holds for them now."""

    first_id: int
    last_id: int
    message_count: int
    title: str
    lines: tuple[Line, ...] = field(repr=False)
    writer: Writer
    closed: bool
    """The last scene is open, and its recap is provisional."""
    error: str | None = None
    """Why the model's last attempt at it failed."""
    named: bool = False
    """A person gave it its title."""

    @property
    def recap(self) -> str:
        return join_lines(self.lines)


@dataclass(frozen=True, slots=True)
class Section:
    """What the running recap says of one scene or chapter."""

    first_id: int
    last_id: int
    title: str
    lines: tuple[Line, ...]


@dataclass(frozen=True, slots=True)
class RunningRecap:
    """The whole story within a budget: old chapters coarse, recent scenes in detail."""

    text: str
    tokens: int
    sections: tuple[Section, ...] = field(repr=False)


@dataclass(frozen=True, slots=True)
class LoreEntry:
    """What is known of one person, place or thing on this path."""

    name: str
    type: str
    aliases: tuple[str, ...]
    facts: tuple[Fact, ...] = field(repr=False)
    """What stands now, in story order, condensed to the size of an entry."""
    keys: tuple[str, ...] = field(default=(), repr=False)
    """The words that call it up."""
    synopsis: str = field(default="", repr=False)
    pinned: bool = False
    constant: bool = False
    """Its type reaches the model on every turn."""
    enabled: bool = True
    pinned_facts: tuple[Fact, ...] = field(default=(), repr=False)
    all_facts: tuple[Fact, ...] = field(default=(), repr=False)
    """`facts` before condensing."""
    history: tuple[Fact, ...] = field(default=(), repr=False)
    """Every fact in story order, the superseded ones too."""

    @property
    def text(self) -> str:
        return join_lines(fact.line for fact in self.facts)


@dataclass(frozen=True, slots=True)
class Story:
    """A whole chat with its memory, read at one moment. Exports are written from it."""

    title: str
    character: str
    user: str
    memory_enabled: bool
    messages: tuple[Message, ...] = field(repr=False)
    scenes: tuple[Scene, ...] = field(repr=False)
    running_recap: RunningRecap = field(repr=False)
    lore: tuple[LoreEntry, ...] = field(repr=False)
    message_data: dict[int, dict[str, Any]] = field(default_factory=dict, repr=False)
    """By message id: the selected swipe's data, with `memory` and its fields unless the recap is a quote."""
    foreign: dict[str, Any] = field(default_factory=dict, repr=False)
