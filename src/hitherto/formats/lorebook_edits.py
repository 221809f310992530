"""Adds, changes or removes an entry of a lorebook in the shape that the book came in, and leaves all else as it is."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from hitherto.errors import InvalidValueError, NotFoundError
from hitherto.formats.loose import as_index, as_text
from hitherto.formats.lorebook import entries, items_by_id
from hitherto.formats.lorebook_variants import variant

_NAMES = {
    "title": ("comment", "displayName", "name"),
    "keys": ("key", "keys", "keywords"),
    "text": ("content", "text", "entry"),
    "constant": ("constant", "forceActivation", "alwaysActive"),
    "enabled": ("enabled",),
}
"""What the apps call each field. The first name that the book's reader takes up is the right one."""


def with_entry_changed(data: dict[str, Any], index: int, changes: Mapping[str, Any]) -> dict[str, Any]:
    """`index` counts as `entries` does, since ids may repeat. `changes` has fields of `LorebookEntry`."""
    _check_index(data, index)
    for field, value in changes.items():
        data = _with_field(data, index, field, value)
    return data


def with_entry_added(data: dict[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    held, foreign = variant(data := deepcopy(data))
    numbers = [*(entry.uid for entry in entries(data, "")), *(held if isinstance(held, dict) else ())]
    number = 1 + max((used for used in map(as_index, numbers) if used is not None), default=-1)
    blank = (
        _blank_like(_raw_entries(data)) if foreign else _blank_entry(number, in_card=isinstance(held, list))
    )
    if isinstance(held, dict):
        held[str(number)] = blank
    else:
        held.append(blank)
    index = next(nth for nth, item in enumerate(_raw_entries(data)) if item is blank)
    return with_entry_changed(data, index, fields)


def without_entry(data: dict[str, Any], index: int) -> dict[str, Any]:
    _check_index(data, index)
    held = variant(data := deepcopy(data))[0]
    unwanted = _raw_entries(data)[index]
    places = held.items() if isinstance(held, dict) else enumerate(held)
    del held[next(place for place, item in places if item is unwanted)]
    return data


def _check_index(data: dict[str, Any], index: int) -> None:
    if not 0 <= index < len(entries(data, "")):
        raise NotFoundError(f"The lorebook has no entry at index {index}.")


def _blank_entry(number: int, *, in_card: bool) -> dict[str, Any]:
    both = {"comment": "", "content": "", "constant": False}
    if in_card:
        return {"id": number, "keys": [], "enabled": True, "insertion_order": 100, "extensions": {}, **both}
    return {"uid": number, "key": [], "keysecondary": [], "disable": False, "order": 100, **both}


def _blank_like(others: list[dict[str, Any]]) -> dict[str, Any]:
    """For another app's book, whose own entries show what it calls the words, and whether keys are a list."""
    worded = _NAMES["title"] + _NAMES["keys"] + _NAMES["text"]
    blank = {name: type(item[name])() for item in others for name in worded if name in item}
    return blank | {"enabled": True}


def _with_field(data: dict[str, Any], index: int, field: str, value: Any) -> dict[str, Any]:
    old, before = _raw_entries(data)[index], _read(data, index, field)
    if before == value:
        return data
    for name in sorted(_NAMES[field], key=lambda name: name not in old):
        item = _raw_entries(changed := deepcopy(data))[index]
        if field == "enabled" and "disable" in old:
            item["disable"] = not value
        elif field == "text":  # Its decorators stand above the text that is shown.
            decorators = as_text(old.get(name)).removesuffix(before).strip()
            item[name] = f"{decorators}\n{value}" if decorators else value
        else:
            item[name] = ", ".join(value) if field == "keys" and isinstance(old.get(name), str) else value
        if _read(changed, index, field) != before:
            return changed
    raise InvalidValueError(f"This entry's format has no way to change {field!r}.")


def _raw_entries(data: dict[str, Any]) -> list[dict[str, Any]]:
    return [item for _, item in items_by_id({"entries": variant(data)[0]}) if isinstance(item, dict)]


def _read(data: dict[str, Any], index: int, field: str) -> Any:
    value = getattr(entries(data, "")[index], "content" if field == "text" else field)
    return list(value) if field == "keys" else value
