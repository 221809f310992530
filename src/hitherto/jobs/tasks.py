"""One paid job of each type: what it reads, the call that it makes, and how the result is stored."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from hitherto.engine.fact_cache import lore_through
from hitherto.engine.pools import drawn_by
from hitherto.engine.transaction import ChatTransaction
from hitherto.engine.upkeep import move_break
from hitherto.errors import ModelError
from hitherto.jobs.planning import steps_for
from hitherto.memory.message_recaps import own_recap, switch_recap
from hitherto.memory.plan import NEWEST_SCENES, PlannedJob
from hitherto.memory.recaps import Artifact, Hints, LookAlikes, join_lines
from hitherto.memory.scenes import chapter_inputs
from hitherto.memory.spans import END, MESSAGE, SCENE, Recap
from hitherto.store.documents import REPLACED_ACROSS
from hitherto.store.facts import load_replacements, save_replacements
from hitherto.timeline.changes import with_swipe
from hitherto.timeline.messages import Message, MessageRecap, Provenance

if TYPE_CHECKING:
    from hitherto.writers.model.writer import ModelWriter, Written


# What a writer is told of the story before its scene.


_MESSAGES_AHEAD = 3
"""A model may take a few messages of the next scene into this one."""
_MOST_SCENES_CHECKED = 4


def hints_before(chat: ChatTransaction, position: int) -> Hints:
    """The previous recap, and the entities of the whole earlier story that it or this scene names."""
    previous = tuple(
        line for part in chat.spans.parts_before(SCENE, position, 1) for line in part.recap.draft.lines
    )
    after, end = chat.bounds(SCENE, position)
    sources = chat.sources(chat.path.between(after, end) + chat.path.between(end, limit=_MESSAGES_AHEAD))
    text = "\n".join([*(f"{source.speaker}: {source.text}" for source in sources), join_lines(previous)])
    known = tuple(lore_through(chat, position - 1).known_in(text))
    cast = (chat.names["user"], *chat.group.members) if chat.group else ()
    return Hints(previous, known, cast=cast)


def _ready_to_check(chat: ChatTransaction, before: int) -> list[int]:
    """The unchecked scenes before a position. Each waits until those before it are written, or have failed."""
    if not (unchecked := [at for at in load_replacements(chat.documents).unchecked if at < before]):
        return []
    waiting = (step for step in steps_for(chat) if step.need.level == SCENE)
    first = min((s.need.end for s in waiting if not (s.intent.cancelled or s.intent.attempts)), default=END)
    return [at for at in unchecked if at < first][:_MOST_SCENES_CHECKED]


def _look_alikes(
    chat: ChatTransaction, unchecked: Sequence[int], through: int, *, opens_the_chat: bool = False
) -> tuple[LookAlikes, ...]:
    if not (unchecked or (opens_the_chat and drawn_by(chat))):
        return ()
    from hitherto.engine.fact_search import table_of  # These load NumPy.
    from hitherto.engine.other_chats import OtherChats
    from hitherto.search.look_alikes import look_alikes

    lore = lore_through(chat, through)
    across = (
        OtherChats(chat, lore, None).pairs(unchecked, opens_the_chat=opens_the_chat) if drawn_by(chat) else ()
    )
    return look_alikes(lore, table_of(chat, lore), unchecked, across)


def _note_answers(chat: ChatTransaction, written: "Written", checked: Sequence[int]) -> None:
    if written.outdated is None:
        return
    # A message or a swipe may have been deleted while the model was answering.
    cited = chat.path.find({id_ for pair in written.outdated for fact in pair for id_ in fact.message_ids})
    keys = {replace(one, selected=at).key for one in cited for at in range(len(one.swipes))}
    pairs = [pair for pair in written.outdated if all(keys.issuperset(fact.line.basis) for fact in pair)]
    if checked:
        save_replacements(chat.documents, load_replacements(chat.documents).with_answers(pairs, checked))
    across = [[new.id, old.id] for new, old in written.outdated if (new, old) not in pairs]
    if across and drawn_by(chat):
        known = chat.documents.get(REPLACED_ACROSS, [])
        chat.documents.put(REPLACED_ACROSS, [*known, *(pair for pair in across if pair not in known)])


# One paid job of each type: what it reads, the call that it makes, and how the result is stored.
# A task is read in one transaction, written with none open, and applied in another.


_BREAK_REACH = 3
"""By how many messages a model may move a detected break."""


class Task(ABC):
    def __init__(self, chat: ChatTransaction, step: PlannedJob) -> None:
        self.step = step
        self.settings = chat.settings
        self.names = chat.names

    @abstractmethod
    def write(self, writer: "ModelWriter") -> "Written": ...

    @abstractmethod
    def apply(self, chat: ChatTransaction, written: "Written", provenance: Provenance) -> bool:
        """Store the result in an up-to-date chat, unless its sources changed while it was being written."""

    def _link(self, chat: ChatTransaction, position: int, artifact: Artifact) -> None:
        level, asked_for = self.step.need.level, self.step.intent.regenerate
        after, through = chat.bounds(level, position)
        if asked_for:
            chat.links.clear_choice(level, after, through)
        chat.links.add(level, position, artifact, "chosen" if asked_for else "none", after)
        chat.touch(position, level)


class SceneTask(Task):
    def __init__(self, chat: ChatTransaction, step: PlannedJob) -> None:
        super().__init__(chat, step)
        self._bounds = chat.bounds(SCENE, step.need.end)
        messages = chat.path.between(*self._bounds)
        self._sources = chat.sources(messages)
        self._checked = _ready_to_check(chat, step.need.start)
        self._hints = replace(
            hints_before(chat, step.need.start),
            look_alikes=_look_alikes(
                chat, self._checked, step.need.start - 1, opens_the_chat=not self._bounds[0]
            ),
        )
        self._ahead = chat.sources(self._room_ahead(chat)) if self._may_move(chat) else None
        if self.settings.message_recaps == "each" and not all(own_recap(m.swipe) for m in messages):
            self.settings = self.settings.model_copy(update={"message_recaps": "with_scene"})

    def write(self, writer: "ModelWriter") -> "Written":
        if self._ahead is None:
            return writer.recap_scene(self._sources, self._hints)
        count = len(self._sources)
        shortest = min(count, max(count - _BREAK_REACH, self.settings.scene_min_messages))
        return writer.recap_scene(self._sources, self._hints, ahead=self._ahead, earliest_end=shortest - 1)

    def apply(self, chat: ChatTransaction, written: "Written", provenance: Provenance) -> bool:
        scene = chat.spans.covering(SCENE, self.step.need.end)
        if scene is None or chat.bounds(SCENE, scene.end) != self._bounds:
            return False
        covered = [*self._sources, *(self._ahead or ())][: written.length]
        moved = len(covered) != len(self._sources)
        if moved and not self._may_move(chat):
            return False
        messages = chat.path.between(*self._bounds) + (self._room_ahead(chat) if moved else [])
        standing = [source.key for source in chat.sources(messages)]
        keys = [source.key for source in covered]
        if (standing[: len(keys)] if moved else standing) != keys:
            return False
        last = next(message for message in messages if message.id == covered[-1].message_id)
        if moved:
            move_break(chat, scene, last.position)
        if len(covered) < len(self._sources) + len(self._ahead or ()):
            provenance = replace(provenance, reasoning="")  # It may quote messages past the scene's end.
        self._link(chat, last.position, Artifact(written.draft, tuple(keys), provenance))
        _note_answers(chat, written, self._checked)
        if any(fact.cues for fact in written.draft.facts):
            save_replacements(chat.documents, load_replacements(chat.documents).with_scene(last.position))
        return True

    def _may_move(self, chat: ChatTransaction) -> bool:
        """Only a detected break moves, and only while nothing has been written on either side of it."""
        after, end = self._bounds
        scene = chat.spans.covering(SCENE, end)
        free = scene is not None and not scene.by_person and self.settings.model_moves_breaks
        return free and not chat.links.between(SCENE, after, chat.bounds(SCENE, end + 1)[1])

    def _room_ahead(self, chat: ChatTransaction) -> list[Message]:
        """The next messages that this scene may take, leaving the next scene its minimum or the margin."""
        after, through = chat.bounds(SCENE, self._bounds[1] + 1)
        left = self.settings.scene_margin if through == END else self.settings.scene_min_messages
        room = min(_BREAK_REACH, max(self.settings.scene_max_messages - len(self._sources), 0))
        return chat.path.between(after, through, limit=room + left)[:-left]


class ChapterTask(Task):
    def __init__(self, chat: ChatTransaction, step: PlannedJob) -> None:
        super().__init__(chat, step)
        self._parts = self._read(chat)
        # In live play the next scene's call checks the last one's facts. A backlog's end leaves more than that.
        unchecked = _ready_to_check(chat, END)
        self._checked = unchecked if len(unchecked) > NEWEST_SCENES else []
        self._look_alikes = _look_alikes(chat, self._checked, END)

    def write(self, writer: "ModelWriter") -> "Written":
        written = writer.recap_chapter([part.draft for part in self._parts])
        try:
            return replace(written, outdated=writer.compare(self._look_alikes) if self._look_alikes else ())
        except ModelError:  # The chapter is paid for, and the next scene's call asks again.
            return written

    def apply(self, chat: ChatTransaction, written: "Written", provenance: Provenance) -> bool:
        parts = self._read(chat)
        if chapter_inputs(parts) != chapter_inputs(self._parts):
            return False
        self._link(
            chat, parts[-1].extent.last_position, Artifact(written.draft, chapter_inputs(parts), provenance)
        )
        _note_answers(chat, written, self._checked)
        return True

    def _read(self, chat: ChatTransaction) -> list[Recap]:
        level, end = self.step.need.place
        if chat.spans.need(level, end) is None:
            return []
        return [part.recap for part in chat.spans.parts(level - 1, *chat.bounds(level, end))]


class MessageTask(Task):
    def __init__(self, chat: ChatTransaction, step: PlannedJob) -> None:
        super().__init__(chat, step)
        message = chat.path.get(step.need.last_id)
        self._recap_before = own_recap(message.swipe)
        (self._source,) = chat.sources([message])

    def write(self, writer: "ModelWriter") -> "Written":
        return writer.recap_message(self._source)

    def apply(self, chat: ChatTransaction, written: "Written", provenance: Provenance) -> bool:
        found = chat.path.find([self._source.message_id])
        if not found or found[0].key != self._source.key or own_recap(found[0].swipe) != self._recap_before:
            return False
        message = found[0]
        recap = MessageRecap(written.draft.lines[0].text, message.swipe.fingerprint, provenance)
        chat.replace(message, with_swipe(message, switch_recap(message.swipe, recap)))
        return True


def read_task(chat: ChatTransaction, step: PlannedJob) -> Task:
    level = step.need.level
    return (MessageTask if level == MESSAGE else SceneTask if level == SCENE else ChapterTask)(chat, step)
