"""The automatic lorebook, in a settled chat."""

from hitherto.context.templates import fill
from hitherto.formats.file_names import numbered
from hitherto.formats.lore import as_lorebook
from hitherto.jobs.lore_view import lore_through
from hitherto.jobs.open_chat import OpenChat
from hitherto.jobs.upkeep import settle
from hitherto.memory.lore.view import Lore
from hitherto.memory.spans import END, SCENE
from hitherto.memory.story import LoreEntry
from hitherto.operations.reading import provisional_part
from hitherto.store.lore import load_choices, save_choices
from hitherto.store.lorebooks import Lorebooks, store_lorebook
from hitherto.text.clean import spelled
from hitherto.timeline.messages import Message


def view(chat: OpenChat, at: Message | None = None) -> Lore:
    """The lore now, or as it stood at a message."""
    following = chat.path.between(at.position, limit=1) if at else []
    through = following[0].position - 1 if following else END
    closed = chat.spans.end_before(SCENE, min(through + 1, END))
    return lore_through(chat, through, provisional_part(chat, closed, through))


def entries(chat: OpenChat, at: Message | None = None) -> list[LoreEntry]:
    return view(chat, at).entries()


def entry(chat: OpenChat, name: str, at: Message | None) -> LoreEntry:
    lore = view(chat, at)
    found = lore.entry(lore.root(name))
    assert found is not None, "root() finds only entries"
    return found


def book_name(chat: OpenChat) -> str:
    return fill(chat.settings.lore_name_template, {**chat.names, "chat": chat.row.title})


def copy_to_branch(chat: OpenChat, branch: OpenChat, through: int) -> None:
    save_choices(branch.documents, load_choices(chat.documents).through(through))


def before_deleting(chat: OpenChat) -> None:
    if not chat.settings.lore_delete_with_chat:
        settle(chat)
        if kept := entries(chat):
            store_lorebook(chat.connection, chat.row.owner, _unused_name(chat), as_lorebook(kept))


def _unused_name(chat: OpenChat) -> str:
    books, name = Lorebooks(chat.connection, chat.row.owner), spelled(book_name(chat))
    return next(name for name in numbered(name) if books.version(name) is None)
