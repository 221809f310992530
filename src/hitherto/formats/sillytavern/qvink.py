"""The summary that qvink's MessageSummarize keeps on a message."""

from typing import Any

from hitherto.formats.loose import as_dict, as_text

BLOCK = "qvink_memory"
_WORD = 0xFFFFFFFF


def message_data(extra: dict[str, Any]) -> dict[str, Any]:
    """What was paid for or decided. Its `include` and `lagging` only follow its budget."""
    block = as_dict(extra.get(BLOCK))
    data: dict[str, Any] = {key: True for key in ("remember", "edited") if block.get(key) is True}
    if block.get("exclude") is True and "remember" not in data:
        data["exclude"] = True
    return data | {key: block[key] for key in ("memory", "error") if as_text(block.get(key)).strip()}


def is_current(extra: dict[str, Any], text: str) -> bool:
    """Whether the summary is of this wording. One that was written by hand may have no hash."""
    written_from = as_dict(extra.get(BLOCK)).get("hash")
    return not written_from or written_from == text_hash(text)


def text_hash(text: str) -> int:
    """cyrb53 over UTF-16 units, which is SillyTavern's hash of a string."""
    low, high = 0xDEADBEEF, 0x41C6CE57
    for unit in memoryview(text.encode("utf-16")[2:]).cast("H"):
        low = (low ^ unit) * 2654435761 & _WORD
        high = (high ^ unit) * 1597334677 & _WORD
    low = _mixed(low, high)
    return (_mixed(high, low) & 0x1FFFFF) << 32 | low


def _mixed(one: int, other: int) -> int:
    return ((one ^ one >> 16) * 2246822507 ^ (other ^ other >> 13) * 3266489909) & _WORD
