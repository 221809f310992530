"""Opens the library, in the data folder or at HITHERTO_DATABASE, and finds the chat that an argument names."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import hitherto
from hitherto.cli.output import say
from hitherto.errors import InvalidValueError, NotFoundError, StorageError
from hitherto.settings.data_folder import data_folder


def library_file() -> Path:
    return data_folder() / "library.db"


def database_url() -> str:
    """Empty where the library is the data folder's file."""
    return os.environ.get("HITHERTO_DATABASE", "")


def has_library() -> bool:
    return bool(database_url()) or library_file().is_file()


def library_location() -> Path | str:
    if url := database_url():
        if "://" not in url:
            raise InvalidValueError(
                "--database takes a postgresql:// URL. For SQLite, --home names the folder."
            )
        return url
    file = library_file()
    if obstacle := next(filter(os.path.isfile, file.parents), None):
        raise StorageError(f"{obstacle} is a file. --home and HITHERTO_HOME name a folder.")
    return file


def open_library() -> "hitherto.Library":
    with loading():
        open_ = hitherto.open
    return open_(library_location())


@contextmanager
def loading() -> Iterator[None]:
    """For imports. All that they make stays, so the collector is kept from looking through it."""
    modules = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules:
            gc.freeze()
        gc.enable()


@contextmanager
def open_chat(name: str) -> Iterator["hitherto.Chat"]:
    with open_library() as library:
        yield find_chat(library, name)


def find_chat(library: "hitherto.Library", name: str) -> "hitherto.Chat":
    chats = library.chats()
    found = (
        [chat for chat in chats if chat.id == name]
        or [chat for chat in chats if chat.title.casefold() == name.casefold()]
        or [chat for chat in chats if len(name) >= 3 and chat.id.startswith(name)]
    )
    if not found:
        similar = next(
            (chat.title for chat in chats if name and name.casefold() in chat.title.casefold()), None
        )
        hint = f" Did you mean {similar!r:.80}?" if similar else ""
        raise NotFoundError(f"There is no chat {name!r:.80}.{hint} `hitherto chats` lists them.")
    if len(found) > 1:
        ids = ", ".join(chat.id for chat in found[:5])
        raise InvalidValueError(f"{name!r:.80} names {len(found)} chats. Give an id: {ids}.")
    if notice := found[0].profile_notice():
        say(notice)
    return found[0]
