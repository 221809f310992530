"""An archive's parts inside Hitherto's file, where they leave out the words that its `messages` have already."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from hitherto.formats.archive_parts import damaged
from hitherto.text.hashing import digest

_WORDS = ("text", "reasoning", "images")
_TIMES = ("sent_at", "created_at")


def render(parts: Mapping[str, str], listed: Sequence[dict[str, Any]]) -> str:
    """The file's last two fields."""
    words = {message["id"]: json.loads(json.dumps(_words(message))) for message in listed}
    lines = []
    for key, text in parts.items():
        if _is_stretch(key):
            stretch = json.loads(text)
            for message in stretch.get("messages", ()):
                if words.get(message["id"]) == _words(message):
                    message |= {"swipes": _without_words(message), "listed": True}
            text = json.dumps(stretch, ensure_ascii=False, separators=(",", ":"))
        lines.append(f"    {json.dumps(key, ensure_ascii=False)}: {text}")
    body = ",\n".join(lines)
    return f'  "outline": {_outline(listed)},\n  "parts": {{\n{body}\n  }}'


def fits(envelope: Mapping[str, Any], listed: Sequence[Any]) -> bool:
    """Whether the messages are still those that the parts were written with, but for their words."""
    try:
        return isinstance(envelope.get("parts"), dict) and envelope.get("outline") == _outline(listed)
    except (KeyError, TypeError, AttributeError):
        return False


def read(envelope: Mapping[str, Any], listed: Sequence[Any]) -> dict[str, str]:
    """Of a file that `fits`."""
    parts = {}
    words = {str(message.get("id")): _words(message) for message in listed}
    for key, value in envelope["parts"].items():
        try:
            if _is_stretch(key) and "messages" in value:
                value = value | {"messages": [_with_words(message, words) for message in value["messages"]]}
        except (KeyError, TypeError, AttributeError, ValueError):
            raise damaged(key, "its messages do not match the file's list of messages") from None
        parts[key] = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return parts


def _is_stretch(key: str) -> bool:
    return key.startswith("chat/") and key.split("/")[2:3] == ["stretch"]


def _words(message: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [{name: swipe[name] for name in _WORDS if name in swipe} for swipe in message["swipes"]]


def _without_words(message: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [
        {name: value for name, value in swipe.items() if name not in _WORDS} for swipe in message["swipes"]
    ]


def _with_words(message: dict[str, Any], words: Mapping[str, list[dict[str, Any]]]) -> dict[str, Any]:
    if not message.get("listed"):
        return message
    pairs = zip(message["swipes"], words[str(message["id"])], strict=True)
    return message | {"swipes": [swipe | said for swipe, said in pairs]}


def _outline(listed: Sequence[Any]) -> int:
    return digest(*(json.dumps(_however_spelled(m | {"swipes": _without_words(m)})) for m in listed))


def _however_spelled(value: Any, name: str = "") -> Any:
    """A program that saves the file again may order keys, and write numbers and times, in its own way."""
    if isinstance(value, dict):
        return [(key, _however_spelled(value[key], key)) for key in sorted(value)]
    if isinstance(value, list | tuple):
        return [_however_spelled(item) for item in value]
    if isinstance(value, str) and name in _TIMES:
        with suppress(ValueError):
            if (moment := datetime.fromisoformat(value)).tzinfo:
                return moment.timestamp()
    return int(value) if isinstance(value, float) and value.is_integer() else value
