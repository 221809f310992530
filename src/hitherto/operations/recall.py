"""The ways into recall. The search loads NumPy, so it is imported only when there is one to make."""

from collections.abc import Sequence

from hitherto.context.blocks import Block, Offer
from hitherto.jobs.embedding import embed_query
from hitherto.jobs.lore_view import file_closed_scenes, has_lore_in_memory
from hitherto.jobs.open_chat import OpenChat
from hitherto.jobs.workspace import Workspace
from hitherto.operations import lorebooks
from hitherto.operations.path_ends import PathEnds
from hitherto.operations.turn_lore import TurnLore
from hitherto.recall.hits import Hit


def recall(workspace: Workspace, chat_id: str, query: str, limit: int) -> list[Hit]:
    from hitherto.operations.recall_search import get_ready, hits

    with workspace.reading(chat_id) as chat:
        text = get_ready(chat, query)
    embed_query(workspace, chat, text)
    with workspace.reading(chat_id) as chat:
        return hits(chat, query, limit)


def prepare(workspace: Workspace, chat_id: str, query: str | None) -> None:
    """Does the slow part of a context. Call it before the write lock is taken."""
    with workspace.reading(chat_id) as chat:
        if not has_lore_in_memory(chat) and chat.memory_enabled:
            file_closed_scenes(chat)
            lorebooks.warm_up(chat)
        if not _gives_passages(chat):
            return
        from hitherto.operations.recall_search import get_ready

        text = get_ready(chat, query)
    embed_query(workspace, chat, text)


def offer(chat: OpenChat, ends: PathEnds, lore: TurnLore, budget: int, given: Sequence[Block]) -> Offer:
    if not _gives_passages(chat):
        return Offer()
    from hitherto.operations.recall_search import passages

    return passages(chat, ends, lore, budget, given)


def _gives_passages(chat: OpenChat) -> bool:
    return chat.memory_enabled and chat.settings.passages_position != "none"
