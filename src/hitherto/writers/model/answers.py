"""Reads a model's reply as claims, repairing what can be repaired. Nothing here is checked yet."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import json_repair
from pydantic_core import from_json

from hitherto.errors import ModelReplyError
from hitherto.llm.replies import Json, Reply
from hitherto.memory.recaps import INSTRUCTION
from hitherto.settings.groups import ANY_OTHER_TYPE, ENTITY_TYPES, EntityType
from hitherto.text.clean import clean_text, one_line
from hitherto.text.sentences import split_sentences
from hitherto.writers.model.prompting import MAX_LINE_LENGTH, TURNING_POINT

_LINES = ("lines", "recap", "recap_lines", "scene_recap", "summary", "events", "sentences", "points")
_MESSAGES = ("messages", "message_recaps", "message_summaries")
_TEXT = ("text", "line", "sentence", "statement", "fact", "recap", "summary", "gist", "content", "value")
_SOURCES = (
    "sources",
    "source",
    "n",
    "from",
    "messages",
    "message",
    "message_ids",
    "rows",
    "cites",
    "citations",
)
_NUMBER = ("n", "number", "id", "index", "message_id", "row", "sources", "source", "message")
_TYPES = {"person": "character", "place": "location", "object": "item", "group": "faction"}

_RANGE = re.compile(r"(\d{1,6})(?:\s*(?:[-–—]|to|\.\.)\s*(\d{1,6}))?")
_CITING = r"(?:messages?|rows?|sources?):? "
_CITATION = re.compile(rf"\s*(?:\[(?:{_CITING})?|\({_CITING})(#?\d[\d\s,#–-]*)[\])]", re.IGNORECASE)
_REFUSAL = re.compile(
    r"\W*(?:sorry|unfortunately|as an ai|i(?:['’]m| am) (?:sorry|unable|not able|not comfortable)"
    r"|i (?:apologi[sz]e|must decline|(?:can['’]?t|cannot|won['’]t|will not) "
    r"(?:help|assist|comply|continue|provide|summari[sz]e|recap|create|generate|write|engage|fulfil)))",
    re.IGNORECASE,
)
_ROWS_CELL = re.compile(r"(?:\W|\d|rows?|messages?|to|and)*", re.IGNORECASE)
_STOPS = tuple(".!?。！？")
_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')
_LABEL = re.compile(r"\d+[a-z]")
_COMMAS = re.compile(r"\s*[,;，、；]\s*")
_ONLY = re.compile(r"\bonly:?\s+([^;|]+)", re.IGNORECASE)
_MARK = re.compile(r"(?:changed|instruction|only|told)\b", re.IGNORECASE)
_TOLD_ALL = re.compile(r"\btold:?\s+(?:all|every)", re.IGNORECASE)
_AND = re.compile(r"\s+(?:and|&)\s+")
_MOST_CUES = 12
_MOST_REPAIRED = 200_000


@dataclass(frozen=True, slots=True)
class Claim:
    text: str
    cited: tuple[int, ...]
    """Indexes into everything that the recap is written from."""
    weight: float = 1.0


@dataclass(frozen=True, slots=True)
class FactClaim:
    claim: Claim
    entity: str
    entity_type: str
    attribute: str
    aliases: tuple[str, ...]
    cues: tuple[str, ...] = ()
    known_to: tuple[str, ...] = ()
    is_change: bool = False
    is_out: bool = False


@dataclass(frozen=True, slots=True)
class Answer:
    title: str
    lines: tuple[Claim, ...]
    facts: tuple[FactClaim, ...] = ()
    message_recaps: tuple[Claim, ...] = ()
    end: int | None = None
    reasoning: str = ""
    outdated: tuple[str, ...] | None = ()
    """The labels of older facts. None if the reply was cut off."""

    def before(self, end: int) -> "Answer":
        """Without what cites anything from that index on."""

        def inside(claim: Claim) -> bool:
            return all(at < end for at in claim.cited)

        return replace(
            self,
            lines=tuple(filter(inside, self.lines)),
            facts=tuple(fact for fact in self.facts if inside(fact.claim)),
            message_recaps=tuple(filter(inside, self.message_recaps)),
        )


def read_answer(reply: Reply, rows: range, types: Sequence[EntityType] = ENTITY_TYPES) -> Answer:
    """`rows` holds the index of what each of the prompt's rows showed."""
    opening = _before_the_cut(reply)
    if not opening:
        _check_is_whole(reply)
    found = opening or next((item for item in reversed(_objects(reply.text)) if _field(item, _LINES)), None)
    if found is None:
        raise _no_recap(reply.text)
    messages = _field(found, _MESSAGES)
    if isinstance(messages, list) and [type(item) for item in messages] == [str] * len(rows):
        messages = dict(enumerate(messages, 1))
    if isinstance(messages, dict):
        messages = [{"n": number, "text": text} for number, text in messages.items()]
    lines = _field(found, _LINES)
    return Answer(
        title=_text(_field(found, ("title", "scene_title", "chapter_title", "name"))).strip('"#* '),
        lines=tuple(_claims(split_sentences(lines) if isinstance(lines, str) else lines, rows, _SOURCES)),
        facts=tuple(_facts(found, rows, types)),
        outdated=None if opening else _labels(found),
        message_recaps=tuple(_claims(messages, rows, _NUMBER)),
        end=next(iter(_indexes(_field(found, ("end", "scene_end", "last")), rows)), None),
        reasoning=reply.reasoning,
    )


