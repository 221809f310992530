"""A file as text, whatever it was saved with."""

from io import BytesIO
from pathlib import Path
from typing import IO

from hitherto.errors import FileError
from hitherto.text.clean import clean_text

MAX_BYTES = 1 << 30
# Only the widely used ones: a short Western text with one "ë" passes for several rare code pages.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 936, 949, 950, 1250, 1251, 1252, 1253, 1254, 1255, 1256)),
)


def read_text(path: Path) -> str:
    """An error's message follows the file's name, here and below."""
    try:
        check_size(path.stat().st_size)
        with path.open("rb") as file:
            return decode(read_all(file))
    except FileNotFoundError:
        raise FileError("does not exist.") from None
    except (OSError, ValueError) as error:
        raise FileError(f"cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise FileError(f"is larger than the limit of {MAX_BYTES >> 30} GiB.")


def read_all(stream: IO[bytes]) -> bytes:
    """In pieces, since a pipe has no size and need not end."""
    data = BytesIO()
    while piece := stream.read(1 << 20):
        data.write(piece)
        check_size(data.tell())
    return data.getvalue()


def decode(data: bytes) -> str:
    """The text, with plain line ends."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = _decode_other(data)
    else:
        if "\0" in text[:1000]:  # UTF-16 without a byte-order mark is also valid UTF-8
            text = _decode_other(data)
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff")


def _decode_other(data: bytes) -> str:
    import chardet  # Slow to import, and most files are UTF-8.

    found = chardet.detect(data, max_bytes=len(data), prefer_superset=True, include_encodings=ENCODINGS)
    encoding, kind = found["encoding"], found["mime_type"]
    if encoding is None:
        raise FileError(f"is a binary file ({kind}), not a chat.")
    if encoding.lower().startswith(("utf-16", "utf-32")):
        text = data.decode(encoding, "replace")
        if "\0" in text[:1000]:
            raise FileError("is a binary file, not a chat.")
        return text
    # Line by line, so that a few damaged bytes do not garble a whole UTF-8 file.
    return "".join(_decode_line(line, encoding) for line in data.splitlines(keepends=True))


def _decode_line(line: bytes, encoding: str) -> str:
    try:
        return clean_text(line.decode("utf-8", "surrogatepass"))
    except UnicodeDecodeError:
        return line.decode(encoding, "replace")
