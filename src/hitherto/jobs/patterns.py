"""Keeps a chat's derived recaps true to its patterns and to the members with memory off, which change from outside."""

from hitherto.jobs.open_chat import OpenChat
from hitherto.memory.spans import SCENE, Span
from hitherto.store.document_names import PATTERNS_USED
from hitherto.text.hashing import digest


def follow_patterns(chat: OpenChat) -> None:
    """Drop the recaps that were derived under other patterns. What a model wrote holds still: no key changes."""
    patterns = digest(*chat.settings.strip_patterns, *chat.memory_off)
    if chat.documents.get(PATTERNS_USED) == patterns:
        return
    for level in range(SCENE, chat.spans.top_level() + 1):
        for end in chat.spans.ends(level):
            chat.spans.clear_recap(Span(level, end))
    chat.documents.put(PATTERNS_USED, patterns)


def copy_to_branch(chat: OpenChat, branch: OpenChat) -> None:
    """The branch shares its parent's recaps, though it may load another profile."""
    branch.documents.put(PATTERNS_USED, chat.documents.get(PATTERNS_USED))
