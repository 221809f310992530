"""Lists a library's chats for the command line. Loading the engine would take longer than all the rest."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from hitherto.store.database import Database, location_of
from hitherto.store.switch import with_memory_states


class Listed(NamedTuple):
    """Its fields are named as those of a `Chat`."""

    id: str
    title: str
    kind: str
    character: str
    message_count: int
    memory_enabled: bool


def chats_in(path: Path | str) -> list[Listed]:
    with closing(Database(location_of(path))) as database, database.reading() as transaction:
        found = with_memory_states(transaction, database.owner)
    return [
        Listed(row.public_id, row.title, row.kind, row.character, row.message_count, on) for row, on in found
    ]
