"""Brings a chat file into a library, or brings its chat up to date."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import takewhile

from sqlalchemy import Connection as Transaction

from hitherto.formats.chat_file import ChatFile
from hitherto.jobs.open_chat import OpenChat
from hitherto.jobs.workspace import Workspace
from hitherto.memory.spans import SCENE
from hitherto.operations.branches import branch
from hitherto.operations.cast import adopt_speakers
from hitherto.operations.file_metadata import adopt_metadata
from hitherto.operations.imported import recognising
from hitherto.operations.imported.exported_memory import without_exported_memory
from hitherto.operations.imported.kinship import create_in_family, origin_of, remember_kin
from hitherto.operations.imported.memory import adopt_memory, copy_to_branch
from hitherto.operations.sync import Synced, last_seen, sync
from hitherto.store.chats import ChatList, ChatRow
from hitherto.store.document_names import FOREIGN, LINES_SKIPPED


@dataclass(frozen=True, slots=True)
class ImportedChat:
    synced: Synced
    known: bool
    """Whether the chat was here already."""
    warnings: list[str]
    """About its memory. Those about its lines are the file's own."""


def import_chats(
    workspace: Workspace,
    transaction: Transaction,
    files: Sequence[ChatFile],
    present: Container[str] | None = None,
) -> list[ImportedChat]:
    """One chat, or one conversation of an export with its branches.

    `present` has the origins of the files that come with it. Only with them can a renamed file be told from a copy.
    """
    chats = ChatList(transaction, workspace.owner)
    kin = [row for file in files if file.source_id for row in chats.with_origin(origin_of(file))]
    return [_import_chat(workspace, transaction, file, kin, present) for file in files]


def _import_chat(
    workspace: Workspace,
    transaction: Transaction,
    file: ChatFile,
    kin: Sequence[ChatRow],
    present: Container[str] | None,
) -> ImportedChat:
    known, is_new = recognising.by_name(workspace, transaction, file), False
    if known is None and (source := recognising.exporter(workspace, transaction, file)):
        if present is not None and last_seen(source) and (ids := recognising.held_ids(source, file)):
            # The chat stays with the file that it follows, and takes only memory from this one.
            same = Synced(source, ids, 0, 0, 0, branched=False)
            warnings = adopt_memory(same, without_exported_memory(source, file), seen_in=source)
            return ImportedChat(same, True, warnings)
        known = source if recognising.moves_to(source, file, present) else _fork_for(source, file)
        is_new = known is not source
    if known is None and present is not None and not file.source_id:
        known = recognising.renamed(workspace, transaction, file, present)
    # A line that was never readable is no damage, and must not keep deletions from arriving.
    damaged = known is not None and len(file.warnings) > known.documents.get(LINES_SKIPPED, 0)
    if known:
        file = without_exported_memory(known, file)
        synced = sync(known, file.messages, damaged=damaged)
        known.update(origin=None)
        synced.chat.update(origin=origin_of(file), character=known.row.character or file.character)
    else:
        synced = create_in_family(workspace, transaction, file, kin)
        if synced.chat.links.between(SCENE):  # It has inherited recaps, which its file may repeat.
            file = without_exported_memory(synced.chat, file)
    chat = synced.chat
    remember_kin(chat, file)
    adopt_speakers(chat, file.messages)
    if not damaged:
        chat.documents.put(LINES_SKIPPED, len(file.warnings))
    chat.documents.put(FOREIGN, file.foreign)
    adopt_metadata(chat, file.foreign)
    warnings = adopt_memory(synced, file, seen_in=known or chat)
    return ImportedChat(synced, not (known is None or is_new), warnings)


def _fork_for(source: OpenChat, export: ChatFile) -> OpenChat:
    """A branch from where the export parts from its chat."""
    pairs = zip(source.path.between(), export.messages, strict=False)
    shared = [ours for ours, _ in takewhile(lambda pair: pair[0].text == pair[1].text, pairs)]
    fork = branch(source, shared[-1] if shared else None, "branch", export.title)
    copy_to_branch(source, fork)
    return fork
