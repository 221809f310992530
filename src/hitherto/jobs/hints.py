"""What a writer is told of the story before its scene."""

from hitherto.jobs.open_chat import OpenChat
from hitherto.memory.lore import lore_entries
from hitherto.memory.recaps import Hints, KnownEntity
from hitherto.memory.spans import SCENE

_SCENES_OF_LORE = 24


def hints_before(chat: OpenChat, position: int) -> Hints:
    earlier = [part.recap for part in chat.spans.parts_before(SCENE, position, _SCENES_OF_LORE)]
    entities = (
        KnownEntity(entry.name, entry.type, entry.aliases, tuple(fact.attribute for fact in entry.facts))
        for entry in lore_entries(fact for recap in earlier for fact in recap.draft.facts)
    )
    return Hints(earlier[-1].draft.lines if earlier else (), tuple(entities))
