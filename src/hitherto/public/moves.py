"""Takes a chat and its relatives from one library to another."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from hitherto.engine.branches import erase_chat
from hitherto.engine.engine import Engine
from hitherto.errors import FileError, InvalidValueError
from hitherto.formats.archive import read_parts
from hitherto.store.chats import ChatList
from hitherto.transfer.archive.belongings import belongings_of
from hitherto.transfer.archive.documents import contents, family_archive
from hitherto.transfer.archive.restoring import Copies, restore
from hitherto.transfer.archive.writing import parts_of
from hitherto.transfer.importing.records import Outcome


@dataclass(frozen=True, slots=True)
class Arrived:
    """What became of a chat that `Moves.take_in` was given."""

    chat_id: str
    """Of the chat to open."""
    outcome: Outcome
    warnings: list[str]


class Moves:
    """`Library.moves`. The steps are `parts` here, `take_in` and `holdings` there, and `leave` here.

    Each gives the next plain JSON, so the two libraries need not be in one process.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def parts(self, chat_id: str) -> dict[str, str]:
        """The archive of a chat and all its relatives."""
        with self._engine.reading(chat_id) as chat:
            return parts_of(chat, family=True)

    def belongings(self) -> dict[str, str]:
        """The cards, personas, groups, lorebooks, profiles and choices that end an export of all chats."""
        with self._engine.database.reading() as transaction:
            return belongings_of(transaction, self._engine.owner)

    def take_in(self, parts: Mapping[str, str], chat_id: str) -> Arrived:
        """Merge another library's parts with the copy here, deletions included, all or none."""
        try:
            archive = read_parts(parts)
            if chat_id not in archive.chats:
                raise InvalidValueError(f"The parts hold no chat {chat_id!r:.80}.")
            with self._engine.database.writing() as transaction:
                restored = restore(self._engine, transaction, archive, taken_along=chat_id)
        except FileError as error:
            raise FileError(f"The chat {error}") from None
        return Arrived(*restored.chats[chat_id], restored.warnings)

    def holdings(self, chat_ids: Iterable[str]) -> dict[str, list[list[int]]]:
        """For each of these chats, hashes of what each copy here holds."""
        with self._engine.database.reading() as transaction:
            copies = Copies(self._engine, transaction)
            return {id_: [sorted(copy.content.valuables) for copy in copies.of(id_)] for id_ in chat_ids}

    def leave(self, chat_id: str, holdings: Mapping[str, Sequence[Sequence[int]]]) -> bool:
        """Delete a chat and its relatives, if the other library's holdings have all of them. Says whether it did."""
        with self._engine.database.writing() as transaction:
            chat = self._engine.open(transaction, ChatList(transaction, self._engine.owner).get(chat_id))
            for id_, content in contents(family_archive(chat)).items():
                if not any(content.valuables.issubset(held) for held in holdings.get(id_, ())):
                    return False
            for row in chat.chats.family(chat.row.family):
                erase_chat(chat.open(row))
        return True
