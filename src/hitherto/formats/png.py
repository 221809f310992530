"""The JSON that cards and lorebooks carry in a PNG's text chunks."""

import base64
import struct
import zlib
from collections.abc import Iterator

SIGNATURE = b"\x89PNG\r\n\x1a\n"

_MAX_CHUNKS = 200_000
_MAX_UNPACKED = 32 << 20


def payloads(data: bytes, *keywords: bytes) -> Iterator[bytes]:
    """What the picture holds under each keyword, in their order. A damaged chunk gives empty bytes."""
    found = {keyword: (kind, body) for kind, keyword, body in _text_chunks(data) if keyword in keywords}
    for keyword in filter(found.__contains__, keywords):
        try:
            text = _unpacked(*found[keyword]).strip()
            yield text if text.startswith(b"{") else base64.b64decode(text + b"==")
        except (ValueError, zlib.error):
            yield b""


def _text_chunks(data: bytes) -> Iterator[tuple[bytes, bytes, bytes]]:
    at = len(SIGNATURE)
    for _ in range(_MAX_CHUNKS):
        if at + 8 > len(data):
            return
        size, kind = struct.unpack_from(">I4s", data, at)
        if kind in (b"tEXt", b"zTXt", b"iTXt"):
            keyword, _zero, body = data[at + 8 : at + 8 + size].partition(b"\0")
            yield kind, keyword.lower(), body
        at += size + 12


def _unpacked(kind: bytes, body: bytes) -> bytes:
    """Image editors write a text chunk again in either of its other two forms."""
    if kind == b"tEXt":
        return body
    packed = kind == b"zTXt" or body.startswith(b"\1")
    text = body[1:] if kind == b"zTXt" else body[2:].split(b"\0", 2)[-1]
    return zlib.decompressobj().decompress(text, _MAX_UNPACKED) if packed else text
