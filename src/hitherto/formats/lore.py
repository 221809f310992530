"""A chat's automatic lore as an ordinary lorebook, in SillyTavern's JSON."""

from collections.abc import Sequence
from typing import Any

from hitherto.memory.recaps import join_lines
from hitherto.memory.story import LoreEntry


def as_lorebook(entries: Sequence[LoreEntry]) -> dict[str, Any]:
    return {"entries": {str(uid): as_entry(uid, entry) for uid, entry in enumerate(entries)}}


def as_entry(uid: int, entry: LoreEntry) -> dict[str, Any]:
    return {
        "uid": uid,
        "displayIndex": uid,
        "comment": f"{entry.type}-{entry.name}",
        "key": list(entry.keys),
        "keysecondary": [],
        "content": f"{entry.name}:\n{join_lines(fact.line for fact in entry.all_facts)}",
        "constant": entry.pinned or entry.constant or bool(entry.pinned_facts),
        "disable": not entry.enabled,
        "order": 100,
        "position": 0,
        "preventRecursion": True,
    }
