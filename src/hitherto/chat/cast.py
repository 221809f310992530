"""Who is in a chat."""

from typing import Any

from hitherto.cast.records import Group, Persona, changed_record
from hitherto.chat.base import ChatBase
from hitherto.errors import InvalidValueError
from hitherto.operations import cast
from hitherto.store.cast import ChatGroup, Records


class ChatCast(ChatBase):
    @property
    def group(self) -> Group | None:
        with self._workspace.reading(self._id) as chat:
            return chat.group

    def change_group(self, /, **changes: Any) -> Group:
        """As `Library.groups.change`. It also reaches the group of an imported chat, which is that chat's own."""
        with self._workspace.writing(self._id) as chat:
            if chat.group is None:
                raise InvalidValueError("This chat is not a group's.")
            ChatGroup(chat.connection, chat.row).put(group := changed_record(chat.group, changes))
            return group

    def next_speaker(self) -> str | None:
        """The member whom the last message mentions, else the next in turn. None if all are muted, or no group."""
        with self._workspace.reading(self._id) as chat:
            return cast.next_speaker(chat)

    def use_persona(self, name: str) -> None:
        """From now on the user is this persona. Earlier messages keep their name."""
        with self._workspace.writing(self._id) as chat:
            chat.update(user_name=Records(chat.connection, chat.row.owner, Persona).get(name).name)
