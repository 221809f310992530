"""Reads the memory of an up-to-date chat."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from hitherto.engine.backlog import as_one, parts_at_hand, skimmed
from hitherto.engine.choices import changes_in, with_notes
from hitherto.engine.transaction import ChatTransaction
from hitherto.engine.upkeep import recap_messages
from hitherto.memory.recaps import Draft, Line
from hitherto.memory.spans import END, PARTS_IN_A_CHAPTER, SCENE, Part, Recap, Span, join_extents
from hitherto.memory.story import RunningRecap, Scene
from hitherto.memory.validity import Link, holds
from hitherto.prompt.running_recap import StoryTree, running_recap, share_of_recap
from hitherto.timeline.messages import Message

_PARTS_AT_FIRST, _MOST_GROWTH = 12, 36


def provisional_part(chat: ChatTransaction, after: int, through: int) -> Part | None:
    """The recap of messages that are no closed scene: the open scene, or the piece of one before the window."""
    if chat.is_behind:
        return as_one(skimmed(chat, after, through))
    messages = chat.path.between(after, through)
    if not messages:
        return None
    links = chat.links.between(SCENE, *chat.bounds(SCENE, messages[0].position))
    return Part(Span(SCENE, through), recap_messages(chat, messages, links)[0])


def scene_parts(chat: ChatTransaction) -> list[Part]:
    """Every scene, the open one included."""
    open_scene = provisional_part(chat, chat.spans.end_before(SCENE), END)
    return with_notes(chat, chat.spans.parts(SCENE) + ([open_scene] if open_scene else []))


def chapter_parts(chat: ChatTransaction) -> list[Part]:
    """Every chapter, and an imported running recap."""
    chapters = (chat.spans.parts(level) for level in range(SCENE + 1, chat.spans.top_level() + 1))
    base = (link := chat.links.running_recap()) and base_part(chat, link)
    return [*chain(*chapters), *([base] if base else [])]


def scene_at(chat: ChatTransaction, message: Message) -> Part:
    after, through = chat.bounds(SCENE, message.position)
    part = (
        provisional_part(chat, after, END) if through == END else chat.spans.parts(SCENE, after, through)[0]
    )
    assert part is not None, "the message is in it"
    return with_notes(chat, [part])[0]


def scenes(chat: ChatTransaction, parts: Sequence[Part]) -> list[Scene]:
    intents, edited = chat.jobs.all(), sorted(at for at, change in changes_in(chat) if not change.aside)

    def scene(part: Part) -> Scene:
        extent, draft, intent = part.recap.extent, part.recap.draft, intents.get((SCENE, part.span.end))
        title, closed = part.span.name or draft.title, part.span.end != END
        error = intent.error if intent else None
        is_edited = bisect_left(edited, extent.first_position) < bisect_right(edited, extent.last_position)
        return Scene(
            extent.first_id,
            extent.last_id,
            extent.message_count,
            title,
            draft.lines,
            "person" if is_edited else part.recap.writer,
            closed,
            error,
            bool(part.span.name),
            draft.dropped,
        )

    return [scene(part) for part in parts]


def parts_of(chat: ChatTransaction, chapter: Part) -> list[Part]:
    return chat.spans.parts(chapter.span.level - 1, chapter.recap.extent.first_position - 1, chapter.span.end)


def written_parts(chat: ChatTransaction, after: int, through: int) -> list[Part]:
    """The fewest scenes and chapters that cover a stretch of the path, with provisional recaps at its end."""
    if chat.is_behind:
        return parts_at_hand(chat, after, through)
    parts = chat.spans.largest_parts(after, through)
    reached = parts[-1].span.end if parts else after
    while parts and parts[0].span.level > SCENE and parts[0].recap.extent.first_position <= after:
        parts[:1] = [part for part in parts_of(chat, parts[0]) if part.span.end > after]
    rest = provisional_part(chat, reached, through)
    return parts + ([rest] if rest else [])


def coarsest_parts(chat: ChatTransaction, through: int) -> list[Part]:
    """As `written_parts` from the start, but an imported running recap stands for all up to its scene."""
    link = chat.links.running_recap() if through > 0 else None
    base = link and base_part(chat, link)
    return [base, *written_parts(chat, base.span.end, through)] if base else written_parts(chat, 0, through)


def base_part(chat: ChatTransaction, link: Link) -> Part | None:
    """An imported running recap stands or falls as one. What was written below it adds the detail."""
    below = written_parts(chat, 0, link.position)
    if not is_current(link, below):
        return None
    detail = [line for part in below for line in part.recap.draft.lines if line.kind != "quote"]
    lines = chat.strikes.in_a_recap(link.artifact.draft.lines)
    whole = Draft("", tuple({line.text: line for line in (*detail, *lines)}.values()))
    extent = join_extents([part.recap.extent for part in below])
    return Part(Span(SCENE, link.position), Recap(extent, whole, "imported", link.artifact_id))


def is_current(link: Link, below: Sequence[Part]) -> bool:
    return bool(below) and link.artifact.inputs[0] == join_extents([p.recap.extent for p in below]).checksum


def grounded(chat: ChatTransaction, line: Line) -> Line:
    """A line that holds now, made to rest on its messages directly, so that it can outlive its chapter."""
    return replace(line, basis=tuple(chat.path.keys(line.message_ids).values()))


def standing_lines(chat: ChatTransaction, lines: Sequence[Line]) -> list[Line]:
    """Those of some grounded lines that still hold."""
    keys = chat.citable_keys(id_ for line in lines for id_ in line.message_ids)
    return [line for line in lines if holds(line, keys)]


def recap_of(chat: ChatTransaction, parts: Sequence[Part], budget: int) -> RunningRecap:
    return running_recap(story_tree(chat, parts, budget), budget, chat.count_tokens)


def story_tree(chat: ChatTransaction, coarsest: Sequence[Part], budget: int) -> StoryTree:
    """With the newest parts of each level below, as many as a recap of this budget could have room for."""
    inner: dict[Span, Sequence[Part]] = {}
    parts: list[Part] = []
    for level in range(max((part.span.level for part in coarsest), default=SCENE), SCENE, -1):
        chapters = [*parts, *(part for part in coarsest if part.span.level == level)]
        parts, is_all = _newest_parts(chat, level - 1, max(chapter.span.end for chapter in chapters), budget)
        parts, ends = with_notes(chat, parts), [part.span.end for part in parts]
        for chapter in chapters:
            first = bisect_left(ends, chapter.recap.extent.first_position)
            if first or is_all:  # Otherwise only the end of it was read.
                inner[chapter.span] = parts[first : bisect_right(ends, chapter.span.end)]
    return StoryTree(with_notes(chat, coarsest), inner)


def _newest_parts(chat: ChatTransaction, level: int, through: int, budget: int) -> tuple[list[Part], bool]:
    """And whether they are all that the level has."""
    parts: list[Part] = []
    wanted = _PARTS_AT_FIRST
    while len(older := chat.spans.parts_before(level, through + 1, wanted)) == wanted:
        parts, through = older + parts, older[0].span.end - 1
        if (share := share_of_recap(parts, budget)) >= 1:
            return parts, False
        wanted = min(int(len(parts) * (1 / share - 1)), len(parts) * _MOST_GROWTH) + PARTS_IN_A_CHAPTER
    return older + parts, True
