"""Who is in a chat: characters, personas and groups, and who speaks next."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Annotated, Any, ClassVar, TypeVar

import regex
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from hitherto.errors import InvalidValueError
from hitherto.settings.refusals import bad_value, did_you_mean
from hitherto.text.clean import clean_json, spelled
from hitherto.text.names import is_title
from hitherto.text.story import split_message
from hitherto.text.words import content_words
from hitherto.timeline.messages import Message

# Characters, personas and groups as they are kept. Field names here are the stored format's too.


LONGEST_NAME = 200
MOST_MEMBERS = 500
_LONGEST_PICTURE = 200_000


def is_name(text: str) -> bool:
    return 0 < len(spelled(text)) <= LONGEST_NAME


def _checked_name(name: str) -> str:
    if not is_name(name):
        raise ValueError(f"a name has 1 to {LONGEST_NAME} characters")
    return spelled(name)


def _checked_picture(url: str) -> str:
    if url and not re.fullmatch(r"data:image/(png|jpeg|webp);base64,[A-Za-z0-9+/]+=*", url):
        raise ValueError("a picture is the data: URL of a PNG, JPEG or WebP")
    return url


Name = Annotated[str, AfterValidator(_checked_name)]


class Record(BaseModel):
    """What a library keeps under a name. Chats, profiles and lorebooks know it by that name."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_max_length=1_000_000)
    kind: ClassVar[str]

    name: Name


class Character(Record):
    """A card. Its fields are those of a V2 card's `data`."""

    kind = "character"

    description: str = ""
    personality: str = ""
    scenario: str = ""
    first_mes: str = ""
    alternate_greetings: tuple[str, ...] = ()
    mes_example: str = ""
    """Example dialogues, each after `<START>`."""
    system_prompt: str = ""
    """Takes the place of a prompt's `system`, for which `{{original}}` stands."""
    post_history_instructions: str = ""
    creator_notes: str = ""
    creator: str = ""
    character_version: str = ""
    tags: tuple[str, ...] = ()
    extensions: dict[str, Any] = {}
    picture: Annotated[str, AfterValidator(_checked_picture)] = Field(
        "", max_length=_LONGEST_PICTURE, repr=False
    )
    """A small portrait, as a `data:` URL."""
    foreign: dict[str, Any] = {}
    """What a card holds that Hitherto has no field for."""

    @property
    def nickname(self) -> str:
        """A V3 card's, for which `{{char}}` stands."""
        return spelled(name) if isinstance(name := self.foreign.get("nickname"), str) else ""

    @property
    def group_greetings(self) -> tuple[str, ...]:
        """A V3 card's greetings for group chats only."""
        texts = self.foreign.get("group_only_greetings")
        return tuple(text for text in texts if isinstance(text, str)) if isinstance(texts, list) else ()

    @property
    def note(self) -> dict[str, str]:
        """SillyTavern's Character's Note: its `prompt`, `depth` and `role`."""
        note = self.extensions.get("depth_prompt")
        return (
            {k: str(v) for k, v in note.items() if isinstance(v, str | int)} if isinstance(note, dict) else {}
        )


class Persona(Record):
    """Who the user is in a story."""

    kind = "persona"

    description: str = ""


