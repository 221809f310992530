"""The automatic lorebook, in a settled chat."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from hitherto.context.blocks import Block, Offer, Turn
from hitherto.context.lore import LoreCall
from hitherto.context.templates import fill
from hitherto.jobs.lore_view import forget_lore, open_lore
from hitherto.jobs.open_chat import OpenChat
from hitherto.memory.lore.view import Lore
from hitherto.memory.spans import END, SCENE
from hitherto.memory.story import LoreEntry
from hitherto.operations.reading import provisional_part
from hitherto.store.lore import ShownMessages, load_choices, save_choices
from hitherto.timeline.messages import Message

_LATEST_TURNS = 3


def view(chat: OpenChat, at: Message | None = None) -> AbstractContextManager[Lore]:
    """The lore now, or as it stood at a message."""
    following = chat.path.between(at.position, limit=1) if at else []
    through = following[0].position - 1 if following else END
    closed = chat.spans.end_before(SCENE, min(through + 1, END))
    return open_lore(chat, through, provisional_part(chat, closed, through))


def entries(chat: OpenChat, at: Message | None = None) -> list[LoreEntry]:
    with view(chat, at) as lore:
        return lore.entries()


def entry(chat: OpenChat, name: str, at: Message | None) -> LoreEntry:
    with view(chat, at) as lore:
        found = lore.entry(lore.root(name))
        assert found is not None, "root() finds only entries"
        return found


def book_name(chat: OpenChat) -> str:
    return fill(chat.settings.lore_name_template, {**_speakers(chat), "chat": chat.row.title})


def offer(chat: OpenChat, turn: Turn, budget: int, given: Sequence[Block]) -> Offer:
    if turn.query is None:
        texts = [source.text for source in reversed(chat.sources(chat.path.before(END, _LATEST_TURNS)))]
    else:
        texts = [turn.query]
    window_ids = ShownMessages(chat.connection, chat.row).ids_from(turn.window.start)
    call = LoreCall(texts, _speakers(chat), window_ids, given, chat.settings, chat.count_tokens)
    with view(chat) as lore:
        return call.offer(lore, budget)


def copy_to_branch(chat: OpenChat, branch: OpenChat, through: int) -> None:
    save_choices(branch.documents, load_choices(chat.documents).through(through))


def before_deleting(chat: OpenChat) -> None:
    forget_lore(chat)


def _speakers(chat: OpenChat) -> dict[str, str]:
    return {"user": chat.row.user_name or "User", "char": chat.row.character or "Assistant"}
