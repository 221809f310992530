"""Which macros a template takes. Its sentence of help names them, so the two cannot disagree."""

import re

from pydantic.fields import FieldInfo

MACRO = re.compile(r"\{\{([^{}]*)\}\}")

_NAMES = ("user", "char", "chat")
"""These may be left out or repeated. Any other stands for content, which must be there once."""


def macros_of(field: FieldInfo) -> list[str]:
    """Empty for a setting that is no template."""
    return MACRO.findall(field.description or "") if field.annotation is str else []


def check_macros(template: str, allowed: list[str]) -> None:
    used = MACRO.findall(template)
    for name in used:
        if name not in allowed:
            known = ", ".join(map(_written, allowed))
            raise ValueError(f"there is no macro {_written(name)!r:.60} here; it takes {known}")
    for name in allowed:
        if name not in _NAMES and used.count(name) != 1:
            raise ValueError(f"it must hold {_written(name)} once")


def _written(name: str) -> str:
    return "{{" + name + "}}"
