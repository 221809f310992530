"""What a file holds, told from its content."""

import re
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile, is_zipfile

from hitherto.errors import FileError
from hitherto.formats import cards, conversations, reading
from hitherto.formats.archive import read_parts
from hitherto.formats.cards_containers import MAX_CARD_BYTES, is_charx, is_picture
from hitherto.formats.chat_file import ChatFile
from hitherto.importing.report import Skipped
from hitherto.importing.sources import File
from hitherto.text.counting import counted

Content = reading.Content | list[ChatFile] | Skipped
"""A list is a conversation with its branches."""

_GLANCE_BYTES = 1 << 16
_BOOK, _CARD, _SETTINGS, _GROUP, _CHAT, _BRANCH = range(6)
_RANKS = {
    b"entries": _BOOK,
    **dict.fromkeys((b"spec", b"first_mes", b"char_persona"), _CARD),
    **dict.fromkeys((b"firstRun", b"world_info_settings", b"power_user", b"extension_settings"), _SETTINGS),
    b"members": _GROUP,
    **dict.fromkeys((b"mes", b"chat_metadata", b"role", b"messages", b"mapping"), _CHAT),
}
_TELLING_KEY = re.compile(rb'"(%s)"\s*:' % b"|".join(_RANKS))


def rank_of(file: File) -> int:
    """Sorts what others refer to before them. It is a guess from a glance, and decides nothing else."""
    try:
        head = file.head(_GLANCE_BYTES)
    except FileError:
        return _CHAT
    if is_picture(head) or file.path.suffix == ".charx":
        return _CARD
    head = head.replace(b"\0", b"")  # UTF-16
    rank = _RANKS[key[1]] if (key := _TELLING_KEY.search(head)) else _CHAT
    return _BRANCH if rank == _CHAT and not file.named and b'"main_chat"' in head else rank


def is_folder_in_a_zip(file: File) -> bool:
    return file.head(4) in (b"PK\x03\x04", b"PK\x05\x06") and not _is_charx(file)


def contents(file: File, metadata: dict[str, Any]) -> Iterator[Content]:
    """An export is read one conversation at a time. `metadata` is for a chat that has no header."""
    head = file.head(conversations.HEAD_BYTES)
    if head.startswith((b"PK\x03\x04", b"\xff\xd8")) and _is_charx(file):
        yield cards.read(file.read(), file.path.stem)
    elif not is_picture(head) and conversations.export_format(head):
        yield from _conversations(file)
    else:
        yield reading.read(file.read(), file.path.stem, metadata)


def _is_charx(file: File) -> bool:
    if file.size > MAX_CARD_BYTES:
        return False
    with file.open() as stream:
        if not is_zipfile(stream):
            return False
        with ZipFile(stream) as archive:
            return is_charx(archive.namelist())


def _conversations(file: File) -> Iterator[Content]:
    empty = 0
    with file.open() as stream:
        for found in conversations.families(stream):
            if not isinstance(found, conversations.Skipped):
                yield _archive_or_chats(found, file)
            elif found.empty:
                empty += 1
            else:
                yield Skipped(f"{file.label}: {found.name}", f"was not read. {found.reason}")
    if empty:
        what = counted(empty, "conversation that is", "conversations that are")
        yield Skipped(file.label, f"has {what} empty.", failed=False)


def _archive_or_chats(family: list[ChatFile], file: File) -> Content:
    if (parts := family[0].foreign.get(conversations.ARCHIVE)) is None:
        return family
    try:
        return read_parts(parts)
    except FileError as error:
        return Skipped(f"{file.label}: {family[0].title}", str(error))
