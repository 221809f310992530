"""One version of a recap, as a person sees it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from hitherto.memory.recaps import Line, join_lines
from hitherto.settings.profile import Settings
from hitherto.timeline.messages import Provenance, Writer


@dataclass(frozen=True, slots=True)
class Coverage:
    """How far a version of the running recap reaches. The indexes count messages from 0."""

    scene_count: int
    excluded_count: int
    """The closed scenes after it."""
    prev_scene_index: int
    """The last message of the scene before its newest, or 0."""
    new_scene_index: int
    """The last message of its newest scene."""


@dataclass(frozen=True, slots=True)
class Version:
    number: int
    """Its place among the versions, from 0 for the oldest."""
    lines: tuple[Line, ...] = field(repr=False)
    """Only those that still hold."""
    selected: bool
    current: bool
    """Its messages are as they were when it was written."""
    writer: Writer
    created_at: datetime | None
    model: str
    profile: str
    settings_hash: str
    older_settings: bool
    prefill: str = field(repr=False)
    reasoning: str = field(repr=False)
    coverage: Coverage | None = None

    @property
    def text(self) -> str:
        return join_lines(self.lines)


def describe(
    number: int, lines: Iterable[Line], by: Provenance, settings: Settings, *, selected: bool, current: bool
) -> Version:
    older = by.writer == "model" and by.settings_hash != settings.writing_hash
    reasoning = by.reasoning if current else ""  # It may quote what has since been changed.
    made = (by.writer, by.created_at, by.model, by.profile, by.settings_hash)
    return Version(number, tuple(lines), selected, current, *made, older, by.prefill, reasoning)
