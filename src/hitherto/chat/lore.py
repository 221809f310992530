"""A chat's side of the automatic lorebook."""

from hitherto.chat.base import ChatBase
from hitherto.memory.story import LoreEntry
from hitherto.operations import lore


class ChatLore(ChatBase):
    def lore(self) -> list[LoreEntry]:
        with self._workspace.settled(self._id) as chat:
            return lore.entries(chat)
