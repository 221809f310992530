"""What a writer is told of the story before its scene."""

from hitherto.jobs.lore_view import lore_through
from hitherto.jobs.open_chat import OpenChat
from hitherto.memory.recaps import Hints, KnownEntity, join_lines
from hitherto.memory.spans import SCENE
from hitherto.memory.story import LoreEntry

_MESSAGES_AHEAD = 3
"""A model may take a few messages of the next scene into this one."""


def hints_before(chat: OpenChat, position: int) -> Hints:
    """The previous recap, and the entities of the whole earlier story that it or this scene names."""
    previous = tuple(
        line for part in chat.spans.parts_before(SCENE, position, 1) for line in part.recap.draft.lines
    )
    after, end = chat.bounds(SCENE, position)
    sources = chat.sources(chat.path.between(after, end) + chat.path.between(end, limit=_MESSAGES_AHEAD))
    text = "\n".join([*(f"{source.speaker}: {source.text}" for source in sources), join_lines(previous)])
    named = lore_through(chat, position - 1).named_in(text)
    return Hints(previous, tuple(_known(entry) for entry, _ in named))


def _known(entry: LoreEntry) -> KnownEntity:
    attributes = dict.fromkeys(fact.attribute for fact in entry.all_facts if fact.line.kind != "quote")
    return KnownEntity(entry.name, entry.type, entry.aliases, tuple(attributes))
