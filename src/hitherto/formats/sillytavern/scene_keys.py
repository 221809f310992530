"""The keys that auto-recap puts on a scene's last message, and the shapes of the recaps in them."""

import json
import re
from collections.abc import Iterable, Set
from dataclasses import replace
from typing import Any

from hitherto.formats.chat_file import FileEntity, FileScene
from hitherto.formats.loose import as_dict, as_index, as_list, as_text
from hitherto.formats.sillytavern import generated_lorebook
from hitherto.formats.sillytavern.generated_lorebook import TYPES, fact_lines, split_comment, words
from hitherto.memory.story import Scene
from hitherto.text.clean import clean_json, one_line
from hitherto.text.hashing import digest

# One version of a scene's recap, as auto-recap stores it: a string that usually holds JSON.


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
    import numpy as np  # A long chat's versions come to millions of units.

    units = np.frombuffer(version.strip().encode("utf-16-le"), "<u2")[::-1]
    factors = np.full(len(units), 31, np.uint32)
    factors[:1] = 1
    number = int((units * factors.cumprod(dtype=np.uint32)).sum(dtype=np.uint32))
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


BLOCK = "auto_recap_memory"
OLDER_BLOCKS = ("auto_recap", "auto_summarize_memory")
BLOCKS = (BLOCK, *OLDER_BLOCKS)

_BUILTIN = "hitherto_builtin_hash"
"""Names the version that is only quotations. Once someone edits it, its hash differs and it is theirs."""
_RENAMED = {
    "scene_summary_memory": "scene_recap_memory",
    "scene_break_summary": "scene_break_recap",
    "scene_summary_versions": "scene_recap_versions",
    "scene_summary_current_index": "scene_recap_current_index",
    "scene_summary_hash": "scene_recap_hash",
}
SCENE_KEYS = frozenset(
    {*_RENAMED, *_RENAMED.values(), _BUILTIN, "scene_recap_metadata", "stage1_lorebook_metadata"}
    | {"scene_break", "scene_break_visible", "scene_break_name", "scene_break_collapsed"}
)


def find(extra: dict[str, Any]) -> dict[str, Any]:
    """The scene keys of the newest block that has any, under today's names."""
    for name in BLOCKS:
        if name in extra:
            keys = {key: value for key, value in as_dict(extra[name]).items() if key in SCENE_KEYS}
            if keys:
                return {_RENAMED[key]: value for key, value in keys.items() if key in _RENAMED} | keys
    return {}


def is_break(keys: dict[str, Any]) -> bool:
    flag = keys.get("scene_break")
    marked = bool(_versions(keys)) if flag is None else bool(flag)
    return marked and keys.get("scene_break_visible") is not False


def read_scene(keys: dict[str, Any], last_index: int) -> FileScene:
    versions = _versions(keys)
    name = as_text(keys.get("scene_break_name")).strip()
    if not versions:
        return FileScene(last_index, name)
    selected = _selected(keys)
    texts = [read_version(version)[1] for version in versions]
    title = name or read_version(versions[selected])[0]
    if not texts[selected]:
        return FileScene(last_index, title)
    recaps, entities = tuple(filter(None, texts)), _entities(keys, versions[selected])
    return FileScene(last_index, title, recaps, sum(map(bool, texts[:selected])), entities=entities)


def snapshot(keys: dict[str, Any]) -> dict[str, Any]:
    """The lorebook as it stood after this scene. It has no entries until the scene's lorebook work has ended."""
    metadata = as_dict(as_dict(keys.get("scene_recap_metadata")).get(str(_selected(keys))))
    return {"entries": as_list(metadata.get("allEntries"))}


def _entities(keys: dict[str, Any], version: Any) -> tuple[FileEntity, ...]:
    return tuple(generated_lorebook.read(snapshot(keys)).entities.values()) or read_entities(version)


def _selected(keys: dict[str, Any]) -> int:
    return min(as_index(keys.get("scene_recap_current_index")) or 0, len(_versions(keys)) - 1)


def blank_quotations(extra: dict[str, Any]) -> None:
    """Empty the version that the built-in writer made, and its title: they would outlive an edit."""
    block = as_dict(extra.get(BLOCK))
    quoted = [one for one in _versions(block) if _is_builtin(one, block)] if _BUILTIN in block else []
    if not quoted:
        return
    block["scene_recap_versions"] = ["" if one in quoted else one for one in _versions(block)]
    block |= {key: "" for key in ("scene_recap_memory", "scene_break_recap") if block.get(key) in quoted}
    block[_BUILTIN] = version_hash("")
    if block.get("scene_break_name") == read_version(quoted[0])[0]:
        block["scene_break_name"] = ""


def with_scene(keys: dict[str, Any], scene: Scene, entities: list[dict[str, Any]]) -> dict[str, Any]:
    """The file's keys with Hitherto's recap selected. Versions that someone paid for stay beside it."""
    if scene.writer == "imported" and is_break(keys) and read_scene(keys, 0).recaps:
        return keys
    # A name that a person or the file gave is not the built-in writer's, and must not be blanked with its quotations.
    named = scene.writer == "builtin" and (scene.named or keys.get("scene_break_name") == scene.title)
    version = write_version(replace(scene, title="") if named else scene, entities)
    versions = list(_versions(keys))
    spare = (index for index, old in enumerate(versions) if old == version or _is_builtin(old, keys))
    index = next(spare, len(versions))
    versions[index : index + 1] = [version]
    written = {key: value for key, value in keys.items() if key != _BUILTIN} | {
        "scene_break": True,
        "scene_break_visible": True,
        "scene_break_name": scene.title,
        "scene_recap_versions": versions,
        "scene_recap_current_index": index,
        "scene_recap_memory": version,
        "scene_break_recap": version,
        "scene_recap_hash": version_hash(version),
    }
    if scene.writer == "builtin":
        written[_BUILTIN] = written["scene_recap_hash"]
    return written


def without_fallen(keys: dict[str, Any], fallen: Set[int]) -> dict[str, Any]:
    """Read back, a version or a snapshot that tells of an old wording would pass for one of the new."""
    versions = _versions(keys)
    kept = ["" if has_fallen(read_version(one)[1].splitlines(), fallen) else one for one in versions]
    metadata = as_dict(keys.get("scene_recap_metadata"))
    true = {at: one for at, one in metadata.items() if not has_fallen(_facts_in(as_dict(one)), fallen)}
    changes = {"scene_recap_versions": kept} if kept != versions else {}
    return keys | changes | ({"scene_recap_metadata": true} if true != metadata else {})


def has_fallen(lines: Iterable[str], fallen: Set[int]) -> bool:
    return any(digest(one_line(line)) in fallen for line in lines)


def _facts_in(metadata: dict[str, Any]) -> list[str]:
    book = generated_lorebook.read({"entries": as_list(metadata.get("allEntries"))})
    return [fact for entity in book.entities.values() for fact in entity.facts]


def _versions(keys: dict[str, Any]) -> list[Any]:
    only = keys.get("scene_recap_memory") or keys.get("scene_break_recap")
    return as_list(keys.get("scene_recap_versions")) or ([only] if only else [])


def _is_builtin(version: Any, keys: dict[str, Any]) -> bool:
    return _BUILTIN in keys and version_hash(as_text(version)) == keys[_BUILTIN]