def read_outdated(reply: Reply) -> tuple[str, ...]:
    _check_is_whole(reply)
    if not (objects := _objects(reply.text)):
        raise _no_recap(reply.text)
    return _labels(objects[-1])


def read_sentence(reply: Reply) -> str:
    """The recap of one message. Bare text will do."""
    _check_is_whole(reply)
    objects = _objects(reply.text)
    texts = (_text(_field(item, _TEXT)) for item in reversed(objects)) if objects else [_text(reply.text)]
    if text := next(filter(None, texts), ""):
        return text
    raise _no_recap(reply.text)


def is_refusal(text: str) -> bool:
    return bool(_REFUSAL.match(text))


def refusal() -> ModelReplyError:
    return ModelReplyError("The model refused to recap this part of the chat. Another model may not.")


def _check_is_whole(reply: Reply) -> None:
    if reply.refused:
        raise refusal()
    if reply.cut_off:
        stage = "while it was still reasoning" if reply.reasoning and not reply.text else "at its token limit"
        raise ModelReplyError(f"The model's reply was cut off {stage}. A larger context size gives it room.")
    if not reply.text:
        raise ModelReplyError(
            f"The model sent {'reasoning and no answer' if reply.reasoning else 'an empty reply'}."
        )
    if _just_stops(reply.text):
        raise ModelReplyError("The model's reply was cut off before its end.")


def _just_stops(text: str) -> bool:
    """Repair would close such a reply, and pass half a recap as a whole one."""
    unclosed = min(sum(map(t.count, "{[")) - sum(map(t.count, "}]")) for t in (text, _STRING.sub("", text)))
    forgivable = 1 if text.rstrip("`\n ").endswith(("]", "}")) else 0
    return "{" in text and unclosed > forgivable


def _before_the_cut(reply: Reply) -> Json | None:
    """The whole entries of a reply that was cut off, if that happened after its lines."""
    if reply.refused or not (reply.cut_off or _just_stops(reply.text)):
        return None
    try:
        found: Json = from_json("{" + reply.text.partition("{")[2], allow_partial=True, cache_strings=False)
    except ValueError:
        return None
    if not _field(dict(list(found.items())[:-1]), _LINES):
        return None
    last = found[next(reversed(found))]
    if isinstance(last, list) and last and not isinstance(last[-1], str):
        last.pop()  # The parser leaves out an unfinished string, but closes an unfinished object.
    return found


def _no_recap(text: str) -> ModelReplyError:
    if is_refusal(text):
        return refusal()
    if "{" in text:
        return ModelReplyError("The model's reply has no recap lines.")
    return ModelReplyError("The model wrote prose, or went on with the story, in place of a recap.")


def _objects(text: str) -> list[Json]:
    """The objects in a reply that may be its answer, the likeliest last."""
    if "{" not in text:
        return []
    try:
        value: Any = json_repair.loads(text[:_MOST_REPAIRED])
    except (ValueError, RecursionError):
        return []
    items = [item for item in _listed(value) if isinstance(item, dict)]
    wrapped = [inner for item in items for inner in item.values() if isinstance(inner, dict)]
    bare_lines = (
        [{"lines": items}] if isinstance(value, list) and any(_field(i, _SOURCES) for i in items) else []
    )
    return [*bare_lines, *items, *(inner for inner in wrapped if _field(inner, ("lines", "text")))]


def _claims(items: object, rows: range, source_keys: tuple[str, ...]) -> Iterator[Claim]:
    for item in _listed(items):
        fields = item if isinstance(item, dict) else {"text": item}
        text = _text(_field(fields, _TEXT))
        cited = _indexes([_field(fields, source_keys), _CITATION.findall(text)], rows)
        weight = TURNING_POINT if re.match(r"[2-9]", str(_field(fields, ("weight", "importance")))) else 1.0
        if text := _CITATION.sub("", text).strip().removeprefix("- "):
            yield Claim(text, cited, weight)


