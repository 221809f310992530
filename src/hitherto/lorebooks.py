"""A library's lorebooks."""

from collections.abc import Callable
from typing import Any

from hitherto.chat.lorebooks import Lorebook, stored_lorebooks
from hitherto.errors import InvalidValueError
from hitherto.formats import lorebook as lorebook_format
from hitherto.jobs.workspace import Workspace
from hitherto.store.lorebooks import Lorebooks, store_lorebook
from hitherto.text.clean import clean_json, spelled


class LibraryLorebooks:
    _workspace: Workspace

    def lorebooks(self) -> list[Lorebook]:
        """In alphabetical order."""
        with stored_lorebooks(self._workspace) as store:
            return [Lorebook(self._workspace, name) for name in store.names()]

    def lorebook(self, name: str) -> Lorebook:
        with stored_lorebooks(self._workspace) as store:
            store.require(name := spelled(name))
        return Lorebook(self._workspace, name)

    def save_lorebook(self, name: str, data: dict[str, Any]) -> Lorebook:
        """Add a book in SillyTavern's JSON shape. One of the same name is replaced, and stays attached."""
        data = _checked(data)
        with self._workspace.database.writing() as transaction:
            return Lorebook(self._workspace, store_lorebook(transaction, self._workspace.owner, name, data))

    def delete_lorebook(self, name: str) -> None:
        """It is detached everywhere, and its text is erased from the file."""
        with self._workspace.database.writing() as transaction:
            Lorebooks(transaction, self._workspace.owner).delete(spelled(name))
        self._workspace.database.scrub()


def change_lorebook(
    workspace: Workspace, name: str, change: Callable[[dict[str, Any]], dict[str, Any]]
) -> None:
    """In one transaction, so that two changes at once both stay."""
    with workspace.database.writing() as transaction:
        data = Lorebooks(transaction, workspace.owner).data(spelled(name))
        store_lorebook(transaction, workspace.owner, name, _checked(change(data)))


def _checked(data: dict[str, Any]) -> dict[str, Any]:
    clean: dict[str, Any] = clean_json(data)
    if not lorebook_format.is_lorebook(clean):
        raise InvalidValueError("A lorebook is a dict with 'entries', each with its 'key' and 'content'.")
    return clean
