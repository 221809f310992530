"""The memory editor: finds recaps of a settled chat by their state, and acts on many at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from hitherto.errors import InvalidValueError
from hitherto.jobs.open_chat import OpenChat
from hitherto.jobs.upkeep import settle
from hitherto.jobs.workspace import Workspace
from hitherto.memory.message_recaps import is_excluded
from hitherto.memory.plan import Intent
from hitherto.memory.recaps import Line
from hitherto.memory.spans import MESSAGE, SCENE, Part
from hitherto.operations import pins, reading, transcript
from hitherto.operations.message_data import set_data
from hitherto.operations.message_versions import MessageVersions
from hitherto.operations.recap_rows import MessageRow, indexes_of, recaps_of
from hitherto.operations.scene_versions import SceneVersions
from hitherto.operations.versions import Versions, regenerate
from hitherto.timeline.messages import Message

Of = Literal["scene", "message"]
Filter = Literal["failed", "flagged", "edited", "pinned"]
Mark = Filter | Literal["excluded", "queued", "open"]
Action = Literal["regenerate", "revert", "pin", "unpin", "exclude", "include"]


@dataclass(frozen=True, slots=True)
class Row:
    first_id: int
    last_id: int
    message_count: int
    number: int
    """A scene's, from 1; or a message's index."""
    title: str
    """A scene's; or who spoke."""
    lines: Sequence[Line]
    writer: str
    marks: Sequence[Mark]
    error: str | None


def find_scenes(
    chat: OpenChat, only: Filter | None, words: str, offset: int, limit: int
) -> tuple[int, list[Row]]:
    """How many there are, and a page of them in story order."""
    if only or words:
        wanted = words.casefold().split()
        rows = _scene_rows(chat, reading.scene_parts(chat), 1)
        rows = [row for row in rows if (not only or only in row.marks) and _holds(row, wanted)]
        return len(rows), rows[offset : offset + limit]
    ends = [0, *chat.spans.ends(SCENE)]
    if chat.path.between(ends[-1], limit=1):
        ends.append(chat.row.last_position)
    page = ends[offset : offset + limit + 1]
    parts = [reading.scene_at(chat, chat.path.between(after, limit=1)[0]) for after in page[:-1]]
    return len(ends) - 1, _scene_rows(chat, parts, offset + 1)


def find_messages(chat: OpenChat, only: Filter | None, offset: int, limit: int) -> tuple[int, list[Row]]:
    if not only:
        messages = transcript.stretch(chat, offset, limit)[1]
        return chat.row.message_count, _message_rows(chat, messages)
    marked = _marked_messages(chat, only)
    return len(marked), _message_rows(chat, marked[offset : offset + limit])


def act(workspace: Workspace, chat_id: str, of: Of, action: Action, message_ids: Sequence[int]) -> None:
    """On the recap of each message, or of the scene that it lies in; all or none."""
    if of == "scene" and action in ("exclude", "include"):
        raise InvalidValueError("Only the recaps of messages can be excluded.")
    with workspace.settled(chat_id) as chat:
        for message in map(chat.path.get, message_ids):
            match action:
                case "regenerate":
                    regenerate(workspace, chat, _versions(chat, of, message))
                case "revert":
                    _revert(chat, of, message.id)
                case "exclude" | "include":
                    set_data(chat, message, {"exclude": action == "exclude"})
                case "pin" if of == "message":
                    chat.pins.add_message(message.position)
                case "unpin" if of == "message":
                    chat.pins.remove_message(message.position)
                case "pin":
                    for line in reading.scene_at(chat, message).recap.draft.lines:
                        pins.pin_line(chat, line)
                case "unpin":
                    for line in reading.scene_at(chat, message).recap.draft.lines:
                        chat.pins.remove_line(line)
        chat.update()


def _versions(chat: OpenChat, of: Of, message: Message) -> Versions:
    return SceneVersions(chat, message) if of == "scene" else MessageVersions(chat, message)


def _revert(chat: OpenChat, of: Of, message_id: int) -> None:
    """Delete every version that a person wrote. A deletion leaves the list of versions stale."""
    while True:
        settle(chat)
        versions = _versions(chat, of, chat.path.get(message_id))
        own = [index for index in range(len(versions)) if versions.version(index).writer == "person"]
        if not own:
            return
        versions.delete(own[-1])


def _scene_rows(chat: OpenChat, parts: Sequence[Part], first_number: int) -> list[Row]:
    intents, pinned = chat.jobs.all(), {line.text for line in pins.pinned_lines(chat)}
    rows = []
    for number, (part, scene) in enumerate(
        zip(parts, reading.scenes(chat, parts), strict=True), first_number
    ):
        marks: dict[Mark, object] = {
            "failed": scene.error,
            "flagged": any(line.flagged for line in scene.lines),
            "edited": scene.writer == "person" or any(line.kind == "note" for line in scene.lines),
            "pinned": any(line.text in pinned for line in scene.lines),
            "queued": _is_queued(intents.get((SCENE, part.span.end))),
            "open": not scene.closed,
        }
        extent = scene.first_id, scene.last_id, scene.message_count
        rows.append(Row(*extent, number, scene.title, scene.lines, scene.writer, _held(marks), scene.error))
    return rows


def _message_rows(chat: OpenChat, messages: Sequence[Message]) -> list[Row]:
    recaps = {recap.message_id: recap for recap in recaps_of(chat, messages)[0]}
    intents, pinned = chat.jobs.all(), {message.id for message in pins.pinned_messages(chat)}
    rows, indexes = [], indexes_of(chat, messages)
    for message in messages:
        recap = recaps.get(message.id) or MessageRow(message.id, "", "builtin", False, False, None)
        marks: dict[Mark, object] = {
            "failed": recap.error,
            "flagged": recap.flagged,
            "edited": recap.writer == "person",
            "pinned": message.id in pinned,
            "excluded": is_excluded(message),
            "queued": _is_queued(intents.get((MESSAGE, message.position))),
        }
        lines = [Line(recap.text, (message.id,))] if recap.text else []
        extent = message.id, message.id, 1, indexes[message.id]
        rows.append(Row(*extent, message.speaker, lines, recap.writer, _held(marks), recap.error))
    return rows


def _marked_messages(chat: OpenChat, only: Filter) -> list[Message]:
    """Found without reading the path: a person's recap is a note in its scene, unless it is excluded."""
    if only == "pinned":
        return pins.pinned_messages(chat)
    if only == "failed":
        failed = (at for (level, at), intent in chat.jobs.all().items() if level == MESSAGE and intent.error)
        return [message for at in sorted(failed) for message in chat.path.between(at - 1, at)]
    lines = (line for part in reading.scene_parts(chat) for line in part.recap.draft.lines)
    notes = (line for line in lines if line.kind == "note" and line.basis)
    return chat.path.find(note.message_ids[0] for note in notes if only == "edited" or note.flagged)


def _is_queued(intent: Intent | None) -> bool:
    return intent is not None and intent.regenerate and not intent.error


def _held(marks: dict[Mark, object]) -> list[Mark]:
    return [mark for mark, holds in marks.items() if holds]


def _holds(row: Row, words: Sequence[str]) -> bool:
    text = " ".join((row.title, *(line.text for line in row.lines))).casefold()
    return all(word in text for word in words)
