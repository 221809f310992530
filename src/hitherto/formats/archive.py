"""The parts of an archive, and their reader. Field names here are the format's; see docs/backup.md."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import ConfigDict, Field, ValidationError, with_config

from hitherto.errors import FileError
from hitherto.formats.json_records import check_count
from hitherto.memory.erasing import cites_deleted, without_deleted
from hitherto.memory.hiding import StoredChat, Version, secrets_in
from hitherto.memory.recaps import Artifact, Line
from hitherto.memory.spans import RUNNING, SCENE, Recap
from hitherto.memory.validity import Choice
from hitherto.store.chats import ChatKind
from hitherto.text.clean import clean_json, clean_text, one_line
from hitherto.text.json_types import JsonType
from hitherto.timeline.alignment import Seen
from hitherto.timeline.messages import Message
from hitherto.timeline.old_fingerprints import with_old_fingerprints

T = TypeVar("T")

FORMAT, VERSION = "hitherto", 3
WITH_LIKENESSES = 2
"""The version whose keys ignore case and punctuation."""
VERSIONS = (WITH_LIKENESSES, VERSION)
HEAD_KEY = "head"
LARGEST_NUMBER = 2**53
_TOP_LEVEL = 16

ChatId = Annotated[str, Field(pattern=r"^[0-9a-f]{12}$")]
Number = Annotated[int, Field(ge=0, le=LARGEST_NUMBER)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Level = Annotated[int, Field(ge=RUNNING, le=_TOP_LEVEL)]
Seconds = Annotated[float, Field(ge=0, le=2**36)]

_finite = with_config(ConfigDict(allow_inf_nan=False))


@dataclass(frozen=True, slots=True)
class Head:
    format: str
    version: int
    family: ChatId
    chats: Annotated[tuple[ChatId, ...], Field(min_length=1)]
    """Oldest first."""
    parts: tuple[str, ...]
    """The keys of all the others, so that a missing one is noticed."""


@dataclass(frozen=True, slots=True)
class Job:
    level: Level
    position: Number
    regenerate: bool = False
    cancelled: bool = False
    attempts: Count = 0
    error: str | None = None
    outage: bool = False


@dataclass(frozen=True, slots=True)
class Queue:
    """Without the go-ahead for a backlog, which a file must not be able to give."""

    paused: bool = False
    calls: Number = 0
    input_tokens: Number = 0
    output_tokens: Number = 0
    cap_start: Number = 0


@dataclass(frozen=True, slots=True)
class Row:
    """The columns of the chat's own row that travel."""

    title: Annotated[str, Field(min_length=1)]
    character: str
    user_name: str
    memory_enabled: bool | None
    kind: ChatKind
    parent_id: ChatId | None
    cut_id: Number | None
    key: str | None
    origin: str | None
    last_position: Number
    detect_after: Number
    created_at: Seconds
    updated_at: Seconds


@_finite
@dataclass(frozen=True, slots=True)
class Details:
    row: Row
    memory_on: bool
    """As it came out with the library's switch."""
    profile: Annotated[str, Field(pattern=r"\S")]
    """The name of the one that it loaded."""
    profile_assigned: bool = False
    lorebooks: tuple[str, ...] = ()
    """All that were in force, whatever they were attached to, by rank."""
    pins: tuple[tuple[Number, Line | None], ...] = ()
    jobs: tuple[Job, ...] = ()
    queue: Queue = Queue()


@dataclass(frozen=True, slots=True)
class SharedMessage:
    """The same as an older chat has at this position."""

    position: Number
    shared_with: ChatId
    hidden: bool = False
    forgotten: bool = False


@dataclass(frozen=True, slots=True)
class StoredSpan:
    level: Annotated[Level, Field(ge=SCENE)]
    end: Number
    name: str = ""
    by_person: bool = False
    recap: Recap | None = None
    shared_with: ChatId | None = None
    """An older chat that has the recap."""
    tokens: Count = 0
    input_count: Count = 0
    unwritten: bool = False


