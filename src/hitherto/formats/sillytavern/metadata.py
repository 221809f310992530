"""A chat's `chat_metadata`, which is kept in its `foreign`: its parent, its lorebooks and its Author's Note."""

from typing import Any

from hitherto.context.activation.note import AuthorsNote
from hitherto.formats.loose import as_dict, as_index, as_text
from hitherto.formats.sillytavern import FORMAT, lineage
from hitherto.formats.sillytavern.numbers import POSITIONS, ROLES
from hitherto.settings.base import MAX_DEPTH

_POSITIONS = {str(number): name for number, name in POSITIONS.items()}
_DEFAULT = AuthorsNote()


def book_in(foreign: dict[str, Any]) -> str:
    return as_text(metadata_in(foreign).get("world_info"))


def books_in(foreign: dict[str, Any]) -> list[str]:
    """The chat's own book, and those in which auto-recap and MemoryBooks keep its memory."""
    metadata = metadata_in(foreign)
    places = (("auto_lorebooks", "lorebookName"), ("STMemoryBooks", "manualLorebook"))
    return [book_in(foreign), *(as_text(as_dict(metadata.get(name)).get(key)) for name, key in places)]


def parent_in(foreign: dict[str, Any]) -> str:
    return lineage.parent_of(metadata_in(foreign))


def note_in(foreign: dict[str, Any]) -> AuthorsNote:
    metadata = metadata_in(foreign)
    depth, role, interval = (as_index(metadata.get(f"note_{name}")) for name in ("depth", "role", "interval"))
    return AuthorsNote(
        as_text(metadata.get("note_prompt")),
        _POSITIONS.get(str(metadata.get("note_position")), _DEFAULT.position),
        _DEFAULT.depth if depth is None else min(depth, MAX_DEPTH),
        ROLES[role] if role and role < len(ROLES) else _DEFAULT.role,
        _DEFAULT.interval if interval is None else interval,
    )


def with_note_and_book(foreign: dict[str, Any], note: AuthorsNote, book: str) -> dict[str, Any]:
    """What already says the same stays as it was written."""
    changes: dict[str, Any] = {} if book == book_in(foreign) else {"world_info": book}
    if note != note_in(foreign):
        changes |= {
            "note_prompt": note.text,
            "note_position": next(number for number, name in POSITIONS.items() if name == note.position),
            "note_depth": note.depth,
            "note_role": ROLES.index(note.role),
            "note_interval": note.interval,
        }
    return with_changes(foreign, changes)


def with_changes(foreign: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    if not changes:
        return foreign
    kept = as_dict(foreign.get(FORMAT))
    header = as_dict(kept.get("header")) or {"user_name": "unused", "character_name": "unused"}
    return foreign | {FORMAT: kept | {"header": header | {"chat_metadata": metadata_in(foreign) | changes}}}


def metadata_in(foreign: dict[str, Any]) -> dict[str, Any]:
    return as_dict(as_dict(as_dict(foreign.get(FORMAT)).get("header")).get("chat_metadata"))
