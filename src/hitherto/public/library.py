"""The Library: one user's chats, lorebooks and settings, with its imports and backups."""

import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from sqlalchemy import Connection as Transaction

from hitherto.engine import cast
from hitherto.engine.branches import delete_chat
from hitherto.engine.embedding import check_model, finish_embedding
from hitherto.engine.engine import Engine
from hitherto.engine.listings import ListedChat, list_chats
from hitherto.engine.models import ModelFunction, Models
from hitherto.engine.people import Forgotten, forget_person
from hitherto.engine.pools import Pool, all_pools, checked_pool
from hitherto.engine.recall import recall_across
from hitherto.engine.search_notice import notice_across
from hitherto.errors import FileError, InvalidValueError
from hitherto.jobs.background import Background, start_background
from hitherto.public.chat import Chat
from hitherto.public.connections import Connections
from hitherto.public.importing import ImportProgress, ImportReport, Run
from hitherto.public.lorebooks import Lorebook, checked_lorebook, stored_lorebooks
from hitherto.public.moves import Moves
from hitherto.public.profiles import Profiles
from hitherto.public.rosters import Characters, Personas, Roster
from hitherto.search.passages import Hit
from hitherto.settings.connection import Connection, connection_from
from hitherto.settings.profile import Settings
from hitherto.settings.switch import MemorySwitch
from hitherto.store.cast import default_persona
from hitherto.store.chats import ChatList
from hitherto.store.database import Database, location_of
from hitherto.store.lorebooks import Lorebooks, store_lorebook
from hitherto.store.maintenance import is_empty, replace_rows
from hitherto.store.pools import PoolList
from hitherto.store.profiles import Preferences
from hitherto.text.arguments import UNTITLED, checked_count, checked_key, checked_title
from hitherto.text.clean import clean_text, spelled
from hitherto.text.tokens import TokenCounter, estimate_tokens
from hitherto.timeline.cast import Character, Group, Persona
from hitherto.transfer.backup import file_of, name_for_the_replaced, read_backup, write_backup
from hitherto.transfer.importing.sources import Source

_BACKGROUND_THREADS = 4
_SECONDS_TO_STOP = 1.0


