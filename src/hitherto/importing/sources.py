"""Paths, uploads and zips as one kind of tree. A name in a zip or an upload is a label, never a path."""

import io
import os
import stat
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from hitherto.errors import FileError, InvalidValueError
from hitherto.formats.decoding import check_size, explaining_read_errors, read_all
from hitherto.text.clean import clean_text, one_line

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
