"""A conversation as each export's reader gives it, before its tree is cut into paths."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from hitherto.formats.loose import as_text
from hitherto.timeline.messages import Role

_SPEAKERS: dict[str, Role] = {"user": "user", "human": "user", "assistant": "assistant"}


@dataclass(slots=True)
class Node:
    """A message, or with no role or no words a step: a tool's call or result, a thought, a hidden note."""

    id: str
    parent: str
    role: Role | None
    text: str
    sent_at: datetime | None
    rest: dict[str, Any]
    """The record's other fields."""
    reasoning: str = ""
    images: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Conversation:
    id: str
    title: str
    nodes: list[Node]
    """Siblings are in the order in which the app shows them."""
    current: str
    """The node that was on the screen, where the export says."""
    rest: dict[str, Any]
    character: str = ""
    beside: dict[str, Any] = field(default_factory=dict)
    """What goes into `foreign` as it is, and not under the format's name."""


def speaker(value: Any) -> Role | None:
    return _SPEAKERS.get(as_text(value).strip().lower())


def as_id(value: Any) -> str:
    return str(value) if type(value) in (str, int) else ""


def paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, texts)))


def filled(fields: dict[str, Any]) -> dict[str, Any]:
    """Without the fields that hold nothing, which are most of an export's."""
    inner = ((key, filled(value) if isinstance(value, dict) else value) for key, value in fields.items())
    return {key: value for key, value in inner if value or isinstance(value, int | float)}


def linked(records: dict[str, Any], parent_key: str, children_key: str) -> list[tuple[str, str, Any]]:
    """Each record's id, its parent's, and itself. Exports link both ways, but either way may be missing."""
    listed = {
        as_id(child): (id_, rank)
        for id_, record in records.items()
        if isinstance(record, dict) and isinstance(record.get(children_key), list)
        for rank, child in enumerate(record[children_key])
    }
    links = []
    for id_ in sorted(records, key=lambda id_: listed.get(id_, ("", len(records)))[1]):
        if isinstance(record := records[id_], dict):
            parent = as_id(record.get(parent_key))
            links.append((id_, parent if parent in records else listed.get(id_, ("", 0))[0], record))
    return links
