"""Reads a chat or a lorebook, telling its format from what it holds."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hitherto.errors import FileError
from hitherto.formats import hitherto_json, lorebook, openai, transcript
from hitherto.formats.chat_file import ChatFile
from hitherto.formats.decoding import read_text
from hitherto.formats.records import Records, looks_like_json, read_records
from hitherto.formats.sillytavern import reader as sillytavern
from hitherto.text.clean import clean_text, one_line

# Files that people mistake for chats, by fields that they all have.
_LOOKALIKES = (
    ({"entries"}, "a lorebook in a format other than SillyTavern's"),
    ({"spec", "data"}, "a character card"),
    ({"first_mes"}, "a character card"),
    ({"char_persona"}, "a character card"),
    ({"members", "chats"}, "the description of a SillyTavern group (its chats are in 'group chats')"),
    ({"format", "settings"}, "a settings profile (`hitherto profile import` takes it)"),
    ({"mapping"}, "a ChatGPT export"),
    ({"chat_messages"}, "a Claude export"),
    ({"chat", "title"}, "an Open WebUI export"),
    ({"messages"}, "a data set of several conversations"),
)
_LOREBOOK_OPENING = re.compile(r'\s*\{\s*"entries"\s*:')


def read_file(path: Path) -> ChatFile | lorebook.LorebookFile:
    """Damaged lines of a chat are named in its warnings; a file with nothing to read raises FileError."""
    with _naming(path):
        text, title = read_text(path), clean_text(path.stem)
        if not text or text.isspace():
            raise FileError("is empty.")
        if not looks_like_json(text):
            return transcript.read(text, title)
        records = read_records(text)
        if len(records.values) == 1 and lorebook.is_lorebook(records.values[0]):
            return lorebook.read(records.values[0], title)
        if records.problems and _LOREBOOK_OPENING.match(text):
            raise FileError("is a lorebook whose JSON is damaged or cut off.")
        return _read_json(records, title)


def read_chat(path: Path) -> ChatFile:
    file = read_file(path)
    with _naming(path):
        if isinstance(file, lorebook.LorebookFile):
            raise FileError("is a lorebook, not a chat. `hitherto import` takes it.")
        return file


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except FileError as error:
        raise FileError(one_line(clean_text(f"{path} {error}"))) from None


def _read_json(records: Records, title: str) -> ChatFile:
    if records.envelope.get("format") == hitherto_json.FORMAT:
        chat = hitherto_json.read(records, title)
    elif any(map(sillytavern.is_line, records.values)):
        chat = sillytavern.read(records, title)
    elif any(map(openai.is_message, records.values)):
        chat = openai.read(records, title)
    elif records.values or not records.problems:
        raise FileError(_what_it_is(records.values[0] if records.values else records.envelope))
    else:
        raise FileError(f"has no message that can be read. {records.warnings()[0]}")
    if chat.warnings and not chat.messages:
        raise FileError(f"has no message that can be read. {chat.warnings[0]}")
    return chat


def _what_it_is(value: Any) -> str:
    for fields, kind in _LOOKALIKES:
        if isinstance(value, dict) and fields <= value.keys():
            return f"looks like {kind}, not a chat file that Hitherto reads."
    return "is JSON, but holds no chat: no messages with 'mes', or with 'role' and 'content'."
