"""What has been worked out of where a ledger's names lead. It outlasts the changes that cannot touch it."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field

from hitherto.memory.lore.directory import Directory
from hitherto.memory.lore.names import Name, Words


@dataclass(slots=True)
class KnownLeads:
    apart: Mapping[Words, Set[Words]] = field(default_factory=dict)
    """The splits under which it holds."""
    leads: dict[Words, set[Words]] = field(default_factory=dict)
    roots: dict[Words, Words] = field(default_factory=dict)

    def forget(
        self,
        changed: Mapping[Words, Sequence[Name]],
        directory: Directory,
        names_of: Callable[[Words], Sequence[Name]],
    ) -> None:
        """Forget some headings, given with their names old and new, and all that may lead to them."""
        waiting = list(changed) if self.leads or self.roots else []
        seen = set(waiting)
        while waiting:
            key = waiting.pop()
            self.leads.pop(key, None)
            self.roots.pop(key, None)
            before = directory.perhaps_leading_to(key, changed.get(key) or names_of(key)) - seen
            seen |= before
            waiting += before
