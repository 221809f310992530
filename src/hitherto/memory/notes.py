"""A person's edit of a recap."""

from collections.abc import Iterable

from hitherto.errors import InvalidValueError
from hitherto.memory.recaps import Line
from hitherto.text.clean import clean_text, one_line

MAX_RECAP_CHARACTERS = 100_000
_NOTE_WEIGHT = 3.0


def edited_lines(before: Iterable[Line], text: str) -> tuple[Line, ...]:
    """Lines left as they were keep their sources, and fall with them. The others are the person's notes."""
    if len(text := clean_text(text)) > MAX_RECAP_CHARACTERS:
        raise InvalidValueError(f"A recap holds at most {MAX_RECAP_CHARACTERS:,} characters.")
    kept = {one_line(line.text): line for line in before if line.basis}
    wanted = dict.fromkeys(one_line(row) for row in text.splitlines() if row.strip())
    if not wanted:
        raise InvalidValueError("A recap cannot be empty. Delete the version, or forget the messages.")
    return tuple(kept.get(row) or Line(row, kind="note", weight=_NOTE_WEIGHT) for row in wanted)
