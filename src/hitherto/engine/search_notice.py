"""Tells when a search of many chats must go by words alone."""

from hitherto.engine.embedding import model_in_use, search_notice
from hitherto.engine.engine import Engine
from hitherto.engine.recall import Scope, searched
from hitherto.llm.local_embeddings import why_missing
from hitherto.store.search import LOCAL
from hitherto.text.counting import counted


def notice_across(engine: Engine, pool: str | None) -> str | None:
    with searched(engine, Scope(pool)) as (newest, members):
        if newest is None or not (model := model_in_use(newest)):
            return None
        if model.startswith(LOCAL) and why_missing(model.removeprefix(LOCAL)):
            return search_notice(newest)
        chats = (newest.open(newest.chats.numbered(member.id)) for member in members)
        waiting = sum(search_notice(chat) is not None for chat in chats)
    if not waiting:
        return None
    return f"Search goes by words alone in parts of {counted(waiting, 'chat')} not embedded yet."
