"""Hitherto's own JSON: one chat for any program to read, and from version 2 on an archive's parts after it."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from pydantic import AwareDatetime, BaseModel, Field, ValidationError
from pydantic_core import from_json, to_json

from hitherto.errors import FileError
from hitherto.formats.archive import FORMAT, VERSION, VERSIONS, Archive, check_version, damaged, read_parts
from hitherto.formats.chat_file import ChatFile, FileScene
from hitherto.formats.json_records import Records
from hitherto.formats.loose import format_date
from hitherto.memory.message_recaps import own_recap, recap_holds
from hitherto.memory.recaps import Line
from hitherto.memory.story import LoreEntry, Scene, Story
from hitherto.text.clean import one_line
from hitherto.text.hashing import digest
from hitherto.timeline.messages import Message, MessageRecap, Provenance, Role, Swipe, Writer

# The recap alone, as JSON.


def recap_json(story: Story) -> dict[str, Any]:
    return {
        "title": story.title,
        "messages": len(story.messages),
        "running_recap": story.running_recap.text,
        "scenes": [scene_json(scene) for scene in story.scenes],
        "lore": [lore_json(entry) for entry in story.lore],
    }


def scene_json(scene: Scene) -> dict[str, Any]:
    return {
        "title": scene.title,
        "recap": scene.recap,
        "first_id": scene.first_id,
        "last_id": scene.last_id,
        "messages": scene.message_count,
        "named": scene.named,
        "closed": scene.closed,
        "writer": scene.writer,
        "lines": [line_json(line) for line in scene.lines],
    }


def lore_json(entry: LoreEntry) -> dict[str, Any]:
    return {
        "name": entry.name,
        "type": entry.type,
        "aliases": list(entry.aliases),
        "text": entry.text,
        "facts": [{"attribute": fact.attribute, **line_json(fact.line)} for fact in entry.facts],
    }


def line_json(line: Line) -> dict[str, Any]:
    return {"text": line.text, "kind": line.kind, "message_ids": list(line.message_ids)}


# An archive's parts inside Hitherto's file, where they leave out the words that its `messages` have already.


_WORDS = ("text", "reasoning", "images")
_TIMES = ("sent_at", "created_at")


def _render_parts(parts: Mapping[str, str], listed: Sequence[dict[str, Any]]) -> str:
    """The file's last two fields."""
    words = {message["id"]: json.loads(json.dumps(_words(message))) for message in listed}
    lines = []
    for key, text in parts.items():
        if _is_stretch(key):
            stretch = from_json(text, cache_strings=False)
            for message in stretch.get("messages", ()):
                if words.get(message["id"]) == _words(message):
                    message |= {"swipes": _without_words(message), "listed": True}
            text = to_json(stretch).decode()
        lines.append(f"    {json.dumps(key, ensure_ascii=False)}: {text}")
    body = ",\n".join(lines)
    return f'  "outline": {_outline(listed)},\n  "parts": {{\n{body}\n  }}'


def fits(envelope: Mapping[str, Any], listed: Sequence[Any]) -> bool:
    """Whether the messages are still those that the parts were written with, but for their words."""
    try:
        return isinstance(envelope.get("parts"), dict) and envelope.get("outline") == _outline(listed)
    except (KeyError, TypeError, AttributeError):
        return False


def _read_parts(envelope: Mapping[str, Any], listed: Sequence[Any]) -> dict[str, str]:
    """Of a file that `fits`."""
    parts = {}
    words = {str(message.get("id")): _words(message) for message in listed}
    for key, value in envelope["parts"].items():
        try:
            if _is_stretch(key) and "messages" in value:
                value = value | {"messages": [_with_words(message, words) for message in value["messages"]]}
        except (KeyError, TypeError, AttributeError, ValueError):
            raise damaged(key, "its messages do not match the file's list of messages") from None
        parts[key] = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return parts


def _is_stretch(key: str) -> bool:
    return key.startswith("chat/") and key.split("/")[2:3] == ["stretch"]