class Group(Record):
    """Several characters in one chat. A member needs no card."""

    kind = "group"

    members: tuple[Name, ...]
    """In the order of their turns."""
    muted: tuple[Name, ...] = ()
    """They speak only when they are chosen."""
    memory_off: tuple[Name, ...] = ()
    """Their messages are in the window, but in no recap, fact or recall."""

    @field_validator("members")
    @classmethod
    def _each_once(cls, members: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        if not 0 < len(members) <= MOST_MEMBERS:
            raise ValueError(f"a group has 1 to {MOST_MEMBERS} members")
        if len(set(members)) < len(members):
            raise ValueError("a member is listed twice")
        if info.data.get("name") in members:
            raise ValueError("a member cannot have the group's name")
        return members


R = TypeVar("R", bound=Record)


def new_record(kind: type[R], values: Mapping[str, object]) -> R:
    record = _parsed(kind, values)
    _check_strangers(record, None)
    return record


def changed_record(old: R, changes: Mapping[str, object]) -> R:
    record = _parsed(type(old), {**old.model_dump(), **changes})
    if record.name != old.name:
        raise InvalidValueError(f"Bad name: chats know a {old.kind} by it, so it cannot change.")
    _check_strangers(record, old)
    return record


def _parsed(kind: type[R], values: Mapping[str, object]) -> R:
    clean = {}
    for field, value in values.items():
        if field not in kind.model_fields:
            hint = did_you_mean(field, kind.model_fields)
            raise InvalidValueError(f"A {kind.kind} has no field {field!r:.80}.{hint}")
        try:
            clean[field] = clean_json(value)
        except InvalidValueError as error:
            raise InvalidValueError(f"Bad {field}: {error}") from None
    try:
        return kind.model_validate(clean)
    except ValidationError as error:
        raise bad_value(error, kind.kind) from None


def _check_strangers(new: Record, old: Record | None) -> None:
    """Only a member can be added to these lists. One who has left may stay on them, since their messages do."""
    if isinstance(new, Group):
        for field in ("muted", "memory_off"):
            for name in getattr(new, field):
                if name not in (*new.members, *getattr(old, field, ())):
                    raise InvalidValueError(f"Bad {field}: {name!r:.80} is not a member.")


# Who speaks next in a group. It follows from the path alone, so swipes and branches have nothing to put right.


LOOK_BACK = 64
"""With no member among this many messages, the turns start again."""

# Not \b: in a script without capitals, such as Japanese, no space need follow a name.
_LABEL = r"(\*{0,2})\L<names>(?: \(whispering[^()\n]*\))?(?:\1[:：]|[:：]\1)"
_WITH_A_COLON = re.compile(r"^[^\n:：]*[:：]", re.MULTILINE)
_WHOLE_WORD = r"(?<![\p{Cased}\d])\L<names>(?![\p{Cased}\d\p{M}])"


def next_speaker(group: Group, recent: Sequence[Message], story_text: Callable[[Message], str]) -> str | None:
    """The first member whom the last message mentions, else the next in turn. None if all are muted.

    The user's whisper is answered by one who heard it, even if all of those are muted.
    """
    said = [m for m in recent if m.role in ("user", "assistant") and not m.forgotten]
    speakers = [name for m in said if m.role == "assistant" and (name := spelled(m.name)) in group.members]
    after = group.members.index(speakers[-1]) + 1 if speakers else 0
    candidates = [*group.members[after:], *group.members[:after]]
    if said:
        last, author = said[-1], spelled(said[-1].name)
        if last.swipe.tool_calls and author in group.members:
            return author  # Whoever called a tool answers with its result.
        heard = [name for name in candidates if not last.to or name in last.to]
        called = [name for name in _mentioned(group.members, story_text(last)) if name in heard]
        candidates[:0] = [name for name in (*called, *heard * (last.role == "user")) if name != author]
        if last.to and last.role == "user" and heard and set(heard) <= set(group.muted):
            return (called or heard)[0]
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


def without_own_name(reply: str, speaker: str) -> str:
    """A group's prompt puts names before its messages, and models follow suit: in part, in bold or in capitals."""
    label = _label(reply, 0, speaker, in_part=True)
    return reply[label.end() :] if label else reply


def own_turn(reply: str, speaker: str, others: Sequence[str], start: int = 0) -> tuple[str, str | None]:
    """A model may write other members' turns too. This is the speaker's first, and whose came before it.

    The others' cannot become their messages: they were written from this speaker's card and secrets.
    What precedes `start` stays.
    """
    turns = list(_turns(reply, speaker, others, start)) if others else []
    foreign = [(name, label.start()) for name, label in turns if name != speaker]
    if not foreign:
        return reply, None
    first, at = foreign[0]
    if at:
        return reply[:start] + reply[start:at].rstrip(), None
    begin = next((label.end() for name, label in turns if name == speaker), len(reply))
    end = next((at for _, at in foreign if at >= begin), None)
    return reply[begin:end].strip(), first


def _turns(
    reply: str, speaker: str, others: Sequence[str], start: int
) -> Iterator[tuple[str, "regex.Match[str]"]]:
    """The lines of the story that start with a member's name. A tracker may list members too."""
    cuts = cache(lambda: split_message(reply).cuts)
    for line in _WITH_A_COLON.finditer(reply, start):
        opening = line[0].casefold()
        for name in (speaker, *others):
            is_near = any(word in opening for word in name.casefold().split())  # A group may have hundreds.
            if is_near and (label := _label(reply, line.start(), name, in_part=name == speaker)):
                if not any(cut.start < label.end() - 1 and label.end() < cut.end for cut in cuts()):
                    yield name, label
                break


def _label(text: str, at: int, name: str, *, in_part: bool) -> "regex.Match[str] | None":
    """Another member's cuts the reply, so it takes their whole name: "Watch:" need not be the Night Watch."""
    names = [name, *filter(_is_a_name, name.split() if in_part else ())]
    return regex.match(_LABEL, text, regex.IGNORECASE, pos=at, names=names) if name else None


def _is_a_name(word: str) -> bool:
    return not word[0].islower() and bool(content_words(word)) and not is_title(word)
