"""Other apps' lorebooks. A book is kept as it came, and each entry is given SillyTavern's names when it is used."""

from collections.abc import Callable
from typing import Any

from hitherto.formats.loose import as_dict

Item = dict[str, Any]


def variant(data: dict[str, Any]) -> tuple[Any, Callable[[Item], Item] | None]:
    """The book's entries, and for another app's book what renames an entry's fields."""
    if "lorebookVersion" in data:
        return data.get("entries"), _novelai
    if data.get("kind") == "memory":
        return data.get("entries"), _agnai
    if data.get("type") == "risu":
        return data.get("data"), _risu
    if data.get("spec") == "lorebook_v3":
        return as_dict(data.get("data")).get("entries"), None
    return data.get("entries"), None


def _novelai(item: Item) -> Item:
    return {
        "key": item.get("keys"),
        "content": item.get("text"),
        "comment": item.get("displayName"),
        "enabled": item.get("enabled"),
        "constant": item.get("forceActivation"),
        "order": as_dict(item.get("contextConfig")).get("budgetPriority", 0),
    }


def _agnai(item: Item) -> Item:
    return {
        "key": item.get("keywords"),
        "content": item.get("entry"),
        "comment": item.get("name"),
        "enabled": item.get("enabled"),
        "order": item.get("weight"),
    }


def _risu(item: Item) -> Item:
    return {
        "key": item.get("key"),
        "keysecondary": item.get("secondkey"),
        "selective": bool(item.get("selective")),
        "content": item.get("content"),
        "comment": item.get("comment"),
        "enabled": item.get("mode") != "folder",
        "constant": item.get("alwaysActive"),
        "order": item.get("insertorder"),
        "probability": item.get("activationPercent"),
    }
