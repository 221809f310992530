"""Fills in a template's macros."""

from collections.abc import Mapping

from hitherto.settings.macros import MACRO


def fill(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that a macro inside a value, which is someone's text, stays as it is."""
    return MACRO.sub(lambda macro: values.get(macro[1], macro[0]), template)
