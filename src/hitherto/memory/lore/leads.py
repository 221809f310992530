"""What has been worked out of where a ledger's names lead. It outlasts the changes that cannot touch it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set

from hitherto.memory.lore.directory import Directory
from hitherto.memory.lore.names import Name, Words


class KnownLeads:
    def __init__(self, apart: Mapping[Words, Set[Words]]) -> None:
        self.apart = apart
        """The splits under which it holds."""
        self.leads: dict[Words, set[Words]] = {}
        self.roots: dict[Words, Words] = {}
        self.followed_from: defaultdict[Words, set[Words]] = defaultdict(set)

    def forget(self, changed: Mapping[Words, Sequence[Name]], directory: Directory) -> None:
        """Forget some headings, given with their names old and new, and all that may lead to them."""
        if not (self.leads or self.roots):
            return
        waiting = set(changed).union(*(directory.perhaps_leading_to(*pair) for pair in changed.items()))
        while waiting:
            key = waiting.pop()
            self.leads.pop(key, None)
            self.roots.pop(key, None)
            waiting.update(self.followed_from.pop(key, ()))