@dataclass(frozen=True, slots=True)
class StoredLink:
    level: Level
    position: Number
    artifact_id: Annotated[Number, Field(gt=0)]
    """A later version has a higher one."""
    choice: Choice = "none"
    artifact: Artifact | None = None
    """None if an older chat has it."""


@with_config(ConfigDict(allow_inf_nan=False, ser_json_bytes="base64", val_json_bytes="base64"))
@dataclass(frozen=True, slots=True)
class Stretch:
    """All that one chat has in a range of positions."""

    messages: tuple[Message, ...] = ()
    shared: tuple[SharedMessage, ...] = ()
    spans: tuple[StoredSpan, ...] = ()
    links: tuple[StoredLink, ...] = ()
    vectors: tuple[tuple[Number, str, bytes], ...] = ()
    """Each with its message's position and its embedding model."""
    checksum: int = 0


class Shape(JsonType[T]):
    def __init__(self, kind: type[T], *, exact: bool = False) -> None:
        """`exact` is for values that are stored as they came: no conversion, and no unknown field."""
        super().__init__(kind)
        self._exact = exact

    def load(self, key: str, text: str) -> T:
        try:
            return self.parse(text, strict=self._exact, extra="forbid" if self._exact else None)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise damaged(key, f"{place:.80}: {first['msg']:.120}".removeprefix(": ")) from None


HEAD, DETAILS, STRETCH = Shape(Head), Shape(Details), Shape(Stretch)


def checksum(stretch: Stretch) -> int:
    """Tells whether its derived recaps can be trusted. It is no defence against forgery."""
    return zlib.crc32(STRETCH.dump(replace(stretch, checksum=0)).encode())


def chat_key(chat_id: str, section: Literal["details", "stretch", "document"], name: object = None) -> str:
    return f"chat/{chat_id}/{section}" + ("" if name is None else f"/{name}")


def library_key(kind: str, name: str) -> str:
    return f"library/{kind}/{name}"


def damaged(key: str, cause: str) -> FileError:
    return FileError(one_line(clean_text(f"is a damaged archive. Part {key:.80}: {cause.rstrip('.')}.")))


def check_version(version: object, known: tuple[int, ...] = VERSIONS) -> None:
    if version not in known:
        newer = isinstance(version, int) and version > VERSION
        raise FileError(
            f"is in version {version!r:.20} of Hitherto's format, and this Hitherto reads up to version {VERSION}."
            + (" Upgrade Hitherto to read it." if newer else "")
        )


# Reads an archive's parts. They come from outside, so every reference must lead to the archive itself.


_LAST_SEEN = Shape(list[Seen], exact=True)
_WITHOUT_A_CHAT = (
    *("character", "persona", "group", "lorebook", "character_lorebooks", "profile", "pools/characters"),
    *("option/profiles", "option/memory_switch", "option/default_persona", "option/lorebooks"),
)


class Step(NamedTuple):
    """A message on a chat's path."""

    message: int
    """An index into the archive's messages."""
    hidden: bool
    forgotten: bool


@dataclass(slots=True)
class ArchivedChat:
    id: str
    details: Details
    documents: dict[str, Any] = field(default_factory=dict)
    path: dict[int, Step] = field(default_factory=dict)
    """By position, in order."""
    spans: dict[tuple[int, int], StoredSpan] = field(default_factory=dict)
    """By level and end."""
    recaps: dict[tuple[int, int], int] = field(default_factory=dict)
    """For each derived span, an index into the archive's recaps."""
    links: list[StoredLink] = field(default_factory=list)


@dataclass(slots=True)
class Archive:
    """As in the store, each text is here once, and chats point to it."""

    family: str
    chats: dict[str, ArchivedChat] = field(default_factory=dict)
    messages: list[Message] = field(default_factory=list)
    vectors: dict[int, tuple[str, bytes]] = field(default_factory=dict)
    recaps: list[Recap] = field(default_factory=list)
    artifacts: dict[int, Artifact] = field(default_factory=dict)
    belongings: dict[tuple[str, str], Any] = field(default_factory=dict)
    """What the chats use of their library, by kind and name."""
    edited: bool = False

    def ancestors(self, chat_id: str) -> Iterator[str]:
        """Those in the archive, the nearest first."""
        for _ in self.chats:
            if (parent := self.chats[chat_id].details.row.parent_id) is None or parent not in self.chats:
                return
            yield (chat_id := parent)
        raise damaged(chat_key(chat_id, "details"), "the chat is its own ancestor")


