"""Fills in a template's macros."""

import re
from collections.abc import Mapping

_MACRO = re.compile(r"\{\{(\w+)\}\}")


def fill(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that a macro inside a value, which is someone's text, stays as it is."""
    return _MACRO.sub(lambda macro: values.get(macro[1], macro[0]), template)
