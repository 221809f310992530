"""The macros in what a lorebook's author wrote. A chat's own text is never expanded."""

import re
from collections.abc import Mapping

_NAME = re.compile(r"\{\{(user|char)\}\}|<(user|char|bot)>", re.IGNORECASE | re.ASCII)
_OUTLET = re.compile(r"\{\{outlet::([^{}]+)\}\}", re.IGNORECASE)


def has_names(text: str) -> bool:
    return bool(_NAME.search(text))


def with_names(text: str, names: Mapping[str, str]) -> str:
    """`names` holds `user` and `char`."""
    return _NAME.sub(lambda m: names["user" if (m[1] or m[2]).lower() == "user" else "char"], text)


def with_outlets(text: str, outlets: Mapping[str, str]) -> str:
    return _OUTLET.sub(lambda macro: outlets.get(macro[1].strip(), ""), text)
