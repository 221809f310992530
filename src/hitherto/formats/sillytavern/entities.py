"""How auto-recap spells an entity: its type before its name, and a fact a line."""

import re
from collections.abc import Container
from typing import Any

from hitherto.formats.loose import as_list, as_text
from hitherto.settings.lore import ENTITY_TYPES
from hitherto.text.clean import one_line

TYPES = frozenset({kind.name for kind in ENTITY_TYPES} | {"creature", "object", "concept", "quest", "npc"})
"""Today's types, and those of older versions."""

_BULLET = re.compile(r"^[-*•] ")
_LONGEST_NAME = 120


def split_comment(comment: str, types: Container[str]) -> tuple[str, str]:
    """The type, if what stands before the first hyphen is one, and the name."""
    prefix, _, rest = one_line(comment).partition("-")
    kind, name = (prefix, rest.strip()) if prefix in types and rest.strip() else ("", one_line(comment))
    return kind, name[:_LONGEST_NAME]


def fact_lines(content: str, name: str) -> tuple[str, ...]:
    """Of plain lines, bullets, or the old `[type-Name: a, b]`."""
    lines = (_unbracketed(_BULLET.sub("", one_line(row)), name) for row in content.splitlines())
    return tuple(dict.fromkeys(line for line in lines if line and line != f"{name}:"))


def words(value: Any) -> tuple[str, ...]:
    return tuple(filter(None, (one_line(as_text(item))[:_LONGEST_NAME] for item in as_list(value))))


def _unbracketed(line: str, name: str) -> str:
    label, colon, rest = line.partition(":")
    is_list = colon and label.startswith("[") and label.endswith(name) and rest.endswith("]")
    return rest[:-1].strip() if is_list else line
