"""A stored connection, and the rules for making and changing one."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any
from urllib.parse import urlsplit

from hitherto.errors import InvalidValueError
from hitherto.settings.connection import SHORTEST_SECRET, Connection, ConnectionFields
from hitherto.settings.presets import preset_for
from hitherto.settings.refusals import did_you_mean
from hitherto.text.clean import clean_text, one_line

FIELDS = tuple(field.name for field in fields(ConnectionFields) if field.name != "name")

_LONGEST_NAME = 100
_LONGEST_KEY = 8192
_SECRET_PARAMETER = re.compile(r"(key|token|secret|password)[\w-]*=", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class ConnectionProfile(ConnectionFields):
    """A stored connection. It never holds the key, so it is safe to show."""

    key_env: str = ""
    """The environment variable that holds the key, if one does."""
    key_stored: bool = False
    current: bool = False

    def with_key(self, key: str) -> Connection:
        return Connection(**{name: getattr(self, name) for name in ("name", *FIELDS)}, api_key=key)


def revised(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The values after the changes, checked. A new preset brings its address and limits; None unsets."""
    for name in changes.keys() - set(FIELDS):
        hint = did_you_mean(name, FIELDS) or f" It has {', '.join(FIELDS)}."
        raise InvalidValueError(f"A connection has no such field.{hint}")
    merged = dict(values)
    preset = preset_for(changes.get("preset") or "")
    if preset.base_url and preset != preset_for(values.get("preset", "")):
        merged |= {name: value for name, value in asdict(preset).items() if name in FIELDS}
    for name, value in changes.items():
        merged[name] = _tidy(name, value) if isinstance(value, str) else value
    merged = {name: value for name, value in merged.items() if value is not None}
    if "base_url" not in merged:
        raise InvalidValueError("A connection needs an address (base_url) or a preset.")
    address = urlsplit(ConnectionFields(**merged).base_url)
    if "@" in address.netloc or _SECRET_PARAMETER.search(address.query):
        raise InvalidValueError(
            "A stored address (base_url) cannot hold a password or key. Give it as the key."
        )
    return merged


def checked_name(name: str) -> str:
    name = one_line(clean_text(name))
    if not 0 < len(name) <= _LONGEST_NAME:
        raise InvalidValueError(f"A connection's name must have 1 to {_LONGEST_NAME} characters.")
    return name


def checked_variable(key_env: str) -> str:
    # Capitals only, which turns away a key that was pasted here.
    if not re.fullmatch(r"([A-Z_][A-Z0-9_]{0,99})?", clean_text(key_env)):
        raise InvalidValueError(
            "key_env must be the name of a variable, in capitals, such as OPENAI_API_KEY."
        )
    return key_env


def checked_key(key: str, stored_beside: object) -> str:
    key = clean_text(key).strip()
    if not (key.isascii() and key.isprintable() and len(key) <= _LONGEST_KEY):
        raise InvalidValueError("The API key is too long, or has a character that no key has. Copy it again.")
    if len(key) >= SHORTEST_SECRET and key in str(stored_beside):
        raise InvalidValueError(
            "The key also stands in another field of the connection, which is not secret."
        )
    return key


def _tidy(name: str, text: str) -> str:
    return clean_text(text) if name == "prefill" else clean_text(text).strip()
