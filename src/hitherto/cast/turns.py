"""Who speaks next in a group. It follows from the path alone, so swipes and branches have nothing to put right."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

import regex

from hitherto.cast.records import Group
from hitherto.text.clean import spelled
from hitherto.text.names import is_title
from hitherto.text.words import content_words
from hitherto.timeline.messages import Message

LOOK_BACK = 64
"""With no member among this many messages, the turns start again."""

# Not \b: in a script without capitals, such as Japanese, no space need follow a name.
_WHOLE_WORD = r"(?<![\p{Cased}\d])\L<names>(?![\p{Cased}\d\p{M}])"


def next_speaker(group: Group, recent: Sequence[Message], stripped: Callable[[str], str]) -> str | None:
    """The first member whom the last message mentions, else the next in turn. None if all are muted."""
    said = [m for m in recent if m.role in ("user", "assistant") and not m.forgotten]
    speakers = [name for m in said if m.role == "assistant" and (name := spelled(m.name)) in group.members]
    after = group.members.index(speakers[-1]) + 1 if speakers else 0
    candidates = [*group.members[after:], *group.members[:after]]
    if said:
        last, author = said[-1], spelled(said[-1].name)
        if last.swipe.tool_calls and author in group.members:
            return author  # Whoever called a tool answers with its result.
        candidates[:0] = [name for name in _mentioned(group.members, stripped(last.text)) if name != author]
    return next((name for name in candidates if name not in group.muted), None)


def _mentioned(members: Sequence[str], text: str) -> list[str]:
    """In the order of the text, by a whole name or by a word of it that no other member has."""
    words = [(word.casefold(), name) for name in members for word in set(name.split()) if _is_a_name(word)]
    uses = Counter(word for word, _ in words)
    called = {word: name for word, name in words if uses[word] == 1} | {n.casefold(): n for n in members}
    flags = regex.IGNORECASE | regex.FULLCASE
    found = regex.findall(_WHOLE_WORD, unicodedata.normalize("NFC", text), flags, names=list(called))
    # "will you" does not call Will, but "tobin?" calls Tobin.
    named = (called.get(word.casefold()) for word in found if not word.islower() or content_words(word))
    return [name for name in named if name]


def _is_a_name(word: str) -> bool:
    return not word[0].islower() and bool(content_words(word)) and not is_title(word)
