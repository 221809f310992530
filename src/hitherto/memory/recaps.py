"""What memory is made of, and a person's edit of a recap. Field names here are the stored format's too."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from hitherto.errors import InvalidValueError
from hitherto.text.clean import clean_text, one_line
from hitherto.text.hashing import digest
from hitherto.timeline.messages import Message, Provenance, Role

# Every source and every line has a key, a hash of what it says. A line's `basis` is the keys of what it was written
# from, and it is valid while all of those are still there.


LineKind = Literal["written", "quote", "note"]


@dataclass(frozen=True, slots=True)
class Source:
    """A message as a writer sees it."""

    message_id: int
    key: int
    role: Role
    speaker: str
    text: str
    sent_at: datetime | None = None
    asides: tuple[str, ...] = ()
    """What it says out of character, without the brackets. `text` lacks it, and may be empty."""
    to: tuple[str, ...] = ()

    @classmethod
    def of(cls, message: Message) -> "Source":
        text = with_pictures_and_calls(message)
        return cls(
            message.id, message.key, message.role, message.speaker, text, message.sent_at, to=message.to
        )


def with_pictures_and_calls(message: Message) -> str:
    swipe = message.swipe
    calls = (json.dumps(call.get("function", call), ensure_ascii=False) for call in swipe.tool_calls)
    parts = [swipe.text, *("[image]" for _ in swipe.images), *(f"[tool call {call}]" for call in calls)]
    return "\n".join(part for part in parts if part)


@dataclass(frozen=True, slots=True)
class Line:
    """One statement of a recap, with the messages that it came from."""

    text: str
    message_ids: tuple[int, ...] = ()
    basis: tuple[int, ...] = field(default=(), repr=False)
    kind: LineKind = "written"
    """Written by a model or another program, quoted by the built-in writer, or a person's own note."""
    weight: float = field(default=1.0, repr=False)
    """How much it matters when not every line fits; 1 is ordinary."""
    flagged: bool = False
    """A note whose scene has changed since it was written."""

    @property
    def key(self) -> int:
        return digest(self.text, *self.basis)

    def quotes_any(self, message_ids: frozenset[int]) -> bool:
        return self.kind == "quote" and not message_ids.isdisjoint(self.message_ids)


def cite(text: str, sources: Iterable[Source], kind: LineKind = "written", weight: float = 1.0) -> Line:
    """A line that rests on messages."""
    keys = {source.message_id: source.key for source in sources}
    return Line(text, tuple(keys), tuple(keys.values()), kind, weight)


def derive(text: str, lines: Iterable[Line], weight: float = 1.0) -> Line:
    """A chapter's line, which rests on lines of the recaps below it."""
    cited = {line.key: line for line in lines}
    message_ids = dict.fromkeys(id_ for line in cited.values() for id_ in line.message_ids)
    return Line(text, tuple(message_ids), tuple(cited), "written", weight)


def join_lines(lines: Iterable[Line]) -> str:
    return "\n".join(line.text for line in lines)


@dataclass(frozen=True, slots=True)
class Fact:
    """One small statement about a person, place or thing, which stands until a later one makes it untrue."""

    entity: str
    attribute: str
    """Its topic, in a word or two."""
    line: Line
    """A sentence that can stand alone, with its sources."""
    entity_type: str = "lore"
    aliases: tuple[str, ...] = ()
    cues: tuple[str, ...] = field(default=(), repr=False)
    """Words that a later turn might use when it is needed. They are searched, and never sent."""
    said_at: datetime | None = None
    known_to: tuple[str, ...] = ()
    """Empty, unless the story keeps it from someone."""
    is_change: bool = field(default=False, repr=False)
    """Its writer saw that something was otherwise before."""
    is_out: bool = field(default=False, repr=False)
    """It tells a secret that has come out before everyone."""

    @property
    def id(self) -> int:
        """The same in every branch that has it."""
        return self.line.key

    @property
    def text(self) -> str:
        """The statement."""
        return self.line.text

    @property
    def about(self) -> str:
        """The name of whom or what it is about."""
        return self.entity

    @property
    def message_ids(self) -> tuple[int, ...]:
        """The messages that it came from."""
        return self.line.message_ids


INSTRUCTION, RETCON = "instruction", "retcon"
"""The types of what was said out of character and is sent on every turn."""


LOOSE_NOTES = "Notes"
"""The entry of a person's facts that name nobody."""


def aside_fact(line: Line, kind: str) -> Fact:
    """An INSTRUCTION or a RETCON. Each has a topic of its own, so that none replaces another unasked."""
    return Fact(f"{kind.capitalize()}s", f"{kind} {line.key % 10**6}", line, kind)


@dataclass(frozen=True, slots=True)
class Draft:
    """What a writer makes of a scene, or of the recaps in a chapter."""

    title: str
    lines: tuple[Line, ...]
    facts: tuple[Fact, ...] = ()
    message_recaps: tuple[Line, ...] = ()
    """Each recaps the first message that it cites."""
    dropped: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """What a model wrote and the check refused. Only a person sees it. Like the title, it rests on everything."""


@dataclass(frozen=True, slots=True)
class Artifact:
    """One stored version of a scene's or a chapter's recap. It never changes."""

    draft: Draft
    inputs: tuple[int, ...]
    """The keys of everything that it was written from, cited or not."""
    provenance: Provenance
    untold: tuple[int, ...] = ()
    """The keys that its erased lines rested on."""
    erased: tuple[int, ...] = ()
    """Hashes of its erased lines, if it was imported. They keep another program's copies out of an export."""

    @property
    def statements(self) -> tuple[Line, ...]:
        return *self.draft.lines, *(fact.line for fact in self.draft.facts), *self.draft.message_recaps


@dataclass(frozen=True, slots=True)
class KnownEntity:
    name: str
    entity_type: str
    aliases: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    is_established: bool = False
    """No one message's change would take it away. So a line may name it where its scene says only "she" or "it"."""


@dataclass(frozen=True, slots=True)
class Hints:
    """What came earlier on the same path. Hints help a writer with names; nothing may rest on them."""

    previous: tuple[Line, ...] = ()
    entities: tuple[KnownEntity, ...] = ()
    look_alikes: "tuple[LookAlikes, ...]" = ()
    cast: tuple[str, ...] = ()
    """A group's user and members."""


@dataclass(frozen=True, slots=True)
class LookAlikes:
    """A fact, and older ones that it may have made untrue."""

    new: Fact
    older: tuple[Fact, ...]


# A person's edit of a recap.


MAX_RECAP_CHARACTERS = 100_000
_NOTE_WEIGHT = 3.0


def note_line(text: str) -> Line:
    return Line(text, kind="note", weight=_NOTE_WEIGHT)


def recap_rows(text: str) -> list[str]:
    """The statements of a recap as a person typed it."""
    if len(text := clean_text(text)) > MAX_RECAP_CHARACTERS:
        raise InvalidValueError(f"A recap holds at most {MAX_RECAP_CHARACTERS:,} characters.")
    return list(dict.fromkeys(one_line(row) for row in text.splitlines() if row.strip()))
