"""What is to be imported: paths, uploads and zips as one tree, which files are read, and what each holds."""

import io
import os
import re
import stat
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo, is_zipfile

from hitherto.errors import FileError, InvalidValueError
from hitherto.formats import cards, conversations, reading
from hitherto.formats.archive import Archive, read_parts
from hitherto.formats.chat_file import ChatFile
from hitherto.formats.containers import MAX_CARD_BYTES, is_charx, is_picture
from hitherto.settings.unopened import CLUTTER, KEY_FILES
from hitherto.text.clean import clean_text, one_line
from hitherto.text.counting import counted
from hitherto.text.decoding import check_size, explaining_read_errors, read_all
from hitherto.transfer.backup import SQLITE_MAGIC

# Paths, uploads and zips as one kind of tree. A name in a zip or an upload is a label, never a path.


Source = str | os.PathLike[str] | tuple[str, bytes | IO[bytes]]

MAX_FILES = 500_000
MAX_FOLDER_DEPTH = 40
MAX_UNPACKED_BYTES = 32 << 30
MAX_PACKING = 500
"""Chats pack to a tenth or so. Only endless repetition comes near deflate's best, 1,030 to 1."""
_ALWAYS_HARMLESS_BYTES = 64 << 20
_UTF8_NAME = 0x800


@dataclass(frozen=True, slots=True)
class File:
    label: str
    """What the user knows it by."""
    path: PurePosixPath
    """For its name and those of its folders."""
    size: int
    opener: Callable[[], AbstractContextManager[IO[bytes]]]
    named: bool = False
    """The user pointed to it, and not to a folder that holds it."""
    links_to: str = ""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _as_file_error(), self.opener() as stream:
            yield stream

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def read(self) -> bytes:
        check_size(self.size)
        with self.open() as stream:
            return read_all(stream)


@dataclass(frozen=True, slots=True)
class Folder:
    label: str
    path: PurePosixPath
    children: Callable[[], list["File | Folder"]]


def label_of(source: Source) -> str:
    return one_line(clean_text(source[0] if isinstance(source, tuple) else str(Path(source))))


def on_disk(path: Path) -> File | Folder:
    """An error's message follows the name."""
    with _as_file_error():
        mode = path.stat().st_mode
        if stat.S_ISREG(mode) or stat.S_ISDIR(mode):
            found = _on_disk(path, set())
            return replace(found, named=True) if isinstance(found, File) else found
        with path.open("rb") as pipe:  # It can be read only once.
            return uploaded(str(path), pipe)


def uploaded(name: str, content: bytes | IO[bytes]) -> File:
    if isinstance(content, str | io.TextIOBase):
        raise InvalidValueError("An upload is bytes, or a stream that was opened in binary mode.")
    with _as_file_error():
        stream = io.BytesIO(content) if isinstance(content, bytes | bytearray) else content
        if not stream.seekable():
            stream = io.BytesIO(read_all(stream))
        size = stream.seek(0, os.SEEK_END)
    return File(label_of((name, b"")), _label_path(name), size, partial(_rewound, stream), named=True)


def in_folders(files: Iterable[File], label: str = "", depth: int = 0) -> list[File | Folder]:
    """Arranged by the folders in their names."""
    folders: dict[str, list[File]] = {}
    found: list[File | Folder] = []
    for file in files:
        if len(file.path.parts) > depth + 1:
            folders.setdefault(file.path.parts[depth], []).append(replace(file, named=False))
        else:
            found.append(file)
    for name, inside in folders.items():
        inner = one_line(f"{label}/{name}" if label else name)
        path = PurePosixPath(*inside[0].path.parts[: depth + 1])
        found.append(Folder(inner, path, partial(in_folders, inside, inner, depth + 1)))
    return found


@contextmanager
def unzipped(file: File, *, inner: bool) -> Iterator[Folder]:
    """An `inner` zip is held in memory, since going back in a packed stream unpacks it anew."""
    with _as_file_error():
        opened = nullcontext(io.BytesIO(file.read())) if inner else file.opener()
    with opened as stream:
        with _as_file_error():
            archive = ZipFile(stream)
        with archive:
            members = [info for info in archive.infolist() if not info.filename.endswith(("/", "\\"))]
            if len(members) > MAX_FILES:
                raise FileError(f"holds more than the limit of {MAX_FILES:,} files.")
            _check_packing(sum(info.file_size for info in members), file.size)
            files = sorted((_member(archive, info, file.label) for info in members), key=lambda f: f.path)
            yield Folder(file.label, PurePosixPath(file.path.stem), partial(in_folders, files, file.label))


