"""Brings a chat file into a library, or brings its chat up to date."""

from sqlalchemy import Connection as Transaction

from hitherto.formats.chat_file import ChatFile
from hitherto.jobs.open_chat import OpenChat
from hitherto.jobs.workspace import Workspace
from hitherto.operations.branches import FOREIGN
from hitherto.operations.breaks import draw_break, end_scene
from hitherto.operations.scene_versions import SceneVersions
from hitherto.operations.sync import Synced, last_seen, sync
from hitherto.store.chats import ChatList
from hitherto.text.hashing import digest
from hitherto.timeline.sync import is_same_chat

_SCENES_SEEN = "scenes_seen"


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
    synced = sync(chat, file.messages)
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
    marks = [digest(synced.ids[s.last_index], s.title, s.selected, *s.recaps) for s in file.scenes]
    for scene, mark in zip(file.scenes, marks, strict=True):
        found = [] if mark in seen_before else chat.path.find([synced.ids[scene.last_index] or 0])
        if found and scene.recaps:
            draw_break(chat, found[0])
            SceneVersions(chat, found[0]).adopt(scene.recaps, scene.selected, scene.title)
        elif found:
            end_scene(chat, found[0], scene.title or None)
    chat.documents.put(_SCENES_SEEN, marks)
