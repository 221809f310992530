"""The model that writes a library's replies."""

from hitherto.jobs.permit import Allowance
from hitherto.library import Library
from hitherto.settings.connection import Connection

NO_MODEL = "No model is connected, so nothing can reply. Add a connection first."


def allowance_of(library: Library) -> Allowance:
    return library._workspace.models.allowance(library._workspace.owner)


def chat_model(library: Library) -> Connection | None:
    workspace = library._workspace
    with workspace.database.reading() as transaction:
        return workspace.models.for_chat(transaction, workspace.owner)
