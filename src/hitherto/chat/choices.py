"""What a person decides about a chat's memory: breaks, versions and pins."""

from hitherto.chat.base import ChatBase, checked_count
from hitherto.chat.history import History
from hitherto.memory.recaps import Line
from hitherto.operations import breaks, pins
from hitherto.operations.message_data import set_data
from hitherto.operations.message_versions import MessageVersions
from hitherto.operations.running_versions import RunningVersions
from hitherto.operations.scene_versions import SceneVersions, rebuild_from
from hitherto.settings.budgets import RECAP_BUDGET
from hitherto.timeline.messages import Message


class ChatChoices(ChatBase):
    def end_scene(self, message_id: int, title: str | None = None) -> None:
        """Draw a break after a message."""
        with self._workspace.writing(self._id) as chat:
            breaks.end_scene(chat, chat.path.get(message_id), title)

    def move_break(self, message_id: int, to: int) -> None:
        """End at another message the scene that ends at this one."""
        with self._workspace.settled(self._id) as chat:
            breaks.move_break(chat, chat.path.get(message_id), chat.path.get(to))

    def remove_break(self, message_id: int) -> None:
        """Join the scene that ends at this message to the next. The break is not detected again."""
        with self._workspace.settled(self._id) as chat:
            breaks.remove_break(chat, chat.path.get(message_id))

    def rename_scene(self, message_id: int, title: str) -> None:
        """Name the scene that holds this message. An empty name brings back the writer's title."""
        with self._workspace.settled(self._id) as chat:
            breaks.rename_scene(chat, chat.path.get(message_id), title)

    def message_recap(self, message_id: int) -> History:
        return History(
            self._workspace, self._id, lambda chat: MessageVersions(chat, chat.path.get(message_id))
        )

    def scene_recap(self, message_id: int) -> History:
        """Of the scene that holds this message."""
        return History(self._workspace, self._id, lambda chat: SceneVersions(chat, chat.path.get(message_id)))

    def running_recap(self, budget: int = RECAP_BUDGET) -> History:
        """Up to the last closed scene. An edited version stands for the story up to its scene."""
        budget = checked_count("budget", budget)
        return History(self._workspace, self._id, lambda chat: RunningVersions(chat, budget))

    def exclude(self, message_id: int, excluded: bool = True) -> None:
        """Keep a message's recap, and lines that cite only that message, out of the context."""
        with self._workspace.writing(self._id) as chat:
            set_data(chat, chat.path.get(message_id), {"exclude": bool(excluded)})

    def rebuild_from(self, message_id: int) -> None:
        """Have the model write every scene again from this message's on. The old versions are kept."""
        with self._workspace.settled(self._id) as chat:
            rebuild_from(chat, chat.path.get(message_id))
            chat.update()

    def pin(self, what: int | Line) -> None:
        """Make a message, by its id, or a line of a recap or of the lore always reach the model."""
        with self._workspace.settled(self._id) as chat:
            if isinstance(what, Line):
                pins.pin_line(chat, what)
            else:
                chat.pins.add_message(chat.path.get(what).position)

    def unpin(self, what: int | Line) -> None:
        with self._workspace.settled(self._id) as chat:
            if isinstance(what, Line):
                pins.unpin_line(chat, what)
            else:
                chat.pins.remove_message(chat.path.get(what).position)

    def pins(self) -> list[Line | Message]:
        """The pinned lines that hold, those of the lore first; then the pinned messages."""
        with self._workspace.reading(self._id) as chat:
            if not pins.has_pinned_lore(chat):  # Only lore needs the chat's upkeep, and so the write lock.
                return pins.all_pinned(chat)
        with self._workspace.settled(self._id) as chat:
            return pins.all_pinned(chat)