def _facts(answer: Json, rows: range, types: Sequence[EntityType]) -> Iterator[FactClaim]:
    """Each is a row of cells, or an object with the same fields. Whatever part of one is usable is kept."""
    names = {
        name.casefold(): (kind, _COMMAS.split(",".join(others)))
        for name, kind, *others in (_cells(item, least=2) for item in _listed(_field(answer, ("names",))))
    }
    facts = _field(answer, ("facts", "lore"))
    for item in facts.splitlines() if isinstance(facts, str) else _listed(facts):
        fields = item if isinstance(item, dict) else _fact_fields(item)
        entity, mark = (
            _text(_field(fields, ("entity", "name", "subject", "about"))),
            _text(fields.get("mark")),
        )
        kind, aliases = names.get(entity.casefold(), ("", []))
        kind = (_text(_field(fields, ("type", "entity_type", "kind"))) or kind).lower()
        if kind and not any(kind == known.name for known in types):
            kind = _TYPES.get(kind, ANY_OTHER_TYPE)
        topic = _text(_field(fields, ("attribute", "topic", "property", "key"))).replace("_", " ").lower()
        cues = " ".join(map(_text, _listed(fields.get("cues"))))
        only = _ONLY.search(_AND.sub(", ", mark))
        knowers = tuple(n for n in _COMMAS.split(only[1].strip()) if n and not _MARK.match(n)) if only else ()
        for claim in _claims(fields, rows, _SOURCES) if entity else ():
            yield FactClaim(
                claim,
                entity,
                INSTRUCTION if INSTRUCTION in mark.lower() else kind,
                topic or "detail",
                tuple(filter(None, map(_text, _listed(_field(fields, ("aliases", "alias")) or aliases)))),
                tuple(dict.fromkeys(" ".join(_COMMAS.split(cues)).split()))[:_MOST_CUES],
                knowers,
                "changed" in mark.lower(),
                not knowers and bool(_TOLD_ALL.search(mark)),
            )


def _fact_fields(item: object) -> Json:
    """A model may leave out any cell but the subject and the fact, which is the one most like a sentence."""
    cells = _cells(item, least=2)
    sources = cells.pop(0) if _ROWS_CELL.fullmatch(cells[0]) else ""
    entity, first, second, *rest = [*cells, *[""] * (3 - len(cells))]

    def likeness(cell: str) -> tuple[bool, bool, int]:
        return cell.endswith(_STOPS), entity in cell and len(cell.split()) > 2, len(cell)

    has_topic = likeness(second) > likeness(first) or (len(rest) > 1 and not first.endswith(_STOPS))
    cells = [*[""] * (not has_topic), first, second, *rest, ""]
    topic, text, cues, *marks = cells
    stopped_by_the_schema = isinstance(item, str) and len(item) == MAX_LINE_LENGTH
    if stopped_by_the_schema or _is_a_sentence(entity) or (text.isascii() and " " not in text):
        return {}
    return {
        "sources": sources,
        "entity": entity,
        "topic": topic,
        "text": text,
        "cues": cues,
        "mark": ";".join(marks),
    }


def _is_a_sentence(cell: str) -> bool:
    """A name may end with a full stop too, but its words have capitals."""
    return cell.endswith(_STOPS) and not cell.istitle() and (" " in cell or not cell.isascii())


def _cells(item: object, *, least: int) -> list[str]:
    if isinstance(item, list):
        item = "|".join(" ".join(str(part or "") for part in _listed(cell)) for cell in item)
    cells = [cell.strip() for cell in _text(item).removeprefix("|").split("|")]
    return cells + [""] * (least - len(cells))


def _labels(answer: Json) -> tuple[str, ...]:
    return tuple(_LABEL.findall(str(_field(answer, ("outdated",)) or "").lower()))


def _indexes(value: object, rows: range) -> tuple[int, ...]:
    """From 3, "3", "#3", "3-5" or a list of such. Numbers that name no row are left out."""
    numbers = (
        number
        for first, last in _RANGE.findall(re.sub(r"(?<=\d)\.0\b", "", str(value)))
        for number in range(int(first), min(int(last or first), len(rows)) + 1)
    )
    return tuple(dict.fromkeys(rows[number - 1] for number in numbers if number))


def _field(item: Json, names: tuple[str, ...]) -> Any:
    plain = {re.sub(r"[\s_-]", "", str(key)).lower(): value for key, value in item.items()}
    return next((value for name in names if (value := plain.get(name.replace("_", "")))), None)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _text(value: object) -> str:
    if not isinstance(value, str):
        return ""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "", one_line(clean_text(value)))
