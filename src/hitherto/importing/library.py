"""The library's side of importing."""

import os
from collections.abc import Callable, Iterable

from hitherto.errors import InvalidValueError
from hitherto.importing.report import ImportProgress, ImportReport, check_not_empty
from hitherto.importing.run import Run
from hitherto.importing.sources import Source
from hitherto.jobs.workspace import Workspace


class LibraryImports:
    _workspace: Workspace

    def import_file(self, path: str | os.PathLike[str]) -> ImportReport:
        """Read a file, folder or zip, in any known format. If nothing in it can be read, that is a FileError."""
        report = self.import_files([path])
        check_not_empty(report)
        return report

    def import_files(
        self,
        sources: Iterable[Source],
        *,
        dry_run: bool = False,
        progress: Callable[[ImportProgress], None] | None = None,
    ) -> ImportReport:
        """Read paths, and uploads given as `(name, bytes or binary stream)`. Bad ones are reported, not raised.

        What was imported before is updated, never doubled. No file is written, not even a temporary one.
        """
        if isinstance(sources, str | bytes | os.PathLike):
            raise InvalidValueError("import_files takes a list. For one path there is import_file.")
        return Run(self._workspace, dry=dry_run, progress=progress).take(sources)
