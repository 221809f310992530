"""Takes what it can from JSON that may have any shape."""

from typing import Any


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_index(value: Any) -> int | None:
    """A whole number from 0 up, also where it was written as 1.0 or "1"."""
    digits = str(value).removesuffix(".0") if isinstance(value, int | float | str) else ""
    return int(digits) if digits.isdecimal() and len(digits) < 16 else None


def without(fields: dict[str, Any], keys: frozenset[str] | set[str]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in keys}
