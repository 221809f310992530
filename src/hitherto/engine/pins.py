"""Pins: messages and lines that always reach the model."""

from hitherto.engine import facts, read_memory
from hitherto.engine.facts import LoreEditor
from hitherto.engine.transaction import ChatTransaction
from hitherto.errors import NotFoundError
from hitherto.memory.message_recaps import own_line
from hitherto.memory.recaps import Fact, Line
from hitherto.memory.spans import Part
from hitherto.timeline.messages import Message


def pin_line(chat: ChatTransaction, line: Line) -> None:
    """A pinned line outlives the version that it is from, but not the messages that it cites."""
    if line.kind == "note" and not line.basis and (fact := _lore_note(chat, line)):
        _pin_fact(chat, fact, pinned=True)  # It is in no recap, so only its entry can hold the pin.
        return
    if line.basis and read_memory.standing_lines(chat, [line]):
        position = chat.path.find(line.message_ids)[-1].position
    else:
        position = _part_with(chat, line).recap.extent.last_position
    chat.pins.add_line(position, read_memory.grounded(chat, line))


def unpin_line(chat: ChatTransaction, line: Line) -> None:
    for fact in pinned_facts(chat):
        if fact.line == line:
            _pin_fact(chat, fact, pinned=False)
    for _, pinned in chat.pins.all():
        if pinned and (now := _as_it_is_now(chat, pinned)) and now.text == line.text:
            chat.pins.remove_line(pinned)
    chat.pins.remove_line(line)


def all_pinned(chat: ChatTransaction) -> list[Line | Message]:
    return [*(fact.line for fact in pinned_facts(chat)), *pinned_lines(chat), *pinned_messages(chat)]


def has_pinned_lore(chat: ChatTransaction) -> bool:
    return chat.choices.has_pins


def pinned_facts(chat: ChatTransaction) -> list[Fact]:
    if not has_pinned_lore(chat):
        return []
    lore = facts.view(chat)
    entries = filter(None, map(lore.brief, dict.fromkeys(lore.registry.with_pinned_facts)))
    return [fact for entry in entries for fact in entry.pinned_facts]


def pinned_lines(chat: ChatTransaction) -> list[Line]:
    lines = [_as_it_is_now(chat, line) for _, line in chat.pins.all() if line]
    return read_memory.standing_lines(chat, list({line.text: line for line in lines if line}.values()))


def pinned_messages(chat: ChatTransaction) -> list[Message]:
    positions = (position for position, line in chat.pins.all() if line is None)
    return [m for at in positions for m in chat.path.between(at - 1, at) if chat.remembers(m)]


def _lore_note(chat: ChatTransaction, line: Line) -> Fact | None:
    alike = facts.standing(chat, lambda fact: fact.text == line.text)
    return next((fact for fact in alike if fact.line == line), None)


def _pin_fact(chat: ChatTransaction, fact: Fact, *, pinned: bool) -> None:
    LoreEditor(chat, facts.view(chat)).pin_fact(fact, pinned=pinned)


def _as_it_is_now(chat: ChatTransaction, line: Line) -> Line | None:
    """A pin follows a correction. A person's recap of a message outlives its edit, and so does its pin."""
    if line.kind != "note":
        return chat.strikes.left_of(line, corrected=True)
    own = map(own_line, chat.path.find(line.message_ids))
    return next((note for note in own if note and note.text == line.text), line)


def _part_with(chat: ChatTransaction, line: Line) -> Part:
    """Where a note or a chapter's line stands now. One that was read before an edit may stand nowhere."""
    for part in (*read_memory.scene_parts(chat), *read_memory.chapter_parts(chat)):
        if any(other.key == line.key for other in part.recap.draft.lines):
            return part
    raise NotFoundError("That line is no longer in this chat's memory.")