def _on_disk(path: Path, visited: set[Path]) -> File | Folder:
    label, pure = label_of(path), PurePosixPath(*map(clean_text, path.absolute().parts[-3:]))
    if os.path.isdir(path):  # noqa: PTH112 - it never raises
        return Folder(label, pure, partial(_listed, path, visited))
    size = path.stat().st_size if os.path.isfile(path) else 0  # noqa: PTH113
    return File(label, pure, size, partial(_regular, path), links_to=Path(os.path.realpath(path)).name)


def _listed(folder: Path, visited: set[Path]) -> list[File | Folder]:
    """Links are followed, to each folder once."""
    with _as_file_error():
        if (real := folder.resolve()) in visited:
            return []
        visited.add(real)
        return [_on_disk(path, visited) for path in sorted(folder.iterdir())]


def _regular(path: Path) -> IO[bytes]:
    if not stat.S_ISREG(path.stat().st_mode):  # Opening a pipe would wait for ever.
        raise FileError("is not a regular file.")
    return path.open("rb")


def _rewound(stream: IO[bytes]) -> AbstractContextManager[IO[bytes]]:
    stream.seek(0)
    return nullcontext(stream)


def _label_path(name: str) -> PurePosixPath:
    parts = [part for part in clean_text(name).replace("\\", "/").split("/") if part not in ("", ".", "..")]
    return PurePosixPath(*parts or ["Unnamed"])


def _member(archive: ZipFile, info: ZipInfo, label: str) -> File:
    name = info.filename
    if not info.flag_bits & _UTF8_NAME:  # macOS writes UTF-8 without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    path = _label_path(name)
    return File(one_line(f"{label}/{path}"), path, info.file_size, partial(_unpacked, archive, info))


def _unpacked(archive: ZipFile, info: ZipInfo) -> IO[bytes]:
    if info.flag_bits & 1:
        raise FileError("is locked with a password. Unpack the zip first.")
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # The others unpack without a bound.
        raise FileError("is packed by a method other than deflate. Unpack the zip first.")
    _check_packing(info.file_size, info.compress_size)
    return archive.open(info)


def _check_packing(unpacked: int, packed: int) -> None:
    if unpacked > MAX_UNPACKED_BYTES:
        raise FileError(f"unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB.")
    if unpacked > max(_ALWAYS_HARMLESS_BYTES, packed * MAX_PACKING):
        raise FileError(f"unpacks to more than the limit of {MAX_PACKING} times its size.")


