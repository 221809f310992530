"""Sticky and cooldown: what an activation means for the turns after it. Time is a count of messages."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from hitherto.context.activation.entries import Entry


@dataclass(frozen=True, slots=True)
class Effects:
    """For each entry under an effect, the time at which that ends."""

    sticky: Mapping[Entry, int] = field(default_factory=dict)
    cooldown: Mapping[Entry, int] = field(default_factory=dict)

    def at(self, now: int) -> "Effects":
        """Those still in force. A cooldown starts afresh at the turn that finds its entry no longer sticky."""
        restarted = {e: now + e.cooldown for e, end in self.sticky.items() if end <= now and e.cooldown}
        return Effects(
            {entry: end for entry, end in self.sticky.items() if now < end},
            {entry: end for entry, end in self.cooldown.items() if now < end} | restarted,
        )

    def after(self, active: Iterable[Entry], now: int) -> "Effects":
        """With those that a scan's entries start. An effect in force is not extended."""
        sticky, cooldown = dict(self.sticky), dict(self.cooldown)
        for entry in active:
            if entry.sticky:
                sticky.setdefault(entry, now + entry.sticky)
            if entry.cooldown:
                cooldown.setdefault(entry, now + entry.cooldown)
        return Effects(sticky, cooldown)
