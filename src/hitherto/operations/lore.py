"""The automatic lorebook, in a settled chat."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import chain, count

from hitherto.context.blocks import Block, Offer, Turn
from hitherto.context.lore import LoreCall
from hitherto.context.templates import fill
from hitherto.formats.lore import as_lorebook
from hitherto.jobs.lore_view import forget_lore, open_lore
from hitherto.jobs.open_chat import OpenChat
from hitherto.jobs.upkeep import upkeep_step
from hitherto.memory.lore.view import Lore
from hitherto.memory.spans import END, SCENE
from hitherto.memory.story import LoreEntry
from hitherto.operations.reading import provisional_part
from hitherto.store.lore import ShownMessages, load_choices, save_choices
from hitherto.store.lorebooks import Lorebooks, lorebook_name, store_lorebook
from hitherto.timeline.messages import Message

_LATEST_TURNS = 3


def view(chat: OpenChat, at: Message | None = None) -> AbstractContextManager[Lore]:
    """The lore now, or as it stood at a message."""
    following = chat.path.between(at.position, limit=1) if at else []
    through = following[0].position - 1 if following else END
    closed = chat.spans.end_before(SCENE, min(through + 1, END))
    return open_lore(chat, through, provisional_part(chat, closed, through))


def view_for(chat: OpenChat, turn: Turn) -> AbstractContextManager[Lore]:
    """Without what the window has of the open scene, so that it stays the same from turn to turn.

    The model gets those messages word for word. They count only if some are hidden, or a choice may rest on them.
    """
    closed, window = chat.spans.end_before(SCENE), turn.window
    whole = window.start == END or window.hidden or load_choices(chat.documents).any_after(closed)
    through = END if whole else window.start - 1
    return open_lore(chat, END, provisional_part(chat, closed, through) if through > closed else None)


def warm_up(chat: OpenChat) -> None:
    """File the closed scenes' facts. A reading transaction will do, if they all have their recaps."""
    if not chat.spans.underived(1):
        with open_lore(chat, END):
            pass


def entries(chat: OpenChat, at: Message | None = None) -> list[LoreEntry]:
    with view(chat, at) as lore:
        return lore.entries()


def entry(chat: OpenChat, name: str, at: Message | None) -> LoreEntry:
    with view(chat, at) as lore:
        found = lore.entry(lore.root(name))
        assert found is not None, "root() finds only entries"
        return found


def book_name(chat: OpenChat) -> str:
    return fill(chat.settings.lore_name_template, {**chat.names, "chat": chat.row.title})


def offer_pinned(chat: OpenChat, turn: Turn, budget: int, given: Sequence[Block]) -> Offer:
    if not load_choices(chat.documents).has_pins:
        return Offer()
    with view_for(chat, turn) as lore:
        return _call(chat, turn, given).pinned(lore, budget)


def offer(chat: OpenChat, turn: Turn, budget: int, given: Sequence[Block]) -> Offer:
    with view_for(chat, turn) as lore:
        return _call(chat, turn, given).offer(lore, budget)


def copy_to_branch(chat: OpenChat, branch: OpenChat, through: int) -> None:
    save_choices(branch.documents, load_choices(chat.documents).through(through))


def before_deleting(chat: OpenChat) -> None:
    if not chat.settings.lore_delete_with_chat:
        while not upkeep_step(chat):
            pass
        if kept := entries(chat):
            store_lorebook(chat.connection, chat.row.owner, _unused_name(chat), as_lorebook(kept))
    forget_lore(chat)


def _unused_name(chat: OpenChat) -> str:
    books, name = Lorebooks(chat.connection, chat.row.owner), lorebook_name(book_name(chat))
    names = chain([name], (f"{name} ({number})" for number in count(2)))
    return next(name for name in names if books.version(name) is None)


def _call(chat: OpenChat, turn: Turn, given: Sequence[Block]) -> LoreCall:
    if turn.query is None:
        texts = [source.text for source in reversed(chat.sources(chat.path.before(END, _LATEST_TURNS)))]
    else:
        texts = [turn.query]
    window_ids = ShownMessages(chat.connection, chat.row).ids_from(turn.window.start)
    in_a_prompt = turn.max_tokens is not None
    return LoreCall(texts, chat.names, window_ids, given, chat.settings, chat.count_tokens, in_a_prompt)
