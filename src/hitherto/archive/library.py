"""The library's side of backups."""

import os
from contextlib import suppress
from datetime import datetime
from itertools import chain, count
from pathlib import Path

from hitherto.archive.backup_file import is_damaged, read_backup, write_backup
from hitherto.errors import FileError, InvalidValueError
from hitherto.jobs.workspace import Workspace
from hitherto.store.database import Database
from hitherto.store.replacing import is_empty, replace_rows


class LibraryBackups:
    _workspace: Workspace
    _borrowed: bool

    def backup(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write everything but the API keys to one SQLite file. Others may go on writing meanwhile."""
        self._require_whole_database()
        with self._workspace.database.reading() as transaction:
            write_backup(transaction, Path(path), overwrite=overwrite)

    def restore(self, path: str | os.PathLike[str], *, replace: bool = False) -> Path | None:
        """Make the library what it was in a backup, all or nothing.

        A library that holds anything needs `replace`. It is first backed up itself, to the file that is returned.
        """
        self._require_whole_database()
        database, kept = self._workspace.database, None
        with read_backup(Path(path)) as source, database.backend.writing(None) as target:
            if not is_empty(target):
                if not replace:
                    raise InvalidValueError("The library is not empty. Give replace=True to restore over it.")
                kept = _name_for_the_replaced(_file_of(database) or Path(path).absolute())
                try:
                    write_backup(target, kept, overwrite=False)
                except FileError as error:
                    raise FileError(
                        f"Nothing was restored, since the library cannot be kept. {error}"
                    ) from None
            replace_rows(source, target)
        for listener in tuple(database.listeners):
            listener()
        database.scrub()
        return kept

    def _require_whole_database(self) -> None:
        if self._borrowed:
            raise InvalidValueError("A backup holds every user's library, so it is the operator's to make.")


def set_aside_if_damaged(library_file: Path, *, backup: Path) -> Path | None:
    """A damaged library can be neither opened nor copied, so a good backup must start a new file."""
    if not (library_file.is_file() and is_damaged(library_file)):
        return None
    with read_backup(backup):
        kept = _name_for_the_replaced(library_file)
    try:
        for suffix in ("-shm", "-wal", ""):
            with suppress(FileNotFoundError):
                Path(f"{library_file}{suffix}").rename(f"{kept}{suffix}")
    except OSError as error:
        raise FileError(f"{library_file} is damaged, and cannot be set aside: {error.strerror}.") from None
    return kept


def _file_of(database: Database) -> Path | None:
    url = database.backend.engine.url
    return Path(url.database) if url.database and url.get_backend_name() == "sqlite" else None


def _name_for_the_replaced(beside: Path) -> Path:
    stem = f"before-restore-{datetime.now().astimezone():%Y-%m-%d-%H%M%S}"
    names = chain([f"{stem}.db"], (f"{stem}-{number}.db" for number in count(2)))
    return next(path for path in map(beside.with_name, names) if not path.exists())
