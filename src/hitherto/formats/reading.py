"""Reads a chat file, telling its format from what it holds."""

from pathlib import Path
from typing import Any

from hitherto.errors import FileError
from hitherto.formats import hitherto_json, openai, transcript
from hitherto.formats.chat_file import ChatFile
from hitherto.formats.decoding import read_text
from hitherto.formats.records import looks_like_json, read_records
from hitherto.formats.sillytavern import reader as sillytavern
from hitherto.text.clean import clean_text, one_line

# Files that people mistake for chats, by fields that they all have.
_LOOKALIKES = (
    ({"entries"}, "a lorebook"),
    ({"spec", "data"}, "a character card"),
    ({"first_mes"}, "a character card"),
    ({"char_persona"}, "a character card"),
    ({"members", "chats"}, "the description of a SillyTavern group (its chats are in 'group chats')"),
    ({"mapping"}, "a ChatGPT export"),
    ({"chat_messages"}, "a Claude export"),
    ({"chat", "title"}, "an Open WebUI export"),
    ({"messages"}, "a data set of several conversations"),
)


def read_chat(path: Path) -> ChatFile:
    """The chat in a file. Damaged lines are named in its warnings; a file with no chat raises FileError."""
    try:
        text = read_text(path)
        if not text or text.isspace():
            raise FileError("is empty.")
        title = clean_text(path.stem)
        return _read_json(text, title) if looks_like_json(text) else transcript.read(text, title)
    except FileError as error:
        raise FileError(one_line(clean_text(f"{path} {error}"))) from None


def _read_json(text: str, title: str) -> ChatFile:
    records = read_records(text)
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
