"""Opens a settled chat's lore, reading and filing only the scenes that have changed since the last time."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from hitherto.jobs.open_chat import OpenChat
from hitherto.memory.lore.ledger import Ledger
from hitherto.memory.lore.registry import Registry
from hitherto.memory.lore.view import Lore
from hitherto.memory.spans import END, Part
from hitherto.store.lore import AlreadyRead, Facts, load_choices, scene_facts

_MOST_CHATS = 16


@dataclass(slots=True)
class _Kept:
    read: AlreadyRead = field(default_factory=dict)
    ledgers: defaultdict[bool, Ledger] = field(default_factory=lambda: defaultdict(Ledger))
    """One for the present and one for the past, so that a backlog's hints and the turns do not undo each other."""


class _KeptByChat(dict[str, _Kept]):
    """The least recently used first."""


@contextmanager
def open_lore(chat: OpenChat, through: int, unclosed: Part | None = None) -> Iterator[Lore]:
    """The lore of the scenes that end by a position, and of the piece of one that follows them."""
    cache = chat.caches.of(_KeptByChat)
    # Taken out while in use, so that no other thread meets it half moved.
    kept = cache.pop(chat.row.public_id, None) or _Kept()
    scenes = Facts(chat.connection, chat.row).by_scene(chat.spans.top_level(), 0, through, kept.read)
    scenes += [scene_facts(unclosed.recap)] if unclosed else []
    ledger = kept.ledgers[through == END]
    ledger.hold(scenes)
    choices = load_choices(chat.documents).through(through)
    keys = chat.citable_keys(choices.message_ids())
    lore = Lore(Registry(ledger, choices, keys), len(scenes), chat.settings, chat.count_tokens)
    try:
        yield lore
    finally:
        cache[chat.row.public_id] = kept
        for stale in list(cache)[:-_MOST_CHATS]:
            cache.pop(stale, None)


def forget_lore(chat: OpenChat) -> None:
    chat.caches.of(_KeptByChat).pop(chat.row.public_id, None)