class Library:
    """Get one from `hitherto.open`. Any thread may use it, and several processes may open one database."""

    def __init__(self, engine: Engine, *, borrowed: bool = False) -> None:
        self._engine = engine
        self._database = engine.database
        self._owner = engine.owner
        self._borrowed = borrowed
        self._background: Background | None = None

    def import_file(self, path: str | os.PathLike[str], *, pool: str | None = None) -> ImportReport:
        """Read a file, folder or zip, in any known format. If nothing in it can be read, that is a FileError."""
        report = self.import_files([path], pool=pool)
        report.check_not_empty()
        return report

    def import_files(
        self,
        sources: Iterable[Source],
        *,
        dry_run: bool = False,
        paused: bool = False,
        pool: str | None = None,
        progress: Callable[[ImportProgress], None] | None = None,
    ) -> ImportReport:
        """Read paths, and uploads given as `(name, bytes or binary stream)`. Bad ones are reported, not raised.

        What was imported before is updated, never doubled. No file is written, not even a temporary one.
        With `paused` the chats arrive with their queues paused, so that nothing is spent on them.
        With a `pool` they all share into it and draw on it.
        """
        if isinstance(sources, str | bytes | os.PathLike):
            raise InvalidValueError("import_files takes a list. For one path there is import_file.")
        pool = None if pool is None else checked_pool(pool)
        return Run(self._engine, dry=dry_run, progress=progress, paused=paused, pool=pool).take(sources)

    def backup(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write everything but the API keys to one SQLite file. Others may go on writing meanwhile."""
        self._require_whole_database()
        with self._engine.database.reading() as transaction:
            write_backup(transaction, Path(path), overwrite=overwrite)

    def restore(self, path: str | os.PathLike[str], *, replace: bool = False) -> Path | None:
        """Make the library what it was in a backup, all or nothing.

        A library that holds anything needs `replace`. It is first backed up itself, to the file that is returned.
        """
        self._require_whole_database()
        database, kept = self._engine.database, None
        with read_backup(Path(path)) as source, database.backend.writing(None) as target:
            if not is_empty(target):
                if not replace:
                    raise InvalidValueError("The library is not empty. Give replace=True to restore over it.")
                kept = name_for_the_replaced(file_of(database) or Path(path).absolute())
                try:
                    write_backup(target, kept, overwrite=False)
                except FileError as error:
                    raise FileError(
                        f"Nothing was restored, since the library cannot be kept. {error}"
                    ) from None
            replace_rows(source, target)
        for listener in tuple(database.listeners):
            listener()
        database.scrub()
        return kept

    def lorebooks(self) -> list[Lorebook]:
        """The books that people wrote, in alphabetical order."""
        with stored_lorebooks(self._engine) as store:
            return [Lorebook(self._engine, name) for name in store.names()]

    def lorebook(self, name: str) -> Lorebook:
        """The book with this name."""
        with stored_lorebooks(self._engine) as store:
            store.require(name := spelled(name))
        return Lorebook(self._engine, name)

    def save_lorebook(self, name: str, data: dict[str, Any]) -> Lorebook:
        """Add a book in SillyTavern's JSON shape. One of the same name is replaced, and stays attached."""
        data = checked_lorebook(data)
        with self._engine.database.writing() as transaction:
            return Lorebook(self._engine, store_lorebook(transaction, self._engine.owner, name, data))

    def delete_lorebook(self, name: str) -> None:
        """Detach a book everywhere, and erase its text from the file."""
        with self._engine.database.writing() as transaction:
            Lorebooks(transaction, self._engine.owner).delete(spelled(name))
        self._engine.database.scrub()

    def create_chat(
        self,
        title: str = UNTITLED,
        *,
        character: str | None = None,
        user: str | None = None,
        greet: bool = True,
    ) -> Chat:
        """Start a chat. A stored character or group opens it with greetings. `user` defaults to the default persona."""
        with self._database.writing() as transaction:
            return self._create(transaction, title, character, user, None, greet)

    def get_or_create_chat(
        self,
        key: str | int,
        title: str | None = None,
        *,
        character: str | None = None,
        user: str | None = None,
        greet: bool = True,
    ) -> Chat:
        """The chat under your own key, such as a channel's id. The other arguments apply if it is new."""
        key = checked_key("A chat's key", key)
        with self._database.writing() as transaction:
            if row := ChatList(transaction, self._owner).with_key(key):
                return Chat(self._engine, row.public_id)
            return self._create(transaction, title or key, character, user, key, greet)

    def chat(self, chat_id: str) -> Chat:
        """The chat with this id."""
        with self._engine.reading(clean_text(str(chat_id))) as chat:
            return Chat(self._engine, chat.row.public_id)

    def chats(self) -> list[Chat]:
        """Every chat, oldest first."""
        with self._database.reading() as transaction:
            return [Chat(self._engine, row.public_id) for row in ChatList(transaction, self._owner).all()]

    def find_chats(self, search: str = "", *, offset: int = 0, limit: int = 50) -> list[ListedChat]:
        """Newest first. `search` is looked for as it is, in any case, in titles, characters' names and messages."""
        page = checked_count("offset", offset), checked_count("limit", limit)
        return list_chats(self._engine, clean_text(search).strip(), *page)

    def delete_chat(self, chat_id: str) -> None:
        """Delete a chat. Its branches stay whole. Text that no other chat uses is erased from the file."""
        with self._engine.writing(self.chat(chat_id).id) as chat:
            delete_chat(chat)
        self._database.scrub()

    def pools(self) -> list[Pool]:
        """The pools that its chats share into or draw on, by name."""
        with self._database.reading() as transaction:
            return all_pools(transaction, self._owner)

    def recall(self, query: str, pool: str | None = None, limit: int = 20) -> list[Hit]:
        """As `Chat.recall`, over the chats that share into a pool, or over all. Those with memory off are left out."""
        query, limit = clean_text(query).strip(), checked_count("limit", limit)
        pool = None if pool is None else checked_pool(pool)
        return recall_across(self._engine, query, pool, limit) if query and limit else []

    def search_notice(self, pool: str | None = None) -> str | None:
        """As `Chat.search_notice`, for the chats that `recall` searches."""
        return notice_across(self._engine, None if pool is None else checked_pool(pool))

    def forget_person(self, user_id: str | int) -> Forgotten:
        """Delete from every chat the messages with this `user_id`, the replies to them, and the facts about them."""
        return forget_person(self._engine, checked_key("A user_id", user_id))

    @property
    def moves(self) -> Moves:
        """Takes chats to and from another library."""
        return Moves(self._engine)

    @property
    def characters(self) -> Characters:
        """The character cards."""
        return Characters(self._engine, Character)

    @property
    def personas(self) -> Personas:
        """Who the user may be in a story."""
        return Personas(self._engine, Persona)

    @property
    def groups(self) -> Roster[Group]:
        """The groups of characters."""
        return Roster(self._engine, Group)

    @property
    def profiles(self) -> Profiles:
        """The named sets of settings."""
        return Profiles(self._engine)

    @property
    def settings(self) -> Settings:
        """Those of the active profile."""
        with self._database.reading() as transaction:
            return Preferences(transaction, self._owner).settings()

    def configure(self, /, **changes: Any) -> Settings:
        """Change the active profile's settings, all or none. Recaps that are already written stay."""
        with self._database.writing() as transaction:
            ChatList(transaction, self._owner).update_all()
            return Preferences(transaction, self._owner).configure(changes)

    @property
    def connections(self) -> Connections:
        """The stored connections to model servers."""
        return Connections(self._engine)

    @property
    def memory_switch(self) -> MemorySwitch:
        """Whether memory is on by default, and whether one state holds for all chats."""
        with self._database.reading() as transaction:
            return Preferences(transaction, self._owner).switch()

    def set_memory_switch(
        self,
        *,
        default_enabled: bool | None = None,
        global_mode: bool | None = None,
        global_enabled: bool | None = None,
    ) -> MemorySwitch:
        """Change what is given, and return the switch as it now is."""
        given = {
            "default_enabled": default_enabled,
            "global_mode": global_mode,
            "global_enabled": global_enabled,
        }
        changes = {name: value for name, value in given.items() if value is not None}
        if not all(isinstance(value, bool) for value in changes.values()):
            raise InvalidValueError("The memory switch takes True or False.")
        with self._database.writing() as transaction:
            preferences = Preferences(transaction, self._owner)
            preferences.set_switch(switch := replace(preferences.switch(), **changes))
            ChatList(transaction, self._owner).update_all()
            return switch

    def count_tokens(self, text: str) -> int:
        """The tokens in a text, as budgets count them."""
        return self._engine.count_tokens(clean_text(text))

    def check_search(self) -> tuple[bool, str]:
        """Fetch and try the embedding model, if it is local. Gives whether all is well, and what search uses."""
        return check_model(self.settings)

    def hard_reset(self) -> None:
        """Put the settings back to their defaults, except for whatever stops sending or spending.

        Chats and their memory stay. So do the profiles other than Default, but no chat loads their other settings.
        """
        with self._database.writing() as transaction:
            Preferences(transaction, self._owner).reset()
            PoolList(transaction, self._owner).reset()
            ChatList(transaction, self._owner).update_all()

    def close(self) -> None:
        """Stop its background work and close the database. The end of a `with` block does the same."""
        if self._borrowed:
            return
        background, self._background = self._background, None
        if background is not None:
            background.stop(_SECONDS_TO_STOP)
        finish_embedding(self._engine)
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    def _require_whole_database(self) -> None:
        if self._borrowed:
            raise InvalidValueError("A backup holds every user's library, so it is the operator's to make.")

    def _start_background(self, threads: int = _BACKGROUND_THREADS) -> None:
        """Work on every owner's chats, on as many at once as there are threads."""
        self._background = self._background or start_background(self._engine, threads)

    def _create(
        self,
        transaction: Transaction,
        title: str,
        character: str | None,
        user: str | None,
        key: str | None,
        greet: bool,
    ) -> Chat:
        user = default_persona(transaction, self._owner) if user is None else user
        row = ChatList(transaction, self._owner).create(
            checked_title(title),
            character=cast.stored_name(
                transaction, self._owner, clean_text(character or ""), Character, Group
            ),
            user_name=cast.stored_name(transaction, self._owner, clean_text(user or ""), Persona),
            key=key,
        )
        if greet:
            cast.greet(self._engine.open(transaction, row))
        return Chat(self._engine, row.public_id)


def open(
    path: str | os.PathLike[str] | None = None,
    *,
    model: Connection | ModelFunction | None = None,
    count_tokens: TokenCounter | None = None,
    background: bool = False,
) -> Library:
    """Open the library in a SQLite file, made if it is missing; at a postgresql:// URL; or with None in memory only.

    `model` writes the recaps: a Connection, or a function from OpenAI-style messages to the reply's text.
    Without it the HITHERTO_BASE_URL variables are used, then the stored connections, then the built-in writer.
    With `background`, threads do the model's work as it comes up; otherwise call `Chat.build`.
    """
    if count_tokens is not None and not (callable(count_tokens) and isinstance(count_tokens("a"), int)):
        raise InvalidValueError(
            "count_tokens is a function from text to a whole number, such as lambda text: len(encode(text))."
        )
    model = model or connection_from(os.environ)
    with ExitStack() as on_failure:
        database = on_failure.enter_context(closing(Database(location_of(path))))
        library = Library(Engine(database, count_tokens or estimate_tokens, Models(model, database)))
        if background:
            library._start_background()
        on_failure.pop_all()
    return library
