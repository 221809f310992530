"""The chats that a client may use. Every tool goes through here, and it is worked out anew for each call."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from hitherto.engine.corrections import statement_with
from hitherto.engine.handles import engine_of
from hitherto.engine.lookup import Recalled, look_up
from hitherto.engine.pools import checked_pool
from hitherto.engine.recall import Scope, searched
from hitherto.errors import InvalidValueError, NotFoundError
from hitherto.memory.recaps import Line
from hitherto.public.chat import Chat
from hitherto.public.library import Library
from hitherto.store.chats import ChatList, ChatRow
from hitherto.text.clean import clean_text
from hitherto.text.hashing import digest

_MOST_PLACES = 50
"""That are looked at for a statement to forget."""


class Reach:
    """A pool's chats and those that are named, or with neither all. Chats with memory off are never among them."""

    def __init__(
        self,
        library: Library,
        pool: str | None = None,
        chats: Sequence[str] = (),
        check_room: Callable[[int], None] = lambda _: None,
    ) -> None:
        self._library, self._engine = library, engine_of(library)
        self._scope = Scope(None if pool is None else checked_pool(pool), tuple(chats))
        self.check_room = check_room
        """Raises unless so many more bytes may be stored."""

    def search(self, query: str, limit: int, chat_id: str = "", *, repeats: bool = False) -> list[Recalled]:
        scope = Scope(chats=(self.chat(chat_id).id,)) if chat_id else self._scope
        query = clean_text(query).strip()
        return look_up(self._engine, query, scope, limit, repeats=repeats) if query else []

    def chat(self, chat_id: str) -> Chat:
        """The error is the same whether it is out of reach or does not exist."""
        if all(row.public_id != chat_id for row in self._rows()):
            raise NotFoundError(f"These tools reach no chat {chat_id!r:.40}. list_chats gives the ids.")
        return self._library.chat(chat_id)

    def latest_first(self) -> list[tuple[ChatRow, datetime]]:
        """By the last message, since an import changes them all at once."""
        with searched(self._engine, self._scope) as (one, members):
            if one is None:
                return []
            chats = (one.open(one.chats.numbered(member.id)) for member in members)
            lasts = [(chat.row, chat.path.last()) for chat in chats]
        dated = [
            (row, (last and last.sent_at) or datetime.fromtimestamp(row.updated_at, UTC))
            for row, last in lasts
        ]
        return sorted(dated, key=lambda each: (each[1], each[0].id), reverse=True)

    def latest(self) -> Chat:
        """One with messages, if any has."""
        if not (rows := [row for row, _ in self.latest_first()]):
            raise NotFoundError(self.why_empty())
        return self._library.chat(max(rows, key=lambda row: row.message_count > 0).public_id)

    def keeper(self, chat_id: str) -> Chat:
        """Where a new fact goes. Those that belong to no chat get one of their own."""
        if chat_id:
            return self.chat(chat_id)
        pool, named = self._scope
        if named and pool is None:
            return self.latest()
        key = "mcp" if pool is None else f"mcp:{digest(pool)}"
        with self._engine.database.reading() as transaction:
            is_new = ChatList(transaction, self._engine.owner).with_key(key) is None
        chat = self._library.get_or_create_chat(key, "Remembered" + (f" for {pool}" if pool else ""))
        if is_new and pool is not None:
            chat.share(pool)
        if all(row.public_id != chat.id for row in self._rows()):
            raise InvalidValueError(
                f'Nothing was saved: the chat "{chat.title}" has its memory off, or has left the pool.'
            )
        return chat

    def holders(self, statement: str, chat_id: str) -> list[Chat]:
        """Those that may have it. A search finds only once what relatives share."""
        if chat_id:
            return [self.chat(chat_id)]
        rows, found = (
            self._rows(),
            {one.chat_id for one in self.search(statement, _MOST_PLACES, repeats=True)},
        )
        families = {row.family for row in rows if row.public_id in found}
        return [self._library.chat(row.public_id) for row in rows if row.family in families]

    def meant(self, words: str, chat: Chat) -> Line:
        return statement_with(self._engine, chat.id, words)

    def why_empty(self) -> str:
        """Nothing, unless it has no chat."""
        if self._rows():
            return ""
        pool, named = self._scope
        if pool is not None:
            return f"No chat with memory on shares into the pool {pool!r} yet."
        if named:
            return "The chats that these tools were given are gone, or have their memory off."
        return "This library has no chat with memory on yet."

    def _rows(self) -> list[ChatRow]:
        with searched(self._engine, self._scope) as (one, members):
            wanted = {member.id for member in members}
            return [row for row in one.chats.all() if row.id in wanted] if one else []
