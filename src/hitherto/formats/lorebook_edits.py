"""Changes an entry of a lorebook in the shape that the book came in, and leaves all else as it is."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from hitherto.errors import InvalidValueError, NotFoundError
from hitherto.formats.loose import as_text
from hitherto.formats.lorebook import _items, entries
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
    if not 0 <= index < len(entries(data, "")):
        raise NotFoundError(f"The lorebook has no entry at index {index}.")
    for field, value in changes.items():
        data = _with_field(data, index, field, value)
    return data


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
    return [item for _, item in _items({"entries": variant(data)[0]}) if isinstance(item, dict)]


def _read(data: dict[str, Any], index: int, field: str) -> Any:
    value = getattr(entries(data, "")[index], "content" if field == "text" else field)
    return list(value) if field == "keys" else value
