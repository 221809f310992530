"""The library's side of importing."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from hitherto.chat.chat import Chat, SyncReport, sync_report
from hitherto.chat.library_lorebooks import LibraryLorebooks, Lorebook
from hitherto.formats.lorebook import LorebookFile
from hitherto.formats.reading import read_file
from hitherto.operations.importing import import_chat
from hitherto.operations.lorebooks_files import adopt_metadata


@dataclass(frozen=True, slots=True)
class ImportReport:
    chats: list[Chat]
    warnings: list[str]
    updates: list[SyncReport]
    """What changed in those of the chats that were here already."""
    lorebooks: list[Lorebook] = field(default_factory=list)


class LibraryImports(LibraryLorebooks):
    def import_file(self, path: str | os.PathLike[str]) -> ImportReport:
        """Read a chat or a lorebook, in any known format. A file that was imported before updates what it made."""
        file = read_file(Path(path))
        if isinstance(file, LorebookFile):
            return ImportReport([], list(file.warnings), [], [self.save_lorebook(file.name, file.data)])
        with self._workspace.database.writing() as transaction:
            synced, known = import_chat(self._workspace, transaction, file)
            adopt_metadata(synced.chat, file.foreign)
        report = sync_report(self._workspace, synced)
        return ImportReport([report.chat], list(file.warnings), [report] if known else [])
