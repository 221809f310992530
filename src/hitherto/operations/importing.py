"""Brings a chat file into a library, or brings its chat up to date."""

from collections.abc import Sequence

from sqlalchemy import Connection as Transaction

from hitherto.formats.chat_file import ChatFile
from hitherto.jobs.break_moves import remove_break
from hitherto.jobs.open_chat import OpenChat
from hitherto.jobs.workspace import Workspace
from hitherto.memory.spans import SCENE
from hitherto.operations.branches import FOREIGN
from hitherto.operations.breaks import draw_break, end_scene
from hitherto.operations.cast import adopt_speakers
from hitherto.operations.exported_memory import without_exported_memory
from hitherto.operations.scene_versions import SceneVersions
from hitherto.operations.sync import Synced, last_seen, sync
from hitherto.store.chats import ChatList
from hitherto.text.hashing import digest
from hitherto.timeline.alignment import is_same_chat
from hitherto.timeline.messages import Message

_SCENES_SEEN, _LINES_SKIPPED = "scenes_seen", "lines_skipped"


def import_chat(workspace: Workspace, transaction: Transaction, file: ChatFile) -> tuple[Synced, bool]:
    """The outcome, and whether the chat was here already."""
    chats = ChatList(transaction, workspace.owner)
    origin = f"{digest(file.title):012x}"
    candidates = (workspace.open(transaction, row) for row in chats.with_origin(origin))
    known = next((chat for chat in candidates if _is_from(chat, file)), None)
    chat = known or workspace.open(
        transaction,
        chats.create(
            file.title, character=file.character, user_name=file.user, memory_enabled=file.memory_enabled
        ),
    )
    if known:
        file = without_exported_memory(known, file)
    # A line that was never readable is no damage, and must not keep deletions from arriving.
    damaged = known is not None and len(file.warnings) > chat.documents.get(_LINES_SKIPPED, 0)
    synced = sync(chat, file.messages, damaged=damaged)
    adopt_speakers(synced.chat, file.messages)
    if not damaged:
        synced.chat.documents.put(_LINES_SKIPPED, len(file.warnings))
    scenes_seen = chat.documents.get(_SCENES_SEEN, [])
    chat.update(origin=None)
    synced.chat.update(origin=origin)
    synced.chat.documents.put(FOREIGN, file.foreign)
    _adopt_scenes(synced, file, set(scenes_seen))
    return synced, known is not None


def _is_from(chat: OpenChat, file: ChatFile) -> bool:
    same_character = chat.row.character == file.character or not (chat.row.character and file.character)
    seen = last_seen(chat)
    return same_character and (is_same_chat(seen, file.messages) if seen else not chat.row.message_count)


def _adopt_scenes(synced: Synced, file: ChatFile, seen_before: set[int]) -> None:
    """Only what is new in the file, so that a break removed or a version deleted here does not come back."""
    chat = synced.chat
    marks = [digest(synced.ids[s.last_index], s.title, s.selected, *s.recaps, *s.notes) for s in file.scenes]
    starts = [0, *(scene.last_index + 1 for scene in file.scenes)]
    for scene, start, mark in zip(file.scenes, starts, marks, strict=False):
        found = [] if mark in seen_before else chat.path.find([synced.ids[scene.last_index] or 0])
        if not found:
            continue
        told = slice(start, scene.last_index + 1)
        if scene.recaps and _make_one_scene(chat, synced.ids[told], file.messages[told]):
            SceneVersions(chat, found[0]).adopt(scene.recaps, scene.selected, scene.title)
        elif scene.recaps:
            draw_break(chat, found[0])  # Its title may quote what has been changed here, too.
        else:
            end_scene(chat, found[0], scene.title or None)
        if scene.notes:
            SceneVersions(chat, found[0]).adopt_notes(scene.notes)
    chat.documents.put(_SCENES_SEEN, marks)


def _make_one_scene(chat: OpenChat, ids: Sequence[int | None], theirs: Sequence[Message]) -> bool:
    """A recap must cite all that it tells. False if those messages differ here, or a person divided them."""
    ours = chat.path.find(id_ or 0 for id_ in ids)
    if [(m.text, m.forgotten) for m in ours] != [(m.text, m.forgotten) for m in theirs]:
        return False
    ends = chat.spans.ends(SCENE, ours[0].position - 1, ours[-1].position - 1)
    inner = [span for end in ends if (span := chat.spans.covering(SCENE, end))]
    if any(span.by_person for span in inner):
        return False
    for span in inner:
        remove_break(chat, span)
    draw_break(chat, ours[-1])
    return True
