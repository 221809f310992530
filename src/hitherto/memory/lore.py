"""Lore: a view over the facts that hold on a path."""

from collections.abc import Iterable

from hitherto.memory.recaps import Fact
from hitherto.memory.story import LoreEntry


def lore_entries(facts: Iterable[Fact]) -> list[LoreEntry]:
    """One entry an entity, from facts in story order. A later fact on an attribute supersedes the earlier."""
    entities: dict[str, dict[str, Fact]] = {}
    for fact in facts:
        entities.setdefault(fact.entity.casefold(), {})[fact.attribute.casefold()] = fact
    return [_entry(tuple(by_attribute.values())) for _, by_attribute in sorted(entities.items())]


def _entry(facts: tuple[Fact, ...]) -> LoreEntry:
    aliases = dict.fromkeys(alias for fact in facts for alias in fact.aliases)
    return LoreEntry(facts[0].entity, facts[0].entity_type, tuple(aliases), facts)
