"""Reads what the extension sends: lines of a chat's file."""

from collections.abc import Sequence

from hitherto.errors import InvalidValueError
from hitherto.formats.chat_file import ChatFile
from hitherto.formats.records import read_records
from hitherto.formats.sillytavern import reader
from hitherto.text.clean import clean_text

_NO_HEADER = '{"chat_metadata":{}}'


def read_lines(lines: Sequence[str], title: str = "", header: str = _NO_HEADER) -> ChatFile:
    file = reader.read(read_records(clean_text("\n".join([header, *lines]))), clean_text(title))
    if len(file.messages) != len(lines):  # Or every index after it would be wrong.
        raise InvalidValueError("Each line must be one of SillyTavern's messages, as JSON.")
    return file
