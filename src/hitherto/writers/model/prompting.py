"""The prompts and schemas of the three kinds of call.

Chat text appears only as JSON strings, a row to a line, so it can neither end its row nor start
another. It is joined to the instructions after their templates are filled, never put through one.
"""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from string import Template
from typing import NamedTuple

from hitherto.memory.recaps import Hints, KnownEntity, Line, Source
from hitherto.text.clean import one_line
from hitherto.text.tokens import estimate_tokens
from hitherto.writers.model.dialect import Messages
from hitherto.writers.model.replies import Json

ENTITY_TYPES = ("character", "location", "item", "faction", "lore", "event", "document", "rule")
TURNING_POINT = 2.0
# A small model repeats itself until the schema stops it, so a text that reaches its limit is dropped.
MAX_LINE_LENGTH, MAX_NAME_LENGTH = 600, 80

LINE_TOKENS = 32
# What each entry of an answer takes, with its JSON.
_LINE_COST, _FACT_COST, _MESSAGE_RECAP_COST = LINE_TOKENS + 18, 65, 30

# Local servers read <|im_end|>, </s> or [INST] as the end of a turn, wherever it stands.
_CONTROL_TOKEN = re.compile(r"<(?=[|｜/\w])|\[(?=/?[A-Z_]{4,}\])")
_TEXT: Json = {"type": "string", "maxLength": MAX_LINE_LENGTH}
_NAME: Json = {"type": "string", "maxLength": MAX_NAME_LENGTH}


@dataclass(frozen=True, slots=True)
class Prompt:
    instructions: str
    material: str
    schema: Json
    answer_tokens: int
    """About how long a full answer is."""

    @property
    def messages(self) -> Messages:
        return [{"role": "system", "content": self.instructions}, {"role": "user", "content": self.material}]

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.instructions) + estimate_tokens(self.material)


class Ends(NamedTuple):
    """The numbers of the rows that a scene may end with."""

    first: int
    detected: int
    last: int


def scene_prompt(
    sources: Sequence[Source], hints: Hints, *, tokens: int, message_recaps: bool, ends: Ends | None = None
) -> Prompt:
    count, lines = len(sources), _line_count(tokens)
    facts = lines + 1
    fact = _object(
        sources=_NUMBERS,
        entity=_NAME,
        type={"type": "string", "enum": list(ENTITY_TYPES)},
        aliases=_array(_NAME, 4),
        attribute=_NAME,
        text=_TEXT,
    )
    fields = {"title": _NAME, "lines": _lines(lines), "facts": _array(fact, facts)}
    answer_tokens = lines * _LINE_COST + facts * _FACT_COST
    task = f"Recap this scene in at most {lines} lines of about 20 words, and at most {facts} facts."
    if message_recaps:
        fields["messages"] = _array(_object(n={"type": "integer"}, text=_TEXT), count)
        answer_tokens += count * _MESSAGE_RECAP_COST
    if ends:
        fields = {"end": {"type": "integer"}, **fields}
        task += " " + _template("scene_end").substitute(ends._asdict())
    material = _sections(
        ("Earlier, as background only; report nothing from it:", (row(line.text) for line in hints.previous)),
        (
            "Known entities, as [name, type, aliases, attributes]:",
            map(entity_row, hints.entities),
        ),
        ("Messages:", _message_rows(sources)),
    )
    instructions = _instructions(
        "scene",
        types=", ".join(ENTITY_TYPES),
        message_shape=',"messages":[{"n":1,"text":""}]' if message_recaps else "",
        message_rule="\n" + _template("scene_messages").template if message_recaps else "",
    )
    return Prompt(instructions, f"{material}\n\n{task}", _object(**fields), answer_tokens)


def chapter_prompt(lower: Sequence[Line], *, tokens: int) -> Prompt:
    lines = _line_count(tokens)
    rows = (
        row(number, line.text, *["!"] * (line.weight >= TURNING_POINT))
        for number, line in enumerate(lower, 1)
    )
    material = _sections(("Recap lines:", rows))
    task = f"Condense these rows into at most {lines} lines of about 20 words."
    schema = _object(title=_NAME, lines=_lines(lines))
    return Prompt(_instructions("chapter"), f"{material}\n\n{task}", schema, lines * _LINE_COST)


def message_prompt(source: Source, before: Sequence[Source]) -> Prompt:
    material = _sections(("Messages:", _message_rows([*before, source])))
    task = f"Recap message {len(before) + 1} alone."
    return Prompt(_instructions("message"), f"{material}\n\n{task}", _object(text=_TEXT), 2 * _LINE_COST)


def entity_row(entity: KnownEntity) -> str:
    return row(entity.name, entity.entity_type, entity.aliases[-4:], entity.attributes[-12:])


def row(*cells: object) -> str:
    flat = [one_line(cell) if isinstance(cell, str) else cell for cell in cells]
    inside = json.dumps(flat, ensure_ascii=False, separators=(",", ":"))[1:]
    return "[" + _CONTROL_TOKEN.sub(lambda match: f"\\u{ord(match[0]):04x}", inside)


def _message_rows(sources: Sequence[Source]) -> Iterable[str]:
    return (row(number, source.speaker, source.text) for number, source in enumerate(sources, 1))


def _sections(*sections: tuple[str, Iterable[str]]) -> str:
    filled = ((heading, "\n".join(rows)) for heading, rows in sections)
    return "\n\n".join(f"{heading}\n{rows}" for heading, rows in filled if rows)


def _line_count(tokens: int) -> int:
    return max(2, round(tokens / LINE_TOKENS))


def _instructions(name: str, **values: str) -> str:
    return _template(name).substitute(values, rules=_template("rules").template)


@cache
def _template(name: str) -> Template:
    return Template((files(__package__) / "prompts" / f"{name}.txt").read_text("utf-8").strip())


def _object(**properties: Json) -> Json:
    """In the form that OpenAI's strict mode demands."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _array(items: Json, most: int) -> Json:
    return {"type": "array", "items": items, "maxItems": most}


def _lines(most: int) -> Json:
    return _array(_object(sources=_NUMBERS, text=_TEXT, weight={"type": "integer"}), most) | {"minItems": 1}


_NUMBERS = _array({"type": "integer"}, 12)
