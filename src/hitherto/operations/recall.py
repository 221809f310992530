"""Recall: the index says where to look, and the text is read from the path in the same transaction.

NumPy loads with the first search, so that commands which search nothing start sooner.
"""

from collections.abc import Sequence
from itertools import takewhile
from typing import TYPE_CHECKING

from hitherto.context.blocks import Block, Offer, Turn
from hitherto.context.passages import Passage, passages_offer
from hitherto.context.window import is_sent
from hitherto.jobs.embedding import embed_query, model_in_use, query_vector
from hitherto.jobs.open_chat import OpenChat
from hitherto.jobs.workspace import Workspace
from hitherto.memory.message_recaps import is_excluded
from hitherto.memory.spans import END
from hitherto.recall.hits import Hit
from hitherto.timeline.messages import Message

if TYPE_CHECKING:
    from hitherto.recall.arrays import Array
    from hitherto.recall.index import Index
    from hitherto.recall.ranking import Ranking

_TURNS_IN_A_QUERY = 3
_LOOK_BACK = 12
_MOST_INSTRUCTIONS = 16
_TOKENS_IN_A_SHORT_PASSAGE = 12
_MOST_PASSAGES = 200


def prepare(workspace: Workspace, chat_id: str, query: str | None) -> None:
    """The slow part of `offer`, to be done before the write lock is taken: index, and embed the query."""
    with workspace.reading(chat_id) as chat:
        if not chat.memory_enabled or chat.settings.passages_position == "none":
            return
        from hitherto.jobs.indexes import current_index

        current_index(chat, committed=True)
    _embed(workspace, chat_id, query)


def recall(workspace: Workspace, chat_id: str, query: str, limit: int) -> list[Hit]:
    from hitherto.jobs.indexes import current_index
    from hitherto.recall.choosing import best_messages

    _embed(workspace, chat_id, query)
    with workspace.reading(chat_id) as chat:
        index = current_index(chat, committed=True)
        if not len(index.rows):
            return []
        found = best_messages(index, _ranking(chat, index, [query]), limit)
        messages = {message.id: message for message in chat.path.find(f.message_id for f in found)}
    return [
        Hit(m.id, chat.stripped(m.text)[f.start : f.end], f.score, m.speaker, m.sent_at)
        for f in found
        for m in [messages[f.message_id]]
    ]


def offer(chat: OpenChat, turn: Turn, budget: int, given: Sequence[Block]) -> Offer:
    if chat.settings.passages_position == "none":
        return Offer()
    from hitherto.jobs.indexes import current_index
    from hitherto.recall.choosing import relevant_passages

    index = current_index(chat, committed=False)
    if not len(index.rows):
        return Offer()
    latest = [] if turn.query else _latest_turns(chat)
    sent = [*(latest if turn.window.start == END else []), *_instructions(chat, turn)]
    positions = index.entries["position"]
    unseen = (positions < turn.window.start) | index.among(m.position for m in turn.window.hidden)
    unseen &= ~index.among(m.position for m in sent)
    if not unseen.any():
        return Offer()
    ranking = _ranking(chat, index, _texts(chat, turn.query, latest), unseen)
    found = relevant_passages(index, ranking, min(budget // _TOKENS_IN_A_SHORT_PASSAGE + 1, _MOST_PASSAGES))
    messages = [m for m in chat.path.find(f.message_id for f in found) if not is_excluded(m)]
    sources = {source.message_id: source for source in chat.sources(messages)}
    passages = (
        Passage(sources[f.message_id], f.start, f.end, f.age) for f in found if f.message_id in sources
    )
    window = chat.path.before(END, _MOST_PASSAGES) if found and turn.window.start != END else []
    sent += [message for message in window if message.position >= turn.window.start and is_sent(message)]
    said = [*(block.text for block in given), *(message.text for message in sent)]
    names = chat.names
    return passages_offer(passages, said, budget, chat.settings, names, chat.count_tokens)


def _ranking(chat: OpenChat, index: "Index", texts: Sequence[str], among: "Array | None" = None) -> "Ranking":
    from hitherto.jobs.indexes import likeness
    from hitherto.recall.query import query_of
    from hitherto.recall.ranking import rank

    query = query_of(texts)
    vector = query_vector(chat, query.text)
    by_model = None if vector is None else likeness(chat, index, model_in_use(chat), vector)
    return rank(index, query, by_model, among)


def _embed(workspace: Workspace, chat_id: str, query: str | None) -> None:
    from hitherto.recall.query import query_of

    with workspace.reading(chat_id) as chat:
        if not model_in_use(chat):
            return
        text = query_of(_texts(chat, query, [] if query else _latest_turns(chat))).text
    if text.strip():
        embed_query(workspace, chat, text)


def _texts(chat: OpenChat, query: str | None, latest: Sequence[Message]) -> list[str]:
    return [query] if query else [chat.stripped(message.text) for message in latest]


def _latest_turns(chat: OpenChat) -> list[Message]:
    spoken = [m for m in chat.path.before(END, _LOOK_BACK) if is_sent(m) and m.role in ("user", "assistant")]
    return spoken[-_TURNS_IN_A_QUERY:]


def _instructions(chat: OpenChat, turn: Turn) -> list[Message]:
    """The opening system messages, which a whole prompt always has."""
    opening = chat.path.between(limit=_MOST_INSTRUCTIONS) if turn.max_tokens else []
    return list(takewhile(lambda message: message.role == "system" and is_sent(message), opening))
