"""The ways into recall. The search loads NumPy, so it is imported only when there is one to make."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from hitherto.engine import facts, lorebooks
from hitherto.engine.embedding import embed_query, embed_soon, embed_the_latest, model_in_use
from hitherto.engine.engine import Engine
from hitherto.engine.fact_cache import file_closed_scenes, has_lore_in_memory
from hitherto.engine.knowing import with_knowers
from hitherto.engine.pools import sharing_into
from hitherto.engine.transaction import ChatTransaction
from hitherto.engine.upkeep import follows_its_patterns
from hitherto.errors import NotFoundError, StorageError
from hitherto.memory.recaps import Fact
from hitherto.memory.spans import SCENE
from hitherto.search.passages import Hit
from hitherto.store.chats import ChatList
from hitherto.store.pools import Member, PoolList
from hitherto.store.search import put_records
from hitherto.store.statements import in_batches

if TYPE_CHECKING:
    from hitherto.engine.search_across import Across
    from hitherto.search.query import Query

T = TypeVar("T")

_WORTH_A_WRITE = 32
_RECORDS_IN_A_WRITE = 2000


class Scope(NamedTuple):
    """The chats that share into a pool and those with some ids; with neither, all."""

    pool: str | None = None
    chats: tuple[str, ...] = ()


def recall(engine: Engine, chat_id: str, query: str, limit: int) -> list[Hit]:
    from hitherto.engine.search import get_ready, hits

    embed_the_latest(engine, chat_id)
    with engine.reading(chat_id) as chat:
        model, text = model_in_use(chat), get_ready(chat, query)
    embed_query(engine, chat, model, text)
    embed_soon(engine, chat_id, model)
    with engine.reading(chat_id) as chat:
        found = hits(chat, query, limit)
    store_index(engine)
    return found


def recall_across(engine: Engine, query: str, pool: str | None, limit: int) -> list[Hit]:
    """Over the chats that share into a pool, or over all that have memory on."""
    from hitherto.engine.search import as_hits

    def read(_: ChatTransaction, search: "Across", asked: "Query") -> list[Hit]:
        return [hit for one in search.messages(asked, limit) for hit in as_hits(search.open(one.chat), [one])]

    return search_across(engine, query, Scope(pool), read, reads_facts=False)


def search_across(
    engine: Engine,
    query: str,
    scope: Scope,
    read: Callable[[ChatTransaction, "Across", "Query"], list[T]],
    *,
    reads_facts: bool = True,
) -> list[T]:
    """Has `read` find things in a snapshot, once the chats are ready and the query is embedded."""
    from hitherto.engine.search import query_for
    from hitherto.engine.search_across import Across

    with searched(engine, scope) as (chat, members):
        if chat is None:
            return []
        model, asked, changed = model_in_use(chat), query_for(chat, query), behind(chat, members)
    catch_up(engine, changed, for_facts=reads_facts)
    embed_query(engine, chat, model, asked.text)
    with searched(engine, scope) as (chat, members):
        if chat is None:
            return []
        found = read(chat, Across(chat, repr(scope), [member[:2] for member in members]), asked)
    store_index(engine)
    return found


@contextmanager
def searched(engine: Engine, scope: Scope) -> Iterator[tuple[ChatTransaction | None, list[Member]]]:
    """The newest of the chats, whose embedding model counts, and all of them."""
    with engine.database.reading() as transaction, engine.caches.memo.in_use():
        pools = PoolList(transaction, engine.owner)
        members = list(pools.members())
        if members and scope != Scope():
            one = engine.open(transaction, pools.row(members[0].id))
            shared = [] if scope.pool is None else sharing_into(one, [scope.pool])
            wanted = {each.id for each in shared} | {row.id for row in one.chats.with_ids(*scope.chats)}
            members = [member for member in members if member.id in wanted]
        yield (engine.open(transaction, pools.row(members[-1].id)) if members else None), members


def behind(chat: ChatTransaction, members: Sequence[Member]) -> list[Member]:
    """Those that have changed since `catch_up` last saw them."""
    seen = chat.caches.caught_up
    return [member for member in members if seen.get(member.id) != member.changes]


def catch_up(engine: Engine, members: Sequence[Member], *, for_facts: bool = True) -> None:
    """Gives chats that others search their recaps again after an edit, and has them embedded.

    Call it with no transaction open. A search is true without it, but misses the facts of a scene that awaits upkeep.
    """
    with engine.database.reading() as transaction:
        chats, work = ChatList(transaction, engine.owner), []
        for member in members:
            with suppress(NotFoundError):
                chat = engine.open(transaction, chats.numbered(member.id))
                is_due = chat.spans.top_level() >= SCENE and bool(
                    chat.spans.underived(1) or not follows_its_patterns(chat)
                )
                work.append((member, chat.row.public_id, is_due, model_in_use(chat)))
    for member, chat_id, is_due, model in work:
        with (
            suppress(NotFoundError),
            engine.reading_up_to_date(chat_id) if is_due and for_facts else nullcontext(),
        ):
            embed_soon(engine, chat_id, model)
        if for_facts or not is_due:
            engine.caches.caught_up[member.id] = member.changes


def find_facts(engine: Engine, chat_id: str, query: str, limit: int | None) -> list[Fact]:
    from hitherto.engine.fact_search import best_facts
    from hitherto.engine.search import query_for

    with engine.reading(chat_id) as chat:
        model = model_in_use(chat)
        text = query_for(chat, query).text if model else ""
    embed_query(engine, chat, model, text)
    with engine.reading_up_to_date(chat_id) as chat:
        lore = facts.view(chat)
        found = best_facts(chat, lore, query_for(chat, query, lore.other_names))
        return with_knowers(chat, [placed.fact for placed, _ in islice(found, limit)])


def warm_up(engine: Engine, chat_id: str) -> None:
    """Fills the caches that a chat's first turn would wait for."""
    with engine.reading(chat_id) as chat:
        if not has_lore_in_memory(chat) and chat.memory_enabled:
            file_closed_scenes(chat)
            lorebooks.warm_up(chat)
        model, text = query_to_embed(chat, None)
    store_index(engine)
    embed_query(engine, chat, model, text)
    embed_soon(engine, chat_id, model)


