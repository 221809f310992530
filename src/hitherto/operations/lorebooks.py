"""Lorebooks that people wrote, in a settled chat."""

from collections.abc import Sequence
from dataclasses import replace

from hitherto.context.activation.book import Book
from hitherto.context.activation.effects import Effects
from hitherto.context.activation.offering import as_offer
from hitherto.context.activation.replay import Recent, activate, messages_needed
from hitherto.context.activation.setup import Setup
from hitherto.context.blocks import Block, Offer, Turn
from hitherto.context.window import MESSAGE_OVERHEAD
from hitherto.formats import lorebook
from hitherto.jobs.caches import Newest
from hitherto.jobs.open_chat import OpenChat
from hitherto.operations.authors_note import authors_note, note_for_turn, set_authors_note
from hitherto.operations.cast import scanned_texts
from hitherto.settings.budgets import PROMPT_BUDGET
from hitherto.settings.lorebooks import LorebooksSettings
from hitherto.store.lorebooks import Lorebooks
from hitherto.store.path_counts import count_sent, last_sent_ids
from hitherto.timeline.messages import Message, Swipe

# The ranks of a character's books and of those on everything. A chat's own have 0.
_RANKS = {"character": (1, 2), "everything": (2, 1), "order": (1, 1)}


class _Cache:
    """Both are keyed by content."""

    def __init__(self) -> None:
        self.books: Newest[tuple[str, int], Book] = Newest(128)
        self.replays: Newest[object, Effects] = Newest(256)


def books_in_force(chat: OpenChat) -> dict[str, int]:
    """The names of the books on the chat, its character or group, its speaker and everything, each with its rank."""
    store = Lorebooks(chat.connection, chat.row.owner)
    of_character, of_everything = _RANKS[chat.settings.lorebook_priority]
    ranks: dict[str, int] = {}
    for attached, rank in (
        (store.of_chat(chat.row.id), 0),
        (store.of_character(chat.row.character), of_character),
        (store.of_character(chat.speaker or chat.row.character), of_character),
        (store.of_everything(), of_everything),
    ):
        for name in attached.names():
            ranks[name] = min(rank, ranks.get(name, rank))
    return ranks


def offer(chat: OpenChat, turn: Turn, budget: int, given: Sequence[Block]) -> Offer:
    cache = chat.caches.of(_Cache)
    setup = Setup(_compiled_books(chat, cache), chat.settings, chat.names, chat.count_tokens)
    if not (setup.books or authors_note(chat).text):
        return Offer()
    recaps = [block.text for block in given if block.kind == "recap" and chat.settings.lorebook_scan_recap]
    setup = replace(setup, sources=scanned_texts(chat), recap="".join(recaps))
    query = _as_message(chat, turn.query)
    share = _budget(chat.settings, round(chat.settings.lorebook_share * (turn.max_tokens or PROMPT_BUDGET)))
    # Where the size of the prompt is not known, there is no share to keep to.
    limit = share if turn.max_tokens else _budget(chat.settings, budget)
    outcome = activate(setup, _recent(chat, setup, query), limit, share, cache.replays)
    note = note_for_turn(chat, unsent=len(query))
    return as_offer(setup, outcome, note, budget, MESSAGE_OVERHEAD if turn.max_tokens else 0)


def warm_up(chat: OpenChat) -> None:
    """Compile the books in force. A reading transaction will do."""
    _compiled_books(chat, chat.caches.of(_Cache))


def copy_to_branch(chat: OpenChat, branch: OpenChat, through: int) -> None:
    """Both are timeless, so it does not matter where the branch was cut."""
    store = Lorebooks(chat.connection, chat.row.owner)
    for name in store.of_chat(chat.row.id).names():
        store.of_chat(branch.row.id).add(name)
    set_authors_note(branch, authors_note(chat))


def _compiled_books(chat: OpenChat, cache: _Cache) -> dict[Book, int]:
    store, books = Lorebooks(chat.connection, chat.row.owner), {}
    for name, rank in books_in_force(chat).items():
        if (version := store.version(name)) is not None:
            book = cache.books.get((name, version)) or Book(lorebook.entries(store.data(name), name))
            cache.books[name, version] = book
            books[book] = rank
    return books


def _budget(settings: LorebooksSettings, tokens: int) -> int:
    return min(tokens, settings.lorebook_cap_tokens or tokens)


def _as_message(chat: OpenChat, query: str | None) -> list[Message]:
    """Nothing if the query is the newest message already."""
    if query is None or any(message.text.strip() == query for message in _last_sent(chat, 1)):
        return []
    return [Message("user", chat.row.user_name, (Swipe(query),))]


def _recent(chat: OpenChat, setup: Setup, query: Sequence[Message]) -> Recent:
    counted = any(book.counts_messages for book in setup.books)
    total = (count_sent(chat.connection, chat.row.id) if counted else chat.row.message_count) + len(query)
    return Recent([*_last_sent(chat, messages_needed(setup, total)), *query], total)


def _last_sent(chat: OpenChat, limit: int) -> list[Message]:
    return chat.path.find(last_sent_ids(chat.connection, chat.row.id, limit))
