"""The automatic lorebook, in a settled chat."""

from collections.abc import Sequence

from hitherto.context.blocks import Block, Offer, Turn
from hitherto.jobs.open_chat import OpenChat
from hitherto.memory.lore import lore_entries
from hitherto.memory.story import LoreEntry
from hitherto.operations.reading import scene_parts


def entries(chat: OpenChat) -> list[LoreEntry]:
    return lore_entries(fact for part in scene_parts(chat) for fact in part.recap.draft.facts)


def offer(chat: OpenChat, turn: Turn, budget: int, given: Sequence[Block]) -> Offer:
    return Offer()


def copy_to_branch(chat: OpenChat, branch: OpenChat, through: int) -> None:
    pass


def before_deleting(chat: OpenChat) -> None:
    pass
