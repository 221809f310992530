"""The entries that MemoryBooks writes to a lorebook: scenes, arcs over them, trackers and clips."""

import re
from dataclasses import dataclass
from typing import Any

from hitherto.formats.chat_file import FileEntity
from hitherto.formats.loose import as_index, as_list, as_text
from hitherto.formats.sillytavern.entities import fact_lines, split_comment, words
from hitherto.settings.lore import ANY_OTHER_TYPE
from hitherto.text.clean import one_line

_NUMBER = re.compile(r"^\[[^\]]{1,20}\] ?-? ?")
_SIDE_ENTRY = re.compile(r" (?:\(STMB (?:SidePrompt|Tracker|Plotpoints|Scoreboard)\)|\[STMB Clip\])$")


@dataclass(frozen=True, slots=True)
class Memory:
    title: str
    text: str
    span: tuple[int, int] | None
    """Its first and last message."""
    chat: str
    """The title of the chat that it is of, where it says."""
    is_arc: bool


def is_its_entry(entry: dict[str, Any]) -> bool:
    return entry.get("stmemorybooks") is True or bool(_SIDE_ENTRY.search(as_text(entry.get("comment"))))


def memories(entries: list[dict[str, Any]]) -> list[Memory]:
    """Less those that a person switched off. A scene that an arc took over is off too, but still true."""
    by_uid: dict[str, Memory] = {}
    found = []
    written = (entry for entry in entries if entry.get("stmemorybooks") is True)
    for entry in sorted(written, key=_tier):
        parts = [by_uid.get(str(uid)) for uid in as_list(entry.get("stmbSourceEntryUids"))]
        memory = by_uid[str(entry.get("uid"))] = _memory(entry, [part for part in parts if part])
        superseded = any(entry.get(key) is not None for key in ("disabledBySummaryId", "disabledByArcId"))
        if memory.text and (not entry.get("disable") or (superseded and not memory.is_arc)):
            found.append(memory)
    return found


def side_entry(entry: dict[str, Any]) -> FileEntity | None:
    """A tracker or a clip, as lore."""
    title, is_one = _SIDE_ENTRY.subn("", as_text(entry.get("comment")))
    name = split_comment(title, ())[1]
    facts = tuple(
        line for line in fact_lines(as_text(entry.get("content")), name) if not line.startswith("===")
    )
    if not (is_one and name and facts):
        return None
    return FileEntity(
        name,
        ANY_OTHER_TYPE,
        facts,
        words(entry.get("key")),
        enabled=not entry.get("disable"),
        constant=entry.get("constant") is True,
        last_index=as_index(entry.get("STMB_tracker_lastMsgId")),
    )


def _tier(entry: dict[str, Any]) -> int:
    return as_index(entry.get("stmbSummaryTier")) or int(
        bool(entry.get("stmbSummary") or entry.get("stmbArc"))
    )


def _memory(entry: dict[str, Any], parts: list[Memory]) -> Memory:
    first, last = as_index(entry.get("STMB_start")), as_index(entry.get("STMB_end"))
    span = (first, last) if first is not None and last is not None and first <= last else None
    spans = [part.span for part in parts if part.span]
    chats = {part.chat for part in parts if part.chat}
    if spans and len(spans) == len(parts) and len(chats) <= 1:
        span = min(first for first, _ in spans), max(last for _, last in spans)
    return Memory(
        _NUMBER.sub("", one_line(as_text(entry.get("comment")))),
        as_text(entry.get("content")).strip(),
        span,
        as_text(entry.get("STMB_chatId")) or (chats.pop() if len(chats) == 1 else ""),
        _tier(entry) > 0,
    )
