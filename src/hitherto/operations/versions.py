"""What the versions of a message's recap, a scene's recap and the running recap have in common."""

from typing import Protocol

from hitherto.errors import InvalidValueError
from hitherto.jobs.open_chat import OpenChat
from hitherto.jobs.workspace import Workspace
from hitherto.memory.plan import Intent, Place
from hitherto.memory.versions import Version


class Versions(Protocol):
    def __len__(self) -> int: ...
    def version(self, index: int) -> Version: ...
    def in_use(self) -> str: ...
    def select(self, index: int) -> None: ...
    def edit(self, text: str) -> None: ...
    def delete(self, index: int) -> None: ...
    def places_to_regenerate(self) -> list[Place]: ...


def regenerate(workspace: Workspace, chat: OpenChat, versions: Versions) -> None:
    if workspace.model_for(chat) is None:
        raise InvalidValueError("Regenerating needs a model: the built-in writer would say the same again.")
    for place in versions.places_to_regenerate():
        chat.jobs.put(place, Intent(regenerate=True))
