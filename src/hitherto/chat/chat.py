"""The Chat, and what takes a chat as a whole: branching, syncing and exporting."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hitherto.chat.base import checked_title
from hitherto.chat.cast import ChatCast
from hitherto.chat.choices import ChatChoices
from hitherto.chat.exporting import write_chat
from hitherto.chat.lore import ChatLore
from hitherto.chat.lorebooks import ChatLorebooks
from hitherto.chat.memory import ChatMemory
from hitherto.chat.messages import ChatMessages, read_wire
from hitherto.chat.profile import ChatProfile
from hitherto.chat.recall import ChatRecall
from hitherto.errors import InvalidValueError
from hitherto.jobs.workspace import Workspace
from hitherto.operations import branches
from hitherto.operations.cast import with_default_names
from hitherto.operations.imported.books import take_lorebook
from hitherto.operations.sync import Synced, sync
from hitherto.store.chats import ChatKind, ChatRow


@dataclass(frozen=True, slots=True)
class Relative:
    """A chat in the tree of its family."""

    chat: "Chat"
    cut_id: int | None
    """The last message that it took from its parent."""
    children: tuple["Relative", ...]


@dataclass(frozen=True, slots=True)
class SyncReport:
    chat: "Chat"
    """The chat that now matches the other program. After a conflict it is a new branch."""
    added: int
    changed: int
    deleted: int
    branched: bool


class Chat(ChatMessages, ChatMemory, ChatCast, ChatChoices, ChatLore, ChatLorebooks, ChatProfile, ChatRecall):
    """One chat of a library. A call that changes it is on disk when it returns."""

    def branch(self, at: int | None = None, *, swipe: int | None = None, title: str | None = None) -> "Chat":
        """A new chat with the messages and memory up to and including `at`, by default the last message."""
        return self._branch("branch", at, swipe, title)

    def checkpoint(self, name: str, at: int | None = None, *, swipe: int | None = None) -> "Chat":
        """A named branch, to come back to."""
        return self._branch("checkpoint", at, swipe, checked_title(name))

    def continue_in_new_chat(self, title: str | None = None) -> "Chat":
        """A new chat with all this one's memory and an empty window: the old messages are there, hidden."""
        with self._workspace.settled(self._id) as chat:
            return Chat(self._workspace, branches.sequel(chat, title and checked_title(title)).row.public_id)

    def family(self) -> list[Relative]:
        """The tree of this chat's branches and ancestors. It has several roots if the first chat is gone."""
        with self._workspace.reading(self._id) as chat:
            rows = chat.chats.family(chat.row.family)
        rows_below: dict[str | None, list[ChatRow]] = {}
        for row in rows:
            rows_below.setdefault(row.parent_id, []).append(row)
        # A parent may have been imported after its branch, so age does not give the order.
        downward = list(rows_below[None])
        for row in downward:
            downward += rows_below.get(row.public_id, ())
        children: dict[str | None, list[Relative]] = {}
        for row in reversed(downward):
            children.setdefault(row.parent_id, []).insert(0, self._relative(row, children))
        return children[None]

    def compare(self, other: "Chat") -> branches.Comparison:
        if not isinstance(other, Chat):
            raise InvalidValueError("Compare it with a Chat, as in library.chat(chat_id).")
        with self._workspace.reading(self._id) as chat:
            return branches.compare(chat, chat.open(chat.chats.get(other.id)))

    def sync(self, messages: Iterable[Mapping[str, Any]]) -> SyncReport:
        """Follow another program, given its whole chat as OpenAI-style messages. What is unchanged keeps its memory."""
        theirs = read_wire(messages)
        with self._workspace.writing(self._id) as chat:
            return sync_report(self._workspace, sync(chat, with_default_names(chat, theirs, appended=False)))

    def export(
        self,
        path: str | os.PathLike[str],
        format: str = "sillytavern",
        *,
        overwrite: bool = False,
        family: bool = False,
    ) -> None:
        """Write the chat with its memory, as `sillytavern` (with its lorebook beside it), `markdown`, `html` or `json`.

        With `family` its relatives come too: in one `json` file, or in SillyTavern's folders under `path`.
        """
        write_chat(self, Path(path), format, overwrite=overwrite, family=family)

    def take_lorebook(self) -> None:
        """Give this imported chat all the memory in a generated lorebook that went to a relative."""
        with self._workspace.writing(self._id) as chat:
            take_lorebook(chat)

    def _branch(self, kind: ChatKind, at: int | None, swipe: int | None, title: str | None) -> "Chat":
        with self._workspace.writing(self._id) as chat:
            cut = chat.path.last() if at is None else chat.path.get(at)
            new = branches.branch(chat, cut, kind, title and checked_title(title), swipe)
            return Chat(self._workspace, new.row.public_id)

    def _relative(self, row: ChatRow, children: Mapping[str | None, list[Relative]]) -> Relative:
        return Relative(
            Chat(self._workspace, row.public_id), row.cut_id, tuple(children.get(row.public_id, ()))
        )


def sync_report(workspace: Workspace, synced: Synced) -> SyncReport:
    chat = Chat(workspace, synced.chat.row.public_id)
    return SyncReport(chat, synced.added, synced.changed, synced.deleted, synced.branched)