@contextmanager
def _as_file_error() -> Iterator[None]:
    try:
        with explaining_read_errors():
            yield
    except (BadZipFile, zlib.error, EOFError, NotImplementedError):
        raise FileError("is damaged or cut off, and cannot be unpacked.") from None


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file, folder or conversation that did not come in."""

    name: str
    reason: str
    """Goes on from the name: "is empty." """
    failed: bool = True
    """False for what is left out on purpose, such as backups and pictures."""

    def __str__(self) -> str:
        return f"{self.name} {self.reason}"


# Which files of a folder are read, by their names alone, and which of them belong together.


_SECRETS = re.compile(KEY_FILES, re.IGNORECASE)
_CLUTTER = re.compile(CLUTTER)
_NO_CHAT = re.compile(
    r"(readme|licen[cs]e|changelog)(\.\w+)?"
    r"|.*\.(jpe?g|gif|webp|svg|heic|mp[34]|m4a|wav|ogg|webm|mov|html?|css|js|py|pdf|docx|xlsx|db|db-wal|db-shm)",
    re.IGNORECASE,
)
_CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json")
_BESIDE_CONVERSATIONS = {"chat.html", "user.json", "users.json", "message_feedback.json"}

_OF_A_USER = {"chats", "group chats", "groups", "characters", "worlds"}
_NOT_STORY = {
    *("assets", "backgrounds", "context", "extensions", "instruct", "movingUI", "QuickReplies", "reasoning"),
    *("sysprompt", "themes", "thumbnails", "user", "User Avatars", "vectors", "stats.json", "content.log"),
    *(f"{api} Settings" for api in ("KoboldAI", "NovelAI", "OpenAI", "TextGen")),
    "image-metadata.json",
}


def batches(found: Iterable[File | Folder], skip: Callable[[Skipped], None]) -> list[list[File]]:
    """One list for each SillyTavern user, since a name means something only there, and one for the rest."""
    walk = _Walk(skip)
    for node in found:
        walk.start(node)
    return [batch for batch in walk.batches if batch]


class _Walk:
    def __init__(self, skip: Callable[[Skipped], None]) -> None:
        self._skip = skip
        self._files = 0
        self.batches: list[list[File]] = [[]]

    def start(self, node: File | Folder) -> None:
        before = self._files
        try:
            self._visit(node, self.batches[0], 0)
            if isinstance(node, Folder) and self._files == before:
                raise FileError("is a folder or zip with no chat, card or lorebook in it.")
        except FileError as error:
            self._skip(Skipped(node.label, str(error)))

    def _visit(self, node: File | Folder, batch: list[File], depth: int) -> None:
        if isinstance(node, File):
            if _SECRETS.fullmatch(node.path.name) or _SECRETS.fullmatch(node.links_to):
                self._skip(Skipped(node.label, "holds keys, and is never opened.", failed=node.named))
            else:
                self._files += 1
                batch.append(node)
            return
        if depth > MAX_FOLDER_DEPTH:
            raise FileError(f"lies deeper than the limit of {MAX_FOLDER_DEPTH} folders.")
        children = [child for child in node.children() if not _CLUTTER.fullmatch(child.path.name)]
        if _is_of_a_user(children):
            self.batches.append(batch := [])
        reason_to_leave = _rule(node, children)
        for child in children:
            if self._files >= MAX_FILES:
                raise FileError(f"was not read to its end: the limit is {MAX_FILES:,} files.")
            if reason := reason_to_leave(child):
                self._skip(Skipped(child.label, reason, failed=False))
                continue
            try:
                self._visit(child, batch, depth + 1)
            except FileError as error:
                self._skip(Skipped(child.label, str(error)))


def _is_of_a_user(children: list[File | Folder]) -> bool:
    folders = {child.path.name for child in children if isinstance(child, Folder)}
    signs = (folders & _OF_A_USER) | ({child.path.name for child in children} & {"settings.json", "backups"})
    return bool(folders & _OF_A_USER) and len(signs) > 1


def _rule(folder: Folder, children: list[File | Folder]) -> Callable[[File | Folder], str]:
    """Gives the reason to leave out one of the folder's children, if there is one."""
    names = {child.path.name for child in children}
    is_program = {"server.js", "package.json"} <= names and not names.isdisjoint({"data", "public"})
    is_export = any(map(_CONVERSATIONS.fullmatch, names)) and not names.isdisjoint(_BESIDE_CONVERSATIONS)
    is_of_a_user, is_data_root = _is_of_a_user(children), not names.isdisjoint({"_storage", "default-user"})

    def reason(child: File | Folder) -> str:
        name = child.path.name
        if is_program and name != ("data" if "data" in names else "public"):
            return "is part of the program."
        if is_export and not _CONVERSATIONS.fullmatch(name):
            return "is part of the export, but holds no conversation."
        if is_of_a_user and name == "backups":
            return "holds copies of chats. To bring one back, import it by its name."
        if (is_of_a_user and name in _NOT_STORY) or (is_data_root and name.startswith("_")):
            return "is of use only to SillyTavern."
        if isinstance(child, File) and _NO_CHAT.fullmatch(name):
            return "is no chat, card or lorebook, by its name."
        if isinstance(child, Folder) and folder.path.name == "characters" and f"{name}.png" in names:
            return "holds a character's pictures."
        return ""

    return reason


# What a file holds, told from its content.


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
    if head.startswith(SQLITE_MAGIC):
        raise FileError("is a database. If it is a backup of Hitherto's, `hitherto restore` brings it back.")
    if head.startswith((b"PK\x03\x04", b"\xff\xd8")) and _is_charx(file):
        yield cards.read(file.read(), file.path.stem)
    elif not is_picture(head) and conversations.export_format(head):
        yield from _conversations(file)
    else:
        found = reading.read(file.read(), file.path.stem, metadata)
        yield from found if isinstance(found, list) else [found]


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
            if isinstance(found, Archive):
                yield found
            elif not isinstance(found, conversations.Skipped):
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
