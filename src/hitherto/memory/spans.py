"""The tree of scenes and chapters over a path."""

from collections.abc import Sequence
from dataclasses import dataclass

from hitherto.memory.recaps import Draft
from hitherto.timeline.messages import Writer

# Levels. Chapters of scenes are level 1, chapters of those level 2, and so on.
RUNNING = -2
MESSAGE = -1
SCENE = 0

END = 2**62
"""A position past every message, where the open scene ends."""

PARTS_IN_A_CHAPTER = 6
"""Chapters then add a fifth of a call to each scene, and 10,000 messages are three or four levels deep."""


@dataclass(frozen=True, slots=True)
class Span:
    """A closed scene or a chapter: the positions after the end of the one before it, up to `end`.

    A chapter ends where one of its parts does. A message never changes its position, so a span keeps its
    place whatever is deleted or inserted.
    """

    level: int
    end: int
    name: str = ""
    """Given by a person; it goes before any written title."""
    by_person: bool = False


@dataclass(frozen=True, slots=True)
class Extent:
    """The messages under a recap."""

    first_id: int
    last_id: int
    first_position: int
    last_position: int
    message_count: int
    scene_count: int
    checksum: int
    """A sum that changes when any of them is reworded, added, removed, excluded or given a note."""


@dataclass(frozen=True, slots=True)
class Recap:
    """What holds now for one span. It is derived, and stored only to save deriving it again."""

    extent: Extent
    draft: Draft
    writer: Writer
    artifact_id: int | None = None


@dataclass(frozen=True, slots=True)
class Part:
    """A span with its recap."""

    span: Span
    recap: Recap


def join_extents(extents: Sequence[Extent]) -> Extent:
    first, last = extents[0], extents[-1]
    return Extent(
        first.first_id,
        last.last_id,
        first.first_position,
        last.last_position,
        sum(extent.message_count for extent in extents),
        sum(extent.scene_count for extent in extents),
        sum(extent.checksum for extent in extents) % END,
    )


def chapter_ends(loose_ends: Sequence[int]) -> Sequence[int]:
    """Where chapters end, given the ends of the spans that are in none yet."""
    return loose_ends[PARTS_IN_A_CHAPTER - 1 :: PARTS_IN_A_CHAPTER]
