"""What a chat holds, as hashes that are the same in any library, to tell whether one copy has all of another."""

import json
from dataclasses import replace
from typing import NamedTuple

from hitherto.archive.renumbering import renumbered
from hitherto.formats.archive import Archive, ArchivedChat
from hitherto.formats.archive_parts import Shape
from hitherto.memory.recaps import Artifact
from hitherto.store import document_names as names
from hitherto.text.hashing import digest
from hitherto.timeline.messages import Message

_MESSAGE, _ARTIFACT = Shape(Message), Shape(Artifact)
_BOOKKEEPING = {names.PATTERNS_USED, names.FOLLOWER, names.ATTACHED_LOREBOOKS, names.TURNS_TAKEN}
"""Documents that change without a person's doing."""
_FOLLOWING = {
    *(names.LAST_SEEN, names.LINES_SKIPPED, names.COMPANION_BASE, names.PROXY_VIEW, names.OF_A_LARGE_IMPORT),
    *(names.SCENES_SEEN, names.MEMORY_SEEN, names.BOOK_SEEN, names.METADATA_SEEN),
}
"""Those that change as a chat follows a file or another program. They count in the mark, since marks are stored."""


class Content(NamedTuple):
    items: frozenset[int]
    mark: int
    """Tells this very copy from any other."""


def contents(archive: Archive) -> dict[str, Content]:
    """By chat id. What is derived or detected does not count."""
    bare = renumbered(archive, lambda _: 0)
    messages = [digest(_MESSAGE.dump(_without_flags(message))) for message in bare.messages]
    artifacts = {id_: digest(_ARTIFACT.dump(artifact)) for id_, artifact in bare.artifacts.items()}

    def of(chat: ArchivedChat) -> Content:
        documents = {
            name: digest(name, json.dumps(value, sort_keys=True))
            for name, value in chat.documents.items()
            if name not in _BOOKKEEPING
        }
        items: list[tuple[object, ...]] = [
            *((messages[step.message], step.hidden, step.forgotten) for step in chat.path.values()),
            *((link.level, link.position, link.choice, artifacts[link.artifact_id]) for link in chat.links),
            *((*place, span.name) for place, span in chat.spans.items() if span.by_person or span.name),
            *(("pin", position, line and line.key) for position, line in chat.details.pins),
        ]
        if removed_break := chat.details.row.detect_after:
            items.append(("detect_after", removed_break))
        everything = frozenset(digest(*item) for item in items).union(documents.values())
        following = {hash_ for name, hash_ in documents.items() if _is_following(name)}
        return Content(everything - following, digest(*sorted(everything)))

    return {id_: of(chat) for id_, chat in bare.chats.items()}


def _is_following(document: str) -> bool:
    return document in _FOLLOWING or document.startswith(names.CLUE_PREFIX)


def _without_flags(message: Message) -> Message:
    return replace(message, hidden=False, forgotten=False) if message.hidden or message.forgotten else message
