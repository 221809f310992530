"""Reads a lorebook that a memory extension wrote, sorting its entries by who wrote them and what for."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from hitherto.formats.chat_file import FileEntity
from hitherto.formats.loose import as_dict, as_list, as_text
from hitherto.formats.sillytavern import memory_books
from hitherto.formats.sillytavern.entities import TYPES, fact_lines, split_comment, words
from hitherto.text.clean import one_line
from hitherto.text.hashing import digest

REGISTRY = "_registry_"
DERIVED = "hitherto_derived"
"""On an entry: hashes of the lines that rest on messages. They travel with their scenes, where they have a range."""
NOTHING = "—"

_QUEUE, _INDEX = "__operation_queue", "__index_"
_FINISHED = ("completed", "cancelled")
_FIELD = re.compile(r" \| (name|aliases|synopsis): ?")

Entries = dict[str, dict[str, Any]]


@dataclass(slots=True)
class GeneratedBook:
    """Each kind of entry by its key in the book."""

    entries: Entries
    entities: dict[str, FileEntity] = field(default_factory=dict)
    registries: Entries = field(default_factory=dict)
    indexes: Entries = field(default_factory=dict)
    memory_books: Entries = field(default_factory=dict)
    hand_written: Entries = field(default_factory=dict)
    unfinished: list[str] = field(default_factory=list)
    """The types of the operations in auto-recap's queue."""

    @property
    def is_generated(self) -> bool:
        return len(self.hand_written) < len(self.entries)


def read(data: dict[str, Any]) -> GeneratedBook:
    found = data.get("entries")
    items = found.items() if isinstance(found, dict) else enumerate(as_list(found))
    book = GeneratedBook({str(key): item for key, item in items if isinstance(item, dict)})
    comments = {key: as_text(entry.get("comment")) for key, entry in book.entries.items()}
    book.registries = {key: book.entries[key] for key, name in comments.items() if name.startswith(REGISTRY)}
    listed = {
        fields["name"]: fields
        for registry in book.registries.values()
        for fields in map(registry_fields, as_text(registry.get("content")).splitlines())
        if "name" in fields
    }
    # Without the extension's own entries, "character-Mira" is only somebody's way to name things.
    by_auto_recap = book.registries or _QUEUE in comments.values()
    types = TYPES | {comments[key].removeprefix(REGISTRY) for key in book.registries} if by_auto_recap else ()
    for key, entry in book.entries.items():
        kind, name = split_comment(comments[key], types)
        if comments[key] == _QUEUE:
            book.unfinished += _unfinished(as_text(entry.get("content")))
        elif by_auto_recap and comments[key].startswith(_INDEX):
            book.indexes[key] = entry
        elif memory_books.is_its_entry(entry):
            book.memory_books[key] = entry
        elif kind:
            book.entities[key] = _entity(entry, kind, name, listed.get(one_line(comments[key]), {}))
        elif key not in book.registries:
            book.hand_written[key] = entry
    return book


def registry_fields(line: str) -> dict[str, str]:
    """Its uid is not read: rebuilding a lorebook renumbers the entries, and the oldest lines have none."""
    _, *parts = _FIELD.split(line)
    values = (one_line(value) for value in parts[1::2])
    return {name: value for name, value in zip(parts[::2], values, strict=True) if value != NOTHING}


def _entity(entry: dict[str, Any], kind: str, name: str, listed: dict[str, str]) -> FileEntity:
    derived = {value for value in as_list(entry.get(DERIVED)) if isinstance(value, int)}
    lines = fact_lines(as_text(entry.get("content")), name)
    synopsis = listed.get("synopsis", "")
    return FileEntity(
        name,
        kind,
        tuple(line for line in lines if digest(line) not in derived) if derived else lines,
        tuple(dict.fromkeys((*words(entry.get("key")), *words(listed.get("aliases", "").split(";"))))),
        whole=not derived,
        synopsis="" if synopsis in lines else synopsis,
        enabled=not entry.get("disable"),
        constant=entry.get("constant") is True,
    )


def _unfinished(content: str) -> list[str]:
    queue: dict[str, Any] = {}
    with suppress(ValueError, RecursionError):
        queue = as_dict(json.loads(content))
    operations = map(as_dict, as_list(queue.get("queue") or queue.get("operations")))
    return [repr(one.get("type"))[:60].strip("'") for one in operations if one.get("status") not in _FINISHED]
