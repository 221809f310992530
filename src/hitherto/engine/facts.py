"""Reads a chat's automatic lorebook, and stores a person's choices about it. No fact is ever changed."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from operator import attrgetter
from typing import Any, Literal

from hitherto.engine.choices import here, store_choices
from hitherto.engine.fact_cache import lore_through
from hitherto.engine.read_memory import provisional_part
from hitherto.engine.transaction import ChatTransaction
from hitherto.engine.upkeep import bring_up_to_date
from hitherto.errors import InvalidValueError, NotFoundError
from hitherto.facts.choices import Deletion, Edits, EntryChoice, FactChoice, Merge, Note, Split
from hitherto.facts.entries import Lore
from hitherto.facts.index import Place
from hitherto.facts.names import Name, Words
from hitherto.formats.file_names import numbered
from hitherto.formats.lorebook import as_lorebook
from hitherto.memory.recaps import Fact, Line
from hitherto.memory.spans import END, SCENE
from hitherto.memory.story import LoreEntry
from hitherto.prompt.blocks import fill
from hitherto.store.lorebooks import Lorebooks, store_lorebook
from hitherto.text.clean import clean_text, one_line, spelled
from hitherto.timeline.messages import Message


def view(chat: ChatTransaction, at: Message | None = None) -> Lore:
    """The lore now, or as it stood at a message."""
    following = chat.path.between(at.position, limit=1) if at else []
    through = following[0].position - 1 if following else END
    closed = chat.spans.end_before(SCENE, min(through + 1, END))
    return lore_through(chat, through, provisional_part(chat, closed, through))


def entries(chat: ChatTransaction, at: Message | None = None) -> list[LoreEntry]:
    return _read_whole(view(chat, at)).entries()


def changed_facts(chat: ChatTransaction) -> list[tuple[Fact, Fact]]:
    """In the order in which they happened."""
    pairs = _read_whole(view(chat)).changes()
    at = chat.path.positions(id_ for _, new in pairs for id_ in new.message_ids)
    return sorted(pairs, key=lambda pair: max((at.get(id_, END) for id_ in pair[1].message_ids), default=END))


def _read_whole(lore: Lore) -> Lore:
    """Entry by entry, a scene would be read again for each name in it."""
    scenes = lore.registry.fact_index.scenes
    if 2 * lore.size < sum(map(len, scenes)):  # Otherwise most entries are made already.
        for scene in scenes:
            scene.at(range(len(scene)))
    return lore


def standing(chat: ChatTransaction, is_wanted: Callable[[Fact], object] = bool) -> Iterator[Fact]:
    """In story order. Only the entries that it comes to are made."""
    lore, order, seen = view(chat), attrgetter("last", "newest_id"), set[tuple[str, int]]()

    @cache
    def in_entry(root: Words | None) -> dict[tuple[str, int], Fact]:
        entry = lore.entry(root) if root else None
        return {(fact.attribute, fact.id): fact for fact in entry.all_facts} if entry else {}

    root_of = cache(lambda name: lore.registry.root_of((name,)))
    *written, own = lore.registry.fact_index.scenes
    in_order = chain.from_iterable(sorted(scene, key=order) for scene in written)
    for filed in filter(
        is_wanted, (one.fact for one in heapq.merge(in_order, sorted(own, key=order), key=order))
    ):
        key = filed.attribute, filed.id
        if key not in seen and (fact := in_entry(root_of(filed.entity)).get(key)):
            seen.add(key)
            yield fact


def standing_lines(lore: Lore, is_wanted: Callable[[str], object]) -> Iterator[Line]:
    """Of the facts whose text passes a test. It makes no whole entry."""
    filed = (one.fact for one in chain(*lore.registry.fact_index.scenes))
    return (fact.line for fact in filed if is_wanted(fact.line.text) and lore.entry_of(fact))


def name_of_entry(lore: Lore, fact: Fact) -> str:
    root = lore.registry.root_of((fact.entity,))
    return found.name if root and (found := lore.brief(root)) else fact.entity


def entry(chat: ChatTransaction, name: str, at: Message | None) -> LoreEntry:
    lore = view(chat, at)
    found = lore.entry(lore.root(name))
    assert found is not None, "root() finds only entries"
    return found


def book_name(chat: ChatTransaction) -> str:
    return fill(chat.settings.lore_name_template, {**chat.names, "chat": chat.row.title})


def before_deleting(chat: ChatTransaction) -> None:
    if not chat.settings.lore_delete_with_chat:
        bring_up_to_date(chat)
        if kept := entries(chat):
            store_lorebook(chat.connection, chat.row.owner, _unused_name(chat), as_lorebook(kept))


def _unused_name(chat: ChatTransaction) -> str:
    books, name = Lorebooks(chat.connection, chat.row.owner), spelled(book_name(chat))
    return next(name for name in numbered(name) if books.version(name) is None)


# What a person does to an up-to-date chat's lore. Each change is stored as a choice; no fact is touched.


_MOST_NAME_CHARACTERS = 120
_MOST_NAMES = 100


class LoreEditor:
    """Good for one change."""

    def __init__(self, chat: ChatTransaction, lore: Lore) -> None:
        self._chat, self._lore = chat, lore
        self._registry, self._choices, self._here = lore.registry, chat.choices, here(chat)

    def edit(self, name: str, edits: Edits) -> None:
        root = self._lore.root(name)
        edits = replace(
            edits,
            name=None if edits.name is None else _checked_name(edits.name),
            type=checked_type(self._chat, edits.type),
        )
        for new in edits.names:
            for other in set(self._lore.entities_named(new)) - {root}:
                if Name.of(new).words in map(_words, self._registry.subject(other)) or self._is_given(
                    new, other
                ):
                    raise InvalidValueError(f"{new!r} names another entry. If the two are one, merge them.")
        subject = self._registry.subject(root)
        choice = EntryChoice(self._here, subject, edits)
        self._save(entries=(*self._choices.entries, choice), splits=self._splits_without(edits.aliases or ()))

    def merge(self, name: str, into: str) -> None:
        root, target = self._lore.root(name), self._lore.root(into)
        if root == target:
            raise InvalidValueError(f"{name!r:.60} and {into!r:.60} are one entry already.")
        registry, none = self._registry, Edits()
        ours, theirs = registry.edits.get(root, none), registry.edits.get(target, none)
        entries = self._choices.entries
        if ours != none:  # The entry that stays keeps its name and its state, and gains the other's names.
            kept = self._lore.entry(target)
            assert kept is not None, "root() finds only entries"
            aliases, keys = (*(theirs.aliases or ()), *ours.names), (*(theirs.keys or ()), *(ours.keys or ()))
            edits = Edits(
                kept.name if ours.name else None,
                kept.type if ours.type else None,
                aliases,
                keys,
                kept.pinned or ours.pinned,
                kept.enabled,
            )
            entries += (EntryChoice(self._here, registry.subject(target), edits),)
        merge = Merge(self._here, registry.subject(root), registry.subject(target))
        self._save(merges=(*self._choices.merges, merge), entries=entries)

    def split(self, name: str, part: str, facts: Sequence[Fact]) -> None:
        registry, root, part = self._registry, self._lore.root(name), _checked_name(part)
        words, names = _words(part), [known.words for known in registry.names(root)]
        if words == names[0] or (words not in names and not facts):
            raise InvalidValueError(
                f"Give one of the aliases of {name!r:.60}, or the facts that go to {part!r}."
            )
        merges, splits = self._choices.merges, self._choices.splits
        if words in names or not self._lore.entities_named(part):
            rest = tuple(known for known in registry.subject(root) if _words(known) != words)
            by_hand = [
                m for m in merges if words in map(_words, m.subject) and registry.root_of(m.into) == root
            ]
            merges = tuple(merge for merge in merges if merge not in by_hand)
            # Undoing a merge gives back the whole of the entry that went in.
            whole = any(_words(merge.subject[0]) == words for merge in by_hand)
            went_in = {known for merge in by_hand for known in merge.subject} if whole else set()
            splits += (Split(self._here, tuple(known for known in rest if known not in went_in), part),)
        else:
            part = registry.subject(self._lore.root(part))[0]
        for fact in facts:
            if self.root_of(fact) != root:
                raise InvalidValueError(f"{fact.line.text!r:.60} is no fact of {name!r:.60}.")
            self._move(root, fact, part)
        self._save(merges=merges, splits=splits)

    def delete(self, name: str) -> None:
        registry, root, choices = self._registry, self._lore.root(name), self._choices
        deletion = Deletion(self._here, registry.subject(root), registry.entities.is_shared(root))
        told = any(placed.fact.line.kind != "note" for placed in registry.facts(root))
        self._save(
            notes=tuple(note for note in choices.notes if registry.root_of_note(note) != root),
            facts=tuple(c for c in choices.facts if c.action != "pin" or registry.root_of(c.subject) != root),
            entries=tuple(c for c in choices.entries if registry.root_of(c.subject) != root),
            deletions=(*choices.deletions, *[deletion] * told),
        )

    def pin_fact(self, fact: Fact, *, pinned: bool) -> None:
        root = self.root_of(fact)
        if fact.line.kind == "note":
            own = self._notes_on(root, fact)
            self._save(notes=tuple(replace(n, pinned=pinned) if n in own else n for n in self._choices.notes))
        else:
            self._save(facts=(*self._without_pin(root, fact), *[self._choice(root, fact, "pin")] * pinned))

    def _move(self, root: Words, fact: Fact, to: str) -> None:
        """Changes only the choices in hand, which the caller saves."""
        choices = self._choices
        if fact.line.kind == "note":
            own = self._notes_on(root, fact)
            notes = (
                replace(n, subject=(), fact=replace(n.fact, entity=to)) if n in own else n
                for n in choices.notes
            )
            self._choices = replace(choices, notes=tuple(notes))
            return
        others = self._without_pin(root, fact)
        before = [c for c in others if c.action == "move" and c.to == fact.entity and c.covers(fact)]
        move = replace(before[0] if before else self._choice(root, fact, "move"), place=self._here, to=to)
        pin = FactChoice(self._here, (to,), replace(fact, entity=to, aliases=()), "pin")
        was_pinned = len(others) < len(choices.facts)
        self._choices = replace(
            choices, facts=(*(c for c in others if c not in before), move, *[pin] * was_pinned)
        )

    def _choice(self, root: Words, fact: Fact, action: Literal["pin", "move"]) -> FactChoice:
        """It lies where the fact does, so every branch that has the fact has the choice."""
        cited = self._chat.path.find(fact.line.message_ids)
        place = Place(cited[-1].position, max(fact.line.message_ids)) if cited else self._here
        # Only a pin needs the words, and the store should not keep those of a message that is edited away.
        kept = fact if action == "pin" else replace(fact, line=replace(fact.line, text=""), aliases=())
        return FactChoice(place, (fact.entity, *self._registry.subject(root)), kept, action)

    def root_of(self, fact: Fact) -> Words:
        if not isinstance(fact, Fact):
            raise InvalidValueError(f"Give one of an entry's facts; got {fact!r:.40}.")
        root = self._registry.root_of((fact.entity,))
        known = (placed.fact for placed in self._registry.facts(root)) if root else ()
        if root is None or not any(
            (f.attribute, f.line.key) == (fact.attribute, fact.line.key) for f in known
        ):
            raise NotFoundError("That fact is no longer in this chat's lore.")
        return root

    def _notes_on(self, root: Words, fact: Fact) -> list[Note]:
        """A note and its earlier wordings."""
        notes = (note for note in self._choices.notes if note.fact.attribute == fact.attribute)
        return [note for note in notes if self._registry.root_of_note(note) == root]

    def _without_pin(self, root: Words, fact: Fact) -> list[FactChoice]:
        def is_its_pin(choice: FactChoice) -> bool:
            return (
                choice.action == "pin"
                and choice.covers(fact)
                and self._registry.root_of(choice.subject) == root
            )

        return [choice for choice in self._choices.facts if not is_its_pin(choice)]

    def _is_given(self, name: str, root: Words) -> bool:
        return _words(name) in map(_words, self._registry.edits.get(root, Edits()).names)

    def _splits_without(self, names: Iterable[str]) -> tuple[Split, ...]:
        rejoined = set(map(_words, names))
        return tuple(split for split in self._choices.splits if _words(split.name) not in rejoined)

    def _save(self, **changes: Any) -> None:
        store_choices(self._chat, replace(self._choices, **changes))
        self._chat.update()


def _words(name: str) -> Words:
    return Name.of(name).words


def checked_type(chat: ChatTransaction, kind: str | None) -> str | None:
    known = [known.name for known in chat.settings.lore_types]
    if kind is not None and (kind := clean_text(kind).lower()) not in known:
        raise InvalidValueError(f"A type is one of {', '.join(known)}; got {kind!r:.40}.")
    return kind


def checked_words(text: str, what: str, most: int = _MOST_NAME_CHARACTERS) -> str:
    if not 0 < len(text := one_line(clean_text(text))) <= most:
        raise InvalidValueError(f"{what} has from 1 to {most:,} characters; got {len(text):,}.")
    return text


def _checked_name(name: str) -> str:
    return checked_words(name, "A name")


def checked_names(names: Sequence[str] | None) -> tuple[str, ...] | None:
    if names is None:
        return None
    if not isinstance(names, list | tuple) or len(names) > _MOST_NAMES:
        raise InvalidValueError(f"Aliases and keys are lists of at most {_MOST_NAMES} names.")
    return tuple(map(_checked_name, names))
