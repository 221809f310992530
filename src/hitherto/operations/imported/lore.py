"""Turns another program's entities into facts, and into a person's choices about them.

Its lines have no attributes. A line is filed under its opening words, unless it has taken the place of one that
the entity has lost: then it gets that line's attribute, and so supersedes it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

from hitherto.formats.chat_file import FileEntity
from hitherto.jobs.open_chat import OpenChat
from hitherto.memory.lore.choices import Edits, EntryChoice, Note
from hitherto.memory.lore.facts import SYNOPSIS
from hitherto.memory.lore.ledger import Place
from hitherto.memory.recaps import Fact, Line
from hitherto.memory.spans import SCENE
from hitherto.store.lore import load_choices, save_choices
from hitherto.text.hashing import digest
from hitherto.timeline.messages import Message

_WORDS_IN_AN_ATTRIBUTE = 4
_LONGEST_ATTRIBUTE = 40


class SceneLore:
    """What is known of each entity, as a file's scenes are read in order."""

    def __init__(self, facts: Iterable[Fact] = ()) -> None:
        self._standing: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._edits: dict[str, Edits] = {}
        self._choices: list[EntryChoice] = []
        for fact in facts:
            self._standing[fact.entity.casefold()][fact.attribute] = fact.line.text

    def news(self, entities: Iterable[FileEntity]) -> list[Fact]:
        """The facts that were not known before. Their lines cite nothing yet."""
        return [fact for entity in entities for fact in self._news_of(entity)]

    def choose(self, entities: Iterable[FileEntity], at: Message) -> None:
        """Keywords become keys and not aliases, since two entities may share one."""
        for entity in entities:
            keys = tuple(key for key in entity.keys if key.casefold() != entity.name.casefold())
            edits = Edits(keys=keys or None, pinned=entity.constant or None, enabled=entity.enabled and None)
            if edits != self._edits.get(entity.name, Edits()):
                self._edits[entity.name] = edits
                self._choices.append(EntryChoice(_place(at), (entity.name,), edits))

    def save(self, chat: OpenChat) -> None:
        if self._choices:
            choices = load_choices(chat.documents)
            known = {(choice.subject, choice.edits) for choice in choices.entries}
            new = (choice for choice in self._choices if (choice.subject, choice.edits) not in known)
            # First, so that what a person has chosen here goes before them.
            save_choices(chat.documents, replace(choices, entries=(*new, *choices.entries)))

    def _news_of(self, entity: FileEntity) -> list[Fact]:
        standing, facts = self._standing[entity.name.casefold()], []
        had, has = set(standing.values()), set(entity.facts)
        lost = [key for key, text in standing.items() if entity.whole and text not in has and key != SYNOPSIS]
        for text in (text for text in entity.facts if text not in had):
            attribute = _likest(text, lost, standing) if lost else _free_attribute(text, standing)
            lost = [key for key in lost if key != attribute]
            standing[attribute] = text
            facts.append(Fact(entity.name, attribute, Line(text), entity.type))
        return facts


def take_as_notes(
    chat: OpenChat, entities: Sequence[tuple[FileEntity, Message]], seen: set[int], taken: set[int]
) -> tuple[set[int], set[int]]:
    """Make notes of the lines that no scene accounts for, and drop those that the lorebook no longer has.

    `seen` marks the lines that it had the last time, and `taken` those that became notes. Gives both anew.
    """
    choices = load_choices(chat.documents)
    now = {digest(e.name, text) for e, _ in entities for text in (*e.facts, e.synopsis)}
    notes = [note for note in choices.notes if _mark(note.fact) in now or _mark(note.fact) not in taken]
    artifacts = (link.artifact for link in chat.links.between(SCENE))
    told = [fact for one in artifacts if one.provenance.writer == "imported" for fact in one.draft.facts]
    lore = SceneLore([*told, *(note.fact for note in notes if _mark(note.fact) in taken)])
    known, taken = seen | {_mark(note.fact) for note in notes}, taken & now
    for entity, at in entities:
        synopsis = [Fact(entity.name, SYNOPSIS, Line(entity.synopsis), entity.type)] * bool(entity.synopsis)
        for fact in (fact for fact in (*synopsis, *lore.news([entity])) if _mark(fact) not in known):
            notes.append(
                Note(_place(at), (entity.name,), replace(fact, line=replace(fact.line, kind="note")))
            )
            taken.add(_mark(fact))
        lore.choose([entity], at)
    save_choices(chat.documents, replace(choices, notes=tuple(notes)))
    lore.save(chat)
    chat.update()
    return now, taken


def _mark(fact: Fact) -> int:
    return digest(fact.entity, fact.line.text)


def _place(at: Message) -> Place:
    return Place(at.position, at.id)


def _likest(text: str, attributes: Sequence[str], standing: dict[str, str]) -> str:
    words = set(text.casefold().split())
    return max(attributes, key=lambda key: len(words.intersection(standing[key].casefold().split())))


def _free_attribute(text: str, standing: dict[str, str]) -> str:
    opening = " ".join(text.casefold().split()[:_WORDS_IN_AN_ATTRIBUTE])[:_LONGEST_ATTRIBUTE]
    if opening not in standing:
        return opening
    return next(free for number in count(len(standing)) if (free := f"{opening} {number}") not in standing)
