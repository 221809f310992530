"""Writes a story in any format, and a file all at once or not at all."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from hitherto.errors import FileError, InvalidValueError
from hitherto.formats import hitherto_json, markdown
from hitherto.formats.sillytavern import writer as sillytavern
from hitherto.memory.story import Story
from hitherto.text.clean import clean_text, one_line

FORMATS = ("sillytavern", "markdown", "json", "html")


def render(story: Story, format: str, *, name: str = "") -> str:
    """The story as a file's text. `name` is that file's name without its extension."""
    match format:
        case "sillytavern":
            return sillytavern.render(story, name)
        case "markdown":
            return markdown.render(story)
        case "json":
            return hitherto_json.render(story)
        case "html":
            from hitherto.formats import html  # Jinja2 is slow to import.

            return html.render(story)
    raise InvalidValueError(f"There is no format {format!r:.40}. Choose from {', '.join(FORMATS)}.")


def write_file(path: Path, text: str, *, overwrite: bool) -> None:
    """Write UTF-8 text. Whatever happens, `path` holds either what it held before or all of the text."""
    data = clean_text(text).encode()
    try:
        if path.is_dir():
            raise FileError(one_line(f"{path} is a folder; name a file to write."))
        if path.is_char_device() or path.is_fifo():  # such as /dev/stdout, which must not be replaced
            path.write_bytes(data)
        else:
            _write_atomically(Path(os.path.realpath(path)), data, overwrite)
    except FileExistsError:
        raise FileError(one_line(f"{path} already exists.")) from None
    except FileNotFoundError:
        raise FileError(one_line(f"{path} cannot be written: its folder does not exist.")) from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise FileError(one_line(f"{path} cannot be written: {cause}.")) from None


def _write_atomically(path: Path, data: bytes, overwrite: bool) -> None:
    draft = path.with_name(f".hitherto-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)  # a private file stays private
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if overwrite or not _link(draft, path):
            draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def _link(draft: Path, path: Path) -> bool:
    """Unlike a rename, a link fails if the name is taken. False where the file system has no links."""
    try:
        path.hardlink_to(draft)
    except OSError:
        if path.exists():
            raise FileExistsError from None
        return False
    return True
