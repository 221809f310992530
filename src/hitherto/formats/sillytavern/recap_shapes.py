"""One version of a scene's recap, as auto-recap stores it: a string that usually holds JSON."""

import json
import re
from collections.abc import Iterable
from typing import Any

from hitherto.formats.chat_file import FileEntity
from hitherto.formats.loose import as_dict, as_list, as_text
from hitherto.formats.sillytavern.entities import TYPES, fact_lines, split_comment, words
from hitherto.memory.story import Scene
from hitherto.text.clean import clean_json

_FENCE = re.compile(r"```[a-zA-Z]*(.*)```", re.DOTALL)
_STAGES = ("stage2", "stage3", "stage1")
"""Best first: the third holds only what the running recap lacked, and the first is rough notes."""
_WHOLE_RECAPS = ("recap", "rc", "summary")
_FACETS = (
    *("outcomes", "threads", "extracted", "chronological_items", "developments", "open", "plot", "goals"),
    *("reveals", "state", "resolved", "tone", "stance", "voice", "quotes", "appearance", "verbatim", "docs"),
    *("events", "npcs_facts", "npcs_status", "npcs_plans", "npcs_mentioned", "minor_npcs"),
    *("visited_locations", "secrets", "current_relationships", "planned_events", "objects", "lore"),
    *("factions", "pending_decisions"),
)
_ENTITY_LISTS = ("entities", "sl", "setting_lore", "lorebooks")
_ENTITY_MAPS = {
    **dict.fromkeys(("npcs_facts", "npcs_status", "npcs_mentioned", "minor_npcs"), "character"),
    "visited_locations": "location",
    "objects": "item",
    "factions": "faction",
    "lore": "lore",
}


def read_version(version: Any) -> tuple[str, str]:
    """The scene's name, if the version gives one, and its text, a statement a line."""
    value = _parse(version) if isinstance(version, str) else version
    fields = as_dict(value)
    parts = [fields, *(as_dict(fields.get(stage)) for stage in _STAGES)]
    names = (as_text(part.get("scene_name") or part.get("sn")) for part in parts)
    return next(filter(None, names), ""), "\n".join(_statements(value))


def read_entities(version: Any) -> tuple[FileEntity, ...]:
    """The second stage has them all, and the fourth only those that the lorebook lacked."""
    fields = as_dict(_parse(version) if isinstance(version, str) else version)
    parts = (as_dict(fields.get("stage2")), as_dict(fields.get("stage4")), fields)
    listed = next(filter(None, (as_list(part.get(key)) for part in parts for key in _ENTITY_LISTS)), [])
    mapped = (
        {"type": kind, "name": name, "content": list(_flatten(content))}
        for key, kind in _ENTITY_MAPS.items()
        for name, content in as_dict(fields.get(key)).items()
    )
    entities = (_entity(as_dict(item)) for item in (*listed, *mapped))
    return tuple(entity for entity in entities if entity.name and entity.facts)


def _entity(item: dict[str, Any]) -> FileEntity:
    def first(*spellings: str) -> Any:
        return next(filter(None, map(item.get, spellings)), None)

    kind = as_text(first("type", "t")).strip().lower()
    prefix, name = split_comment(as_text(first("name", "n", "comment")), {*TYPES, kind})
    facts = fact_lines("\n".join(_flatten(first("content", "c"))), name)
    return FileEntity(name, kind or prefix, facts, words(first("keywords", "k", "keys")))


def write_version(scene: Scene, entities: list[dict[str, Any]]) -> str:
    """All four stages, because the extension rebuilds its running recap and lorebook from the last two."""
    lines = [line.text for line in scene.lines]
    recap = {"outcomes": scene.recap, "threads": "", "state": ""}
    version = {
        "scene_name": scene.title,
        "stage1": {"sn": scene.title, "extracted": lines},
        "stage2": {"sn": scene.title, "recap": recap, "entities": entities},
        "stage3": {"developments": lines, "open": [], "state": [], "resolved": []},
        "stage4": {"entities": entities},
    }
    return json.dumps(version, ensure_ascii=False, separators=(",", ":"))


def version_hash(version: str) -> str:
    """The extension's own hash: JavaScript's 31h + unit over UTF-16, in base 36."""
    number = 0
    for unit in memoryview(version.strip().encode("utf-16")[2:]).cast("H"):
        number = (31 * number + unit) & 0xFFFFFFFF
    number = min(number, (1 << 32) - number)
    digits = ""
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits or "0"


def _parse(version: str) -> Any:
    text = version.strip()
    fence = _FENCE.fullmatch(text)
    try:
        value = clean_json(json.loads(fence[1] if fence else text))
    except (ValueError, RecursionError):
        return text
    return value if isinstance(value, dict | list | str) else text


def _statements(value: Any) -> list[str]:
    if not isinstance(value, dict):
        return list(_flatten(value))
    for key in (*_STAGES, *_WHOLE_RECAPS):
        part = value.get(key)
        found = _statements(part) or (key in _WHOLE_RECAPS and list(_flatten(part)))
        if found:
            return found
    return [line for facet in _FACETS for line in _flatten(value.get(facet))]


def _flatten(value: Any) -> Iterable[str]:
    if isinstance(value, dict):
        described = ((name, "; ".join(_flatten(item))) for name, item in value.items())
        return [f"{name}: {text}" for name, text in described if text]
    if isinstance(value, list):
        return [line for item in value for line in _flatten(item)]
    return [value.strip()] if as_text(value).strip() else []
