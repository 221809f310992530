"""The block of recalled passages: the best that fit, in story order, with who spoke and when."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from hitherto.context.blocks import Block, Offer
from hitherto.context.templates import fill
from hitherto.memory.recaps import Line, Source, cite
from hitherto.settings.recall import RecallSettings
from hitherto.text.clean import one_line
from hitherto.text.sentences import split_sentences
from hitherto.text.tokens import TokenCounter

_NOT_A_LETTER = re.compile(r"[\W_]+")
_SHORTEST_REPEAT = 16
"""In bytes. A shorter sentence may stand in another text by chance."""
_MISSES_ALLOWED = 6


@dataclass(frozen=True, slots=True)
class Passage:
    source: Source
    start: int
    end: int
    age: int
    """How many messages follow its own."""
    text: str = ""
    """What is left of it to say."""


def passages_offer(
    best_first: Iterable[Passage],
    said: Iterable[str],
    budget: int,
    settings: RecallSettings,
    names: Mapping[str, str],
    count: TokenCounter,
) -> Offer:
    """`said` is the texts that the model gets anyway."""

    def framed(passages: Sequence[Passage]) -> tuple[str, list[Line]]:
        text, lines = _told(passages)
        return fill(settings.passages_template, {**names, "passages": text}), lines

    seen = " ".join(map(_bare, said))
    chosen: list[Passage] = []
    misses = 0
    for found in best_first:
        if not (text := _unsaid(found.source.text[found.start : found.end], seen)):
            continue
        passage = replace(found, text=text)
        if count(framed([*chosen, passage])[0]) <= budget:
            chosen.append(passage)
            seen += f" {_bare(text)}"
        elif (misses := misses + 1) > _MISSES_ALLOWED:
            break
    left_out = ["Further passages bear on this turn, but do not fit."] if misses else []
    if not chosen:
        return Offer(left_out=left_out)
    text, lines = framed(chosen)
    reason = f"{len(lines)} earlier message{'s bear' if len(lines) > 1 else ' bears'} on this turn."
    place = settings.passages_position, settings.passages_depth, settings.passages_role
    return Offer([Block("passages", text, count(text), reason, tuple(lines), *place)], left_out)


def _told(passages: Sequence[Passage]) -> tuple[str, list[Line]]:
    """A line a message, under a heading for each time."""
    rows, lines, heading = [], [], ""
    for _, group in groupby(sorted(passages, key=lambda p: (-p.age, p.start)), key=lambda p: p.age):
        first, *others = group
        text, end = first.text, first.end
        for passage in others:
            text += f"{' … ' if first.source.text[end : passage.start].strip() else ' '}{passage.text}"
            end = passage.end
        lines.append(cite(f"{one_line(first.source.speaker)}: {text}", [first.source], "quote"))
        if heading != (heading := _when(first)):
            rows.append(f"({heading})")
        rows.append(lines[-1].text)
    return "\n".join(rows), lines


def _when(passage: Passage) -> str:
    if sent_at := passage.source.sent_at:
        return f"{sent_at.day} {sent_at:%b %Y}"
    if passage.age < 100:
        return "in the last 100 messages"
    return f"over {passage.age // (unit := 10 ** (len(str(passage.age)) - 1)) * unit} messages ago"


def _unsaid(text: str, seen: str) -> str:
    """The text on one line, with a gap for each run of sentences that were seen."""
    if _bare(text) in seen:
        return ""

    def is_repeat(sentence: str) -> bool:
        return len((bare := _bare(sentence)).encode()) >= _SHORTEST_REPEAT and bare in seen

    runs = groupby(split_sentences(text), key=is_repeat)
    return one_line(" … ".join(" ".join(run) for repeated, run in runs if not repeated))


def _bare(text: str) -> str:
    """A recap quotes without markup, so only letters and digits are compared."""
    return _NOT_A_LETTER.sub("", text.casefold())