def _words(message: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [{name: swipe[name] for name in _WORDS if name in swipe} for swipe in message["swipes"]]


def _without_words(message: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [
        {name: value for name, value in swipe.items() if name not in _WORDS} for swipe in message["swipes"]
    ]


def _with_words(message: dict[str, Any], words: Mapping[str, list[dict[str, Any]]]) -> dict[str, Any]:
    if not message.get("listed"):
        return message
    pairs = zip(message["swipes"], words[str(message["id"])], strict=True)
    return message | {"swipes": [swipe | said for swipe, said in pairs]}


def _outline(listed: Sequence[Any]) -> int:
    return digest(*(json.dumps(_however_spelled(m | {"swipes": _without_words(m)})) for m in listed))


def _however_spelled(value: Any, name: str = "") -> Any:
    """A program that saves the file again may order keys, and write numbers and times, in its own way."""
    if isinstance(value, dict):
        return [(key, _however_spelled(value[key], key)) for key in sorted(value)]
    if isinstance(value, list | tuple):
        return [_however_spelled(item) for item in value]
    if isinstance(value, str) and name in _TIMES:
        with suppress(ValueError):
            if (moment := datetime.fromisoformat(value)).tzinfo:
                return moment.timestamp()
    return int(value) if isinstance(value, float) and value.is_integer() else value


# The file's layout is documented in docs/backup.md, and a change needs a new version.


_WITHOUT_PARTS = 1
_NOT_WHOLE = (
    "The file is damaged or its list of messages was changed, so only its messages and scenes were read:"
    " no branches, lore, pins or older versions."
)


class _Recap(BaseModel):
    value: Any
    writer: Writer = "imported"
    chosen: bool = False
    created_at: AwareDatetime | None = None
    model: str = ""
    profile: str = ""
    settings_hash: str = ""
    prefill: str = ""
    reasoning: str = ""


class _Swipe(BaseModel):
    text: str
    sent_at: AwareDatetime | None = None
    reasoning: str = ""
    images: tuple[str, ...] = ()
    tool_calls: tuple[dict[str, Any], ...] = ()
    tool_call_id: str | None = None
    data: dict[str, Any] = Field(default_factory=dict)
    recaps: tuple[_Recap, ...] = ()
    foreign: dict[str, Any] = Field(default_factory=dict)


class _Message(BaseModel):
    id: int
    role: Role
    name: str = ""
    user_id: str | None = None
    hidden: bool = False
    forgotten: bool = False
    to: tuple[str, ...] = ()
    selected: int = 0
    swipes: tuple[_Swipe, ...]
    foreign: dict[str, Any] = Field(default_factory=dict)


class _Line(BaseModel):
    text: str
    kind: str = "written"
    message_ids: tuple[int, ...] = ()


class _Scene(BaseModel):
    last_id: int
    title: str = ""
    recap: str = ""
    closed: bool = True
    writer: Writer = "imported"
    named: bool = False
    lines: tuple[_Line, ...] = ()


class _Chat(BaseModel):
    title: str = ""
    character: str = ""
    user: str = ""
    memory_enabled: bool | None = None
    scenes: tuple[_Scene, ...] = ()
    foreign: dict[str, Any] = Field(default_factory=dict)


def render(story: Story, parts: Mapping[str, str] | None = None) -> str:
    sections = [
        {
            "title": one.title,
            "first_id": one.first_id,
            "last_id": one.last_id,
            "lines": list(map(line_json, one.lines)),
        }
        for one in story.running_recap.sections
    ]
    head = {
        "format": FORMAT,
        "version": _WITHOUT_PARTS if parts is None else VERSION,
        "title": story.title,
        "character": story.character,
        "user": story.user,
        "memory_enabled": story.memory_enabled,
        "running_recap": {"text": story.running_recap.text, "sections": sections},
        "scenes": [scene_json(scene) for scene in story.scenes],
        "lore": [lore_json(entry) for entry in story.lore],
        "foreign": story.foreign,
    }
    # Messages take a line each, so that damage to the file costs only the lines that it hits.
    fields = "".join(f"  {_dump(key)}: {_dump(value)},\n" for key, value in head.items())
    listed = [_message_json(message, story) for message in story.messages]
    messages = ",\n".join(f"    {_dump(message)}" for message in listed)
    rest = "" if parts is None else f",\n{_render_parts(parts, listed)}"
    return f'{{\n{fields}  "messages": [\n{messages}\n  ]{rest}\n}}\n'


def is_its_file(records: Records) -> bool:
    return records.envelope.get("format") == FORMAT


def read_archive(records: Records) -> Archive | None:
    """None for a file that has no parts, or is not whole. `read` then gets what there is to get."""
    envelope, listed = records.envelope, records.values
    if envelope.get("version") not in VERSIONS or records.problems or not fits(envelope, listed):
        return None
    return read_parts(_read_parts(envelope, listed))


def read(records: Records, title: str) -> ChatFile:
    version = records.envelope.get("version")
    check_version(version, (_WITHOUT_PARTS, *VERSIONS))
    losses = () if version == _WITHOUT_PARTS else (_NOT_WHOLE,)
    try:
        chat = _Chat.model_validate(records.envelope)
    except ValidationError as error:
        raise FileError(f"is a damaged Hitherto export. {_cause(error)}") from None
    messages: list[Message] = []
    index_of = {}
    for index, value in enumerate(records.values):
        try:
            item = _Message.model_validate(value)
        except ValidationError as error:
            records.skip(index, _cause(error))
            continue
        if not 0 <= item.selected < len(item.swipes):
            records.skip(index, f"It has no swipe {item.selected}.")
            continue
        index_of[item.id] = len(messages)
        swipes = tuple(map(_swipe, item.swipes))
        messages.append(
            Message(
                item.role,
                item.name,
                swipes,
                item.selected,
                item.hidden,
                item.forgotten,
                item.foreign,
                to=item.to,
                user_id=item.user_id,
            )
        )
    ends = {
        index_of[scene.last_id]: scene for scene in chat.scenes if scene.closed and scene.last_id in index_of
    }
    scenes = tuple(_scene(scene, index) for index, scene in sorted(ends.items()))
    return ChatFile(
        FORMAT,
        chat.title or title,
        tuple(messages),
        chat.character,
        chat.user,
        scenes,
        chat.memory_enabled,
        chat.foreign,
        (*records.warnings(), *losses),
    )


def _scene(scene: _Scene, last_index: int) -> FileScene:
    # Quotations are made again for free, and a copy would outlive an edit.
    written = (
        "\n".join(line.text for line in scene.lines if line.kind == "written") if scene.lines else scene.recap
    )
    notes = tuple(line.text for line in scene.lines if line.kind == "note" and not line.message_ids)
    if scene.writer == "builtin" or not written:
        return FileScene(last_index, scene.title if scene.named else "", notes=notes)
    return FileScene(last_index, scene.title, (written,), notes=notes)


def _cause(error: ValidationError) -> str:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    return one_line(f"{place:.80}: {first['msg']}.") if place else "It is not a message."


def _dump(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _time(moment: datetime | None) -> str | None:
    return format_date(moment) if moment else None


def _filled(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}


def _message_json(message: Message, story: Story) -> dict[str, Any]:
    memory = story.message_data.get(message.id, {}).get("memory")
    return {
        "id": message.id,
        "role": message.role,
        "name": message.name,
        "selected": message.selected,
        "swipes": [
            _swipe_json(swipe, memory if index == message.selected else None)
            for index, swipe in enumerate(message.swipes)
        ],
        **_filled(
            hidden=message.hidden,
            forgotten=message.forgotten,
            to=list(message.to),
            user_id=message.user_id,
            foreign=message.foreign,
        ),
    }


def _swipe_json(swipe: Swipe, memory: Any) -> dict[str, Any]:
    recaps = [recap for recap in swipe.recaps if recap_holds(recap, swipe)]
    if memory is not None and own_recap(swipe) is None:
        recaps.append(MessageRecap(memory, 0, Provenance("model"), chosen=True))  # written with its scene
    return {"text": swipe.text} | _filled(
        sent_at=_time(swipe.sent_at),
        reasoning=swipe.reasoning,
        images=swipe.images,
        tool_calls=swipe.tool_calls,
        tool_call_id=swipe.tool_call_id,
        data=swipe.data,
        recaps=[_recap_json(recap) for recap in recaps],
        foreign=swipe.foreign,
    )


def _recap_json(recap: MessageRecap) -> dict[str, Any]:
    origin = recap.provenance
    return {"value": recap.value, "writer": origin.writer} | _filled(
        chosen=recap.chosen,
        created_at=_time(origin.created_at),
        model=origin.model,
        profile=origin.profile,
        settings_hash=origin.settings_hash,
        prefill=origin.prefill,
        reasoning=origin.reasoning,
    )


def _swipe(item: _Swipe) -> Swipe:
    swipe = Swipe(
        item.text,
        item.sent_at,
        item.reasoning,
        item.images,
        item.tool_calls,
        item.tool_call_id,
        item.data,
        foreign=item.foreign,
    )
    recaps = tuple(
        MessageRecap(
            recap.value,
            swipe.fingerprint,
            Provenance(**recap.model_dump(exclude={"value", "chosen"})),
            recap.chosen,
        )
        for recap in item.recaps
    )
    return replace(swipe, recaps=recaps) if recaps else swipe
