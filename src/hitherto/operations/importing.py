"""Brings a chat file into a library, or brings its chat up to date."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection as Transaction

from hitherto.cast.records import spelled
from hitherto.formats.chat_file import ChatFile, sole_speaker
from hitherto.jobs.open_chat import OpenChat
from hitherto.jobs.workspace import Workspace
from hitherto.operations.branches import FOREIGN
from hitherto.operations.cast import adopt_speakers
from hitherto.operations.exported_memory import without_exported_memory
from hitherto.operations.imported_memory import adopt_memory
from hitherto.operations.kinship import create_in_family, origin_of, remember_kin
from hitherto.operations.lorebooks_files import adopt_metadata
from hitherto.operations.sync import Synced, last_seen, sync
from hitherto.store.chats import ChatList, ChatRow
from hitherto.timeline.alignment import is_same_chat

_LINES_SKIPPED = "lines_skipped"


@dataclass(frozen=True, slots=True)
class ImportedChat:
    synced: Synced
    known: bool
    """Whether the chat was here already."""
    warnings: list[str]
    """About its memory. Those about its lines are the file's own."""


def import_chats(
    workspace: Workspace, transaction: Transaction, files: Sequence[ChatFile]
) -> list[ImportedChat]:
    """One chat, or one conversation of an export with its branches."""
    chats = ChatList(transaction, workspace.owner)
    kin = [row for file in files if file.source_id for row in chats.with_origin(origin_of(file))]
    return [_import_chat(workspace, transaction, file, kin) for file in files]


def _import_chat(
    workspace: Workspace, transaction: Transaction, file: ChatFile, kin: Sequence[ChatRow]
) -> ImportedChat:
    rows = ChatList(transaction, workspace.owner).with_origin(origin_of(file))
    known = next((chat for row in rows if _is_from(chat := workspace.open(transaction, row), file)), None)
    # A line that was never readable is no damage, and must not keep deletions from arriving.
    damaged = known is not None and len(file.warnings) > known.documents.get(_LINES_SKIPPED, 0)
    if known:
        file = without_exported_memory(known, file)
        synced = sync(known, file.messages, damaged=damaged)
        known.update(origin=None)
        synced.chat.update(origin=origin_of(file), character=known.row.character or file.character)
    else:
        synced = create_in_family(workspace, transaction, file, kin)
    chat = synced.chat
    remember_kin(chat, file)
    adopt_speakers(chat, file.messages)
    if not damaged:
        chat.documents.put(_LINES_SKIPPED, len(file.warnings))
    chat.documents.put(FOREIGN, file.foreign)
    adopt_metadata(chat, file.foreign)
    return ImportedChat(synced, known is not None, adopt_memory(synced, file, seen_in=known or chat))


def _is_from(chat: OpenChat, file: ChatFile) -> bool:
    if file.source_id:
        return True
    seen = last_seen(chat)
    return _has_character(chat, file) and (
        is_same_chat(seen, file.messages) if seen else not chat.row.message_count
    )


def _has_character(chat: OpenChat, file: ChatFile) -> bool:
    """A file alone is known by who speaks in it; in its folder, by its card or group."""
    ours = {chat.row.character, *(chat.group.members if chat.group else ())}
    theirs = {file.character, sole_speaker(file.messages, "assistant")}
    if not (chat.row.character and file.character) or {*map(spelled, ours)} & {*map(spelled, theirs)}:
        return True
    kept = chat.path.between(limit=10)
    return any(message.role == "assistant" and message.name == file.character for message in kept)
