"""The memory switch: for each chat, by default, or for all chats at once."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class MemorySwitch:
    """The library's side of the switch. Each chat also has a state of its own, or none yet."""

    default_enabled: bool = True
    """For chats that have never been switched."""
    global_mode: bool = False
    """One state holds for every chat. The chats' own states are kept, and ignored."""
    global_enabled: bool = True

    def enabled(self, chat_state: bool | None, *, declined: bool = False) -> bool:
        """A client that has `declined` memory goes before every switch."""
        if declined:
            return False
        if self.global_mode:
            return self.global_enabled
        return self.default_enabled if chat_state is None else chat_state

    def reset(self) -> "MemorySwitch":
        """The default, except that what is off stays off."""
        return replace(self, global_mode=self.global_mode and not self.global_enabled)