def make_index(engine: Engine, chat_id: str) -> None:
    """So that no later process has to."""
    if engine.database.in_memory:
        return
    with engine.reading(chat_id) as chat:
        if is_searched(chat):
            from hitherto.engine.fact_search import fact_entries
            from hitherto.engine.indexing import current_index
            from hitherto.search.index import Corpus
            from hitherto.search.records import FACTS

            current_index(chat)
            fact_entries(chat, Corpus(FACTS))
    store_index(engine, least=1)


def store_index(engine: Engine, least: int = _WORTH_A_WRITE) -> None:
    """Stores the records that searches had to make. Call it with no transaction open.

    That changes no chat, and it may fail: what is not stored is made again. A library in memory saves the room.
    """
    database, unstored = engine.database, engine.caches.unstored.take(least)
    with suppress(StorageError):
        for kind, records in () if database.in_memory else unstored.items():
            for number, batch in enumerate(in_batches(list(records), _RECORDS_IN_A_WRITE)):
                if number:
                    database.let_others_write()
                with database.backend.writing(engine.owner) as connection:
                    put_records(connection, kind, {id_: records[id_] for id_ in batch})


def is_searched(chat: ChatTransaction) -> bool:
    return (
        chat.memory_enabled and not chat.settings.passages_position == chat.settings.lore_position == "none"
    )


def query_to_embed(chat: ChatTransaction, query: str | None) -> tuple[str, str]:
    """The model and the text for a turn's search, or nothing."""
    if not is_searched(chat):
        return "", ""
    from hitherto.engine.search import get_ready

    return model_in_use(chat), get_ready(chat, query)
