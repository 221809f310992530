"""Memory for one turn, within a hard budget: pins first, then the running recap."""

from collections.abc import Sequence

from hitherto.context.blocks import Block, BlockKind, Context, Turn, Window, join_blocks
from hitherto.context.reader import ChatReader
from hitherto.context.running import running_recap
from hitherto.context.templates import fill
from hitherto.memory.recaps import Line, Source, cite, join_lines

_PINS_HEADING = "[Keep in mind]"


def assemble(reader: ChatReader, budget: int, turn: Turn) -> Context:
    left_out: list[str] = []
    blocks = _pin_blocks(reader, budget, turn.window, left_out)
    blocks = _recap_blocks(reader, budget // 2, turn.window, blocks, left_out) + blocks
    for offer in (reader.lorebook_entries, reader.lore, reader.passages):
        room = budget - reader.count(join_blocks(blocks)) - 2
        offered = offer(turn, max(room, 0), blocks)
        blocks += offered.blocks
        left_out += offered.left_out
    text = join_blocks(blocks)
    return Context(text, reader.count(text) if text else 0, tuple(blocks), tuple(left_out))


def _pin_blocks(reader: ChatReader, budget: int, window: Window, left_out: list[str]) -> list[Block]:
    hidden = {message.id for message in window.hidden}
    unseen = [m for m in reader.pinned_messages() if m.position < window.start or m.id in hidden]
    quotes = [cite(f"{s.speaker}: {s.text}", [s], "quote") for s in map(Source.of, unseen)]
    kept: list[Line] = []
    for line in [*reader.pinned_lines(), *quotes]:
        if reader.count(f"{_PINS_HEADING}\n{join_lines([*kept, line])}") <= budget:
            kept.append(line)
        else:
            left_out.append(f"A pin of {reader.count(line.text)} tokens does not fit: {line.text:.60}")
    text = f"{_PINS_HEADING}\n{join_lines(kept)}"
    return [_block(reader, "pin", text, "You pinned it.", kept)] if kept else []


def _recap_blocks(
    reader: ChatReader, budget: int, window: Window, others: Sequence[Block], left_out: list[str]
) -> list[Block]:
    parts = reader.coarsest_parts(window.start)
    if remembered := [message for message in window.hidden if not message.forgotten]:
        parts.append(reader.recap_hidden(remembered))
    if not any(part.recap.draft.lines for part in parts):
        return []

    def framed(recap: str) -> str:
        return fill(reader.settings.recap_template, {**reader.names, "running_recap": recap})

    def overrun(text: str) -> int:
        return reader.count("\n\n".join([text, *(block.text for block in others)])) - budget

    room = -overrun(framed(""))
    while room > 0 and (recap := running_recap(parts, reader.parts_of, room, reader.count)).text:
        if (excess := overrun(text := framed(recap.text))) <= 0:
            covered = sum(part.recap.extent.message_count for part in parts)
            reason = f"It covers {covered:,} message{'s' * (covered != 1)} that the model does not get word for word."
            lines = [line for section in recap.sections for line in section.lines]
            return [_block(reader, "recap", text, reason, lines)]
        room -= excess
    left_out.append("The running recap does not fit, even at its shortest.")
    return []


def _block(reader: ChatReader, kind: BlockKind, text: str, reason: str, lines: Sequence[Line]) -> Block:
    settings = reader.settings
    # Pins always reach the model, even where the recap is set to go nowhere.
    position = "in_prompt" if kind == "pin" and settings.recap_position == "none" else settings.recap_position
    return Block(
        kind,
        text,
        reader.count(text),
        reason,
        tuple(lines),
        position,
        settings.recap_depth,
        settings.recap_role,
    )
