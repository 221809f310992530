"""Searches a chat. The index says where to look, and the text is read from the path in the same transaction."""

from collections.abc import Sequence
from itertools import takewhile

from hitherto.context.blocks import Block, Offer, Turn
from hitherto.context.passages import Passage, passages_offer
from hitherto.context.window import is_sent
from hitherto.jobs.embedding import embed_query, model_in_use, query_vector
from hitherto.jobs.indexes import current_index, likeness
from hitherto.jobs.open_chat import OpenChat
from hitherto.jobs.workspace import Workspace
from hitherto.memory.message_recaps import is_excluded
from hitherto.memory.spans import END
from hitherto.operations import lore
from hitherto.recall.arrays import Array
from hitherto.recall.choosing import best_messages, relevant_passages
from hitherto.recall.hits import Hit
from hitherto.recall.index import Index
from hitherto.recall.query import Query, query_of
from hitherto.recall.ranking import Ranking, rank
from hitherto.timeline.messages import Message

_TURNS_IN_A_QUERY = 3
_LOOK_BACK = 12
_MOST_INSTRUCTIONS = 16
_TOKENS_IN_A_SHORT_PASSAGE = 12
_MOST_PASSAGES = 200
_MOST_OF_THE_WINDOW = 100
"""The messages whose text no passage may repeat. Their own passages are left out however many they are."""


def get_ready(workspace: Workspace, chat_id: str, query: str | None) -> None:
    """Bring the index up to date, and have the query embedded once the transaction has ended."""
    with workspace.reading(chat_id) as chat:
        current_index(chat, committed=True)
        if not model_in_use(chat):
            return
        text = query_of(_query_texts(chat, query)).text
    if text.strip():
        embed_query(workspace, chat, text)


def hits(chat: OpenChat, query: str, limit: int) -> list[Hit]:
    """In a reading transaction."""
    index = current_index(chat, committed=True)
    if not len(index.rows):
        return []
    found = best_messages(index, _ranking(chat, index, query_of([query]), None), limit)
    messages = {message.id: message for message in chat.path.find(f.message_id for f in found)}
    return [
        Hit(m.id, chat.stripped(m.text)[f.start : f.end], f.score, m.speaker, m.sent_at)
        for f in found
        for m in [messages[f.message_id]]
    ]


def passages(chat: OpenChat, turn: Turn, budget: int, given: Sequence[Block]) -> Offer:
    """In a settled chat."""
    index, window, sent = current_index(chat, committed=False), turn.window, _sent_anyway(chat, turn)
    unseen = (index.entries["position"] < window.start) | index.among(m.position for m in window.hidden)
    unseen &= ~index.among(message.position for message in sent)
    if not index.entries["rows"][unseen].any():
        return Offer()
    texts = _query_texts(chat, turn.query)
    ranking = _ranking(chat, index, query_of(texts, _other_names(chat, "".join(texts[-1:]))), unseen)
    found = relevant_passages(index, ranking, min(budget // _TOKENS_IN_A_SHORT_PASSAGE + 1, _MOST_PASSAGES))
    messages = [m for m in chat.path.find(f.message_id for f in found) if not is_excluded(m)]
    sources = {source.message_id: source for source in chat.sources(messages)}
    best = (Passage(sources[f.message_id], f.start, f.end, f.age) for f in found if f.message_id in sources)
    said = [*(block.text for block in given), *(message.text for message in sent)]
    return passages_offer(best, said, budget, chat.settings, chat.names, chat.count_tokens)


def _ranking(chat: OpenChat, index: Index, query: Query, among: Array | None) -> Ranking:
    vector = query_vector(chat, query.text)
    return rank(
        index, query, None if vector is None else likeness(chat, index, model_in_use(chat), vector), among
    )


def _query_texts(chat: OpenChat, query: str | None) -> list[str]:
    return [query] if query else [chat.stripped(message.text) for message in _latest_turns(chat)]


def _latest_turns(chat: OpenChat) -> list[Message]:
    spoken = [m for m in chat.path.before(END, _LOOK_BACK) if is_sent(m) and m.role in ("user", "assistant")]
    return spoken[-_TURNS_IN_A_QUERY:]


def _other_names(chat: OpenChat, text: str) -> list[str]:
    """So that "the captain" finds what was said of Vane."""
    with lore.view(chat) as view:
        named = [entry for entry, sureness in view.named_in(text) if sureness == 1 and entry.enabled]
    return [name for entry in named for name in (entry.name, *entry.aliases)]


def _sent_anyway(chat: OpenChat, turn: Turn) -> list[Message]:
    """The window, or else the turns that are the query; and the instructions that open a whole prompt."""
    if turn.window.start == END:
        recent = [] if turn.query else _latest_turns(chat)
    else:
        newest = chat.path.before(END, _MOST_OF_THE_WINDOW)
        recent = [message for message in newest if message.position >= turn.window.start and is_sent(message)]
    opening = chat.path.between(limit=_MOST_INSTRUCTIONS) if turn.max_tokens else []
    return [*takewhile(lambda message: message.role == "system" and is_sent(message), opening), *recent]