def read_parts(parts: Any) -> Archive:
    """From keys to JSON text, in any order. Parts that the head does not list are passed over."""
    if not isinstance(parts, Mapping):
        raise FileError("is a damaged archive: its parts are not an object.")
    if isinstance(fields := _value(parts, HEAD_KEY), dict):
        check_version(fields.get("version"))
    head = HEAD.load(HEAD_KEY, _text(parts, HEAD_KEY))
    archive = Archive(head.family)
    keys: defaultdict[tuple[str, ...], list[tuple[str, str]]] = defaultdict(list)
    for key in dict.fromkeys(head.parts):
        match key.split("/"):
            case ["library", kind, _, *_]:
                archive.belongings[kind, key.split("/", 2)[2]] = _value(parts, key)
            case ["chat", chat_id, section, *name]:
                keys[chat_id, section].append((key, "/".join(name)))
    for chat_id in dict.fromkeys(head.chats):
        key = chat_key(chat_id, "details")
        chat = ArchivedChat(chat_id, DETAILS.load(key, _text(parts, key)))
        chat.documents = {name: _value(parts, key) for key, name in keys[chat_id, "document"]}
        for key, _ in keys[chat_id, "stretch"]:
            _add_stretch(archive, chat, key, STRETCH.load(key, _text(parts, key)))
        chat.path = dict(sorted(chat.path.items()))
        if fault := _fault_in_chat(archive, chat):
            raise damaged(chat_key(chat_id, "details"), fault)
        archive.chats[chat_id] = chat
    if len({m.id for m in archive.messages}) < len({(m.id, m.position) for m in archive.messages}):
        raise damaged(HEAD_KEY, "one message id is at two positions")
    for chat in archive.chats.values():
        list(archive.ancestors(chat.id))
        if archive.edited or not _recaps_are_its_own(archive, chat):
            chat.recaps.clear()
    if head.version == WITH_LIKENESSES:
        _bring_up_to_date(archive)
    return archive


def is_a_belonging(kind: str, name: str) -> bool:
    """Whether an export of all chats has this document of the library."""
    return kind in _WITHOUT_A_CHAT or f"{kind}/{name}" in _WITHOUT_A_CHAT


def read_belongings(parts: Mapping[str, Any]) -> Archive:
    """An archive with no chat, from the end of an export of all chats."""
    archive = Archive("")
    for key in parts:
        kind, _, name = key.partition("/")
        if is_a_belonging(kind, name) and (value := _value(parts, key)) is not None:
            archive.belongings[kind, name] = value
    return archive


def _bring_up_to_date(archive: Archive) -> None:
    """As migrations 0003 and 0005 do for a library."""
    archive.messages = [
        replace(m, swipes=with_old_fingerprints(m.swipes, m.selected)) for m in archive.messages
    ]
    ids = {message.id for message in archive.messages}
    archive.artifacts = {id_: without_deleted(artifact, ids) for id_, artifact in archive.artifacts.items()}
    for chat in archive.chats.values():
        pins = tuple((at, line) for at, line in chat.details.pins if not (line and cites_deleted(line, ids)))
        chat.details = replace(chat.details, pins=pins)
        chat.documents["upgraded_at"] = chat.details.row.last_position
    chats = list(archive.chats.values())
    for chat, positions in zip(chats, secrets_in([_as_stored(archive, chat) for chat in chats]), strict=True):
        if positions:
            chat.path |= {at: chat.path[at]._replace(forgotten=True) for at in positions}
            chat.documents["hidden_there"] = positions
            chat.recaps.clear()


