"""Searches a chat's messages. The index says where to look, and the text is read from the path. It loads NumPy."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from hitherto.engine.embedding import model_in_use, query_vectors
from hitherto.engine.indexing import current_index, load_message_vectors, searching
from hitherto.engine.transaction import ChatTransaction
from hitherto.facts.strikes import without_gaps
from hitherto.memory.message_recaps import is_excluded
from hitherto.memory.spans import END
from hitherto.prompt.blocks import Block, Offer, Turn
from hitherto.prompt.passages import Passage, passages_offer
from hitherto.prompt.window import is_sent, opening_instructions
from hitherto.search.arrays import Array
from hitherto.search.index import Index
from hitherto.search.passages import Hit
from hitherto.search.query import Query, query_of
from hitherto.search.ranking import Found, Ranking, best_messages, rank, relevant_passages
from hitherto.text.sentences import within_reach
from hitherto.timeline.messages import Message

_TURNS_IN_A_QUERY = 3
_LOOK_BACK = 12
_TOKENS_IN_A_SHORT_PASSAGE = 12
_MOST_PASSAGES = 200
_READ_AT_ONCE = 24
_MOST_OF_THE_WINDOW = 100
"""The messages whose text no passage may repeat. Their own passages are left out however many they are."""


def get_ready(chat: ChatTransaction, query: str | None) -> str:
    """Bring the index up to date. Returns what to embed for the query, if anything."""
    current_index(chat.whole)
    return query_for(chat, query).text if model_in_use(chat) else ""


def hits(chat: ChatTransaction, query: str, limit: int) -> list[Hit]:
    """In a reading transaction."""
    index = current_index(chat)
    if not index.row_count:
        return []
    return as_hits(chat, best_messages(_ranking(chat, index, query_of([query]), None, limit), limit))


def as_hits(chat: ChatTransaction, found: Sequence[Found]) -> list[Hit]:
    messages = {message.id: message for message in chat.path.find(f.message_id for f in found)}
    strikes = chat.strikes
    hits = (
        Hit(m.id, text, f.score, m.speaker, m.sent_at, chat.row.public_id)
        for f in found
        for m in [messages[f.message_id]]
        for text in [without_gaps(strikes.blanked(chat.story_text(m), m.id)[f.start : f.end])]
    )
    return [hit for hit in hits if hit.text]


def found_passages(chat: ChatTransaction, turn: Turn, query: Query, budget: int) -> list[Found]:
    """The best first, of the messages that the model does not get anyway. In an up-to-date chat."""
    index, window = current_index(chat), turn.window
    unseen = (index.positions < window.start) | index.among(m.position for m in window.hidden)
    unseen &= ~index.among(message.position for message in _sent_anyway(chat, turn))
    if not (index.starts[1:] > index.starts[:-1]).any(where=unseen):
        return []
    found = relevant_passages(_ranking(chat, index, query, unseen), most_passages(budget))
    return [one for one in found if one.message_id not in window.withheld]


def most_passages(budget: int) -> int:
    return min(budget // _TOKENS_IN_A_SHORT_PASSAGE + 1, _MOST_PASSAGES)


def offer_passages(
    chat: ChatTransaction,
    turn: Turn,
    found: Sequence[Found],
    is_outdated: Callable[[str, Iterable[int]], object],
    budget: int,
    given: Sequence[Block],
) -> Offer:
    best = (p for p in read_passages(chat, found) if not is_outdated(p.said[p.start : p.end], [p.message.id]))
    said = said_anyway(chat, turn, given)
    return passages_offer(best, said, budget, chat.settings, chat.names_for(turn.speaker), chat.count_tokens)


def said_anyway(chat: ChatTransaction, turn: Turn, given: Sequence[Block]) -> list[str]:
    return [*(block.text for block in given), *(message.text for message in _sent_anyway(chat, turn))]


def read_passages(chat: ChatTransaction, found: Sequence[Found]) -> Iterator[Passage]:
    """A few at a time, since the budget is mostly full long before the last."""
    read: dict[int, Message] = {}
    texts: dict[int, str] = {}
    for at, (message_id, start, end, _, age, _) in enumerate(found):
        if message_id not in read:
            wanted = {f.message_id for f in found[at : at + _READ_AT_ONCE]} - read.keys()
            read |= {message.id: message for message in chat.path.find(wanted)}
        if (message := read.get(message_id)) and not is_excluded(message):
            if message_id not in texts:
                texts[message_id] = chat.strikes.blanked(chat.story_text(message), message.id)
            if chat.listener.may_quote(message, (said := texts[message_id])[start:end]):
                yield Passage(message, said, start, end, age)


def _ranking(
    chat: ChatTransaction, index: Index, query: Query, among: Array | None, limit: int = 0
) -> Ranking:
    vectors = query_vectors(chat, query.text)
    load = partial(load_message_vectors, chat, index.corpus, index)
    with searching(chat, index.corpus, f"messages of {chat.row.family}", vectors, load):
        return rank(index, query, vectors, among, limit)


def query_for(
    chat: ChatTransaction, asked: str | None, other_names: Callable[[str], list[str]] = lambda _: []
) -> Query:
    """What was asked, or else the latest turns, whose "yesterday" counts from when they were sent."""
    if asked or not (turns := _latest_turns(chat)):
        return query_of([asked or ""], other_names(within_reach(asked or "")))
    texts, sent_at = [chat.story_text(message) for message in turns], turns[-1].sent_at
    # Whoever continues a reply, or speaks after it, is still answering the user's turn.
    since = max((at for at, message in enumerate(turns) if message.role == "user"), default=len(turns) - 1)
    texts[since:] = ["\n".join(texts[since:])]
    return query_of(texts, other_names(within_reach(texts[-1])), sent_at.date() if sent_at else None)


def _latest_turns(chat: ChatTransaction) -> list[Message]:
    spoken = [m for m in chat.path.before(END, _LOOK_BACK) if is_sent(m) and m.role in ("user", "assistant")]
    return list(filter(chat.listener.hears, spoken))[-_TURNS_IN_A_QUERY:]


def _sent_anyway(chat: ChatTransaction, turn: Turn) -> list[Message]:
    """The window, or else the turns that are the query; and the instructions that open a whole prompt."""
    if turn.window.start == END:
        recent = [] if turn.query else _latest_turns(chat)
    else:
        recent = chat.path.before(END, _MOST_OF_THE_WINDOW, after=turn.window.start - 1)
        recent = list(filter(is_sent, map(chat.listener.as_heard, recent)))
    return [*(opening_instructions(chat.path.first()) if turn.max_tokens else []), *recent]