def _as_stored(archive: Archive, chat: ArchivedChat) -> StoredChat:
    if not any(step.hidden for step in chat.path.values()):
        return StoredChat((), (), ())
    return StoredChat(
        [
            replace(archive.messages[at], hidden=hidden, forgotten=gone)
            for at, hidden, gone in chat.path.values()
        ],
        _LAST_SEEN.load(
            chat_key(chat.id, "document", "last_seen"), json.dumps(chat.documents.get("last_seen", []))
        ),
        [Version(link.level, link.position, archive.artifacts[link.artifact_id]) for link in chat.links],
    )


def _text(parts: Mapping[str, Any], key: str) -> str:
    if not isinstance(text := parts.get(key), str):
        raise damaged(key, "it is missing")
    return text


def _value(parts: Mapping[str, Any], key: str) -> Any:
    try:
        return clean_json(json.loads(_text(parts, key)))
    except (ValueError, RecursionError):
        raise damaged(key, "it is not JSON that can be read") from None


def _add_stretch(archive: Archive, chat: ArchivedChat, key: str, stretch: Stretch) -> None:
    steps = []
    for message in stretch.messages:
        if fault := _fault_in_message(message):
            raise damaged(key, f"a message {fault}")
        steps.append((message.position, Step(len(archive.messages), message.hidden, message.forgotten)))
        archive.messages.append(message)
    check_count(len(archive.messages))
    own = dict(steps)
    try:
        for position, model, vectors in stretch.vectors:
            archive.vectors[own[position].message] = model, vectors
        for shared in stretch.shared:
            theirs = archive.chats[shared.shared_with].path[shared.position]
            steps.append((shared.position, Step(theirs.message, shared.hidden, shared.forgotten)))
        for span in stretch.spans:
            place = span.level, span.end
            chat.spans[place] = span
            if span.recap is not None:
                chat.recaps[place] = len(archive.recaps)
                archive.recaps.append(span.recap)
            elif span.shared_with is not None:
                chat.recaps[place] = archive.chats[span.shared_with].recaps[place]
        for link in stretch.links:
            archive.artifacts.setdefault(
                link.artifact_id, link.artifact or archive.artifacts[link.artifact_id]
            )
    except KeyError:
        raise damaged(key, "it points to something that is not in the archive") from None
    chat.links += stretch.links
    expected = len(chat.path) + len(steps)
    chat.path.update(steps)
    if len(chat.path) != expected:
        raise damaged(key, "two messages have one position")
    archive.edited |= stretch.checksum != checksum(stretch)


def _fault_in_message(message: Message) -> str | None:
    if not all(0 < number <= LARGEST_NUMBER for number in (message.id, message.identity, message.position)):
        return "has no usable id or position"
    if not 0 <= message.selected < len(message.swipes):
        return "lacks its selected swipe"
    if any(swipe.sent_at and swipe.sent_at.tzinfo is None for swipe in message.swipes):
        return "has a time with no zone"
    return None


def _fault_in_chat(archive: Archive, chat: ArchivedChat) -> str | None:
    positions = [*chat.path, *(end for _, end in chat.spans), *(link.position for link in chat.links)]
    if max(positions, default=0) > chat.details.row.last_position:
        return "something lies past the chat's last position"
    if any(level > SCENE and (level - 1, end) not in chat.spans for level, end in chat.spans):
        return "a chapter ends where none of its parts does"
    if any(a == b for a, b in pairwise(sorted(link.artifact_id for link in chat.links))):
        return "a version of a recap is listed twice"
    return None


def _recaps_are_its_own(archive: Archive, chat: ArchivedChat) -> bool:
    held = {None, *(link.artifact_id for link in chat.links)}
    ids = {position: archive.messages[step.message].id for position, step in chat.path.items()}
    return all(
        recap.artifact_id in held
        and ids.get(recap.extent.first_position) == recap.extent.first_id
        and ids.get(recap.extent.last_position) == recap.extent.last_id
        for recap in map(archive.recaps.__getitem__, chat.recaps.values())
    )
