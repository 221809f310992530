"""A correction, wherever it is made: the person's words are added, and the statement that they replace is struck."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from difflib import SequenceMatcher
from itertools import chain, count

from hitherto.engine import read_memory
from hitherto.engine.choices import here, scene_up_to, store_choices, told_note
from hitherto.engine.engine import Engine
from hitherto.engine.facts import LoreEditor, checked_type, checked_words, standing_lines, view
from hitherto.engine.knowing import as_known_to
from hitherto.engine.recall import recall
from hitherto.engine.transaction import ChatTransaction
from hitherto.errors import InvalidValueError, NotFoundError
from hitherto.facts.choices import Edits, EntryChoice, MadeIn, Note, Strike, attribute_of
from hitherto.facts.index import Place, SceneFacts
from hitherto.facts.names import Words
from hitherto.facts.strikes import are_alike, clauses, is_repeated, words_of
from hitherto.facts.superseding import replaces_by_topic, topic_of
from hitherto.memory.message_recaps import own_line, switch_recap
from hitherto.memory.recaps import LOOSE_NOTES, Fact, Line, note_line
from hitherto.memory.spans import END, SCENE
from hitherto.settings.groups import CHARACTER
from hitherto.text.clean import one_line
from hitherto.text.sentences import split_sentences
from hitherto.timeline.changes import with_swipe
from hitherto.timeline.messages import Message, MessageRecap, Provenance

_MOST_NOTE_CHARACTERS = 10_000
_MOST_LISTED, _MOST_PASSAGES = 5, 20
_MOST_STRUCK_OF_ALL = 2


def checked_statement(text: str) -> str:
    return checked_words(text, "A fact", _MOST_NOTE_CHARACTERS)


SceneWords = dict[SceneFacts, frozenset[str]]
"""All the words of each scene's facts. A strike looks for repeats only in the scenes that have its own."""


def read_scene_words(engine: Engine, chat_id: str) -> SceneWords:
    """Call it before taking the lock for a strike, since it reads every fact."""
    with engine.reading_up_to_date(chat_id) as chat:
        return {scene: _words_in(scene) for scene in view(chat).registry.fact_index.scenes}


def _words_in(scene: SceneFacts) -> frozenset[str]:
    return words_of("\n".join(one.fact.line.text for one in scene))


class Corrector:
    """Gathers one act of a person's in an up-to-date chat. `save` stores it."""

    def __init__(self, chat: ChatTransaction, made_in: MadeIn, words: SceneWords | None = None) -> None:
        self._scene_words = dict(words or {})
        self._chat, self._made_in, self._now = chat, made_in, time.time()
        self._lore, self._written = view(chat), set[str]()
        self._notes, self._strikes = list(chat.choices.notes), list(chat.choices.strikes)
        self._owner = as_known_to(chat, None).listener
        self._entries, self._here = list(chat.choices.entries), here(chat)

    def save(self) -> None:
        chat, notes, strikes = self._chat, tuple(self._notes), tuple(self._strikes)
        store_choices(chat, replace(chat.choices, notes=notes, strikes=strikes, entries=tuple(self._entries)))
        chat.update()

    def remember(self, text: str) -> Fact:
        """Under the first entry or speaker that it names."""
        lore, text = self._lore, checked_statement(text)
        if known := next(
            (n for n in self._notes if n.fact.text == text and n.fact.entity and not n.aside), None
        ):
            return known.fact
        speakers = [name for name in self._chat.names.values() if words_of(name) & words_of(text)]
        named = [entry.name for entry, sureness in lore.named_in(text) if sureness == 1 and entry.enabled]
        name = min([*named, *speakers], key=lambda n: text.find(n) % (len(text) + 1), default=LOOSE_NOTES)
        fact = Fact(name, self._free_attribute(name, "note"), note_line(text), "")
        return self._add_fact(fact, (), self._here).fact

    def write(
        self,
        name: str,
        text: str,
        attribute: str | None,
        kind: str | None,
        shown: Line | None,
        *,
        timeless: bool,
    ) -> None:
        """Into an entry. It corrects, from here on, what was shown, or else the newest fact with the attribute."""
        name, text = checked_words(name, "A name"), checked_statement(text)
        kind = checked_type(self._chat, kind)
        entry = self._lore.entry(self._lore.root(name)) if self._lore.entities_named(name) else None
        facts = entry.all_facts if entry else ()
        if shown:
            old = [fact for fact in facts if fact.text == shown.text]
            attribute = old[-1].attribute if old else None
        attribute = self._free_attribute(name, "note") if attribute is None else attribute
        attribute = checked_words(attribute, "An attribute").casefold()
        if not shown:
            old = [fact for fact in facts if attribute_of(fact) == attribute]
        elif old and shown.kind != "note" and not replaces_by_topic(old[-1]):
            attribute = self._free_attribute(name, topic_of(old[-1]))
        wrong = old[-1].line if old else shown
        strike, place = None, replace(self._here, timeless=timeless)
        if wrong and wrong.kind != "note":
            strike = self.strike(wrong, text, at=place)
        for other in (fact for fact in old[:-1] if fact.cues):
            self.strike(other.line, text, at=place)
        known_to = self._knowers(wrong, old[-1:] or (strike.facts if strike else ())) if wrong else ()
        fact = Fact(name, attribute, note_line(text), kind or "", known_to=known_to)
        pinned = entry is not None and any(one in entry.pinned_facts for one in old)
        note = self._add_fact(fact, () if timeless else scene_up_to(self._chat, END), place, pinned=pinned)
        if cited := self._chat.path.find(strike.line.message_ids if strike else ()):
            self._notes[-1] = replace(note, told_at=cited[-1].position, follows=cited[0].id)
        for earlier in (one for one in old if one.line.kind == "note" and one.text != text):
            self._hand_over(earlier.text, [text])
            told = next((n for n in self._notes if n.fact.text == earlier.text and n.told_at), None)
            if told:
                self._notes[self._notes.index(told)] = replace(told, told_at=0)
                self._notes[-1] = replace(self._notes[-1], told_at=told.told_at, follows=told.follows)
        if kind:
            self._entries.append(EntryChoice(note.place, note.subject or (name,), Edits(type=kind)))

    def delete_fact(self, fact: Fact) -> None:
        """What a note corrected stands again."""
        root = LoreEditor(self._chat, self._lore).root_of(fact)
        if fact.line.kind != "note":
            self.strike(fact.line, "")
            return
        on_it = (note for note in self._notes if note.fact.attribute == fact.attribute)
        wordings = [note for note in on_it if self._lore.registry.root_of_note(note) == root]
        self._notes = [note for note in self._notes if note not in wordings]
        self._strikes = [one for one in self._strikes if all(one.instead != n.fact.text for n in wordings)]

    def _add_fact(
        self, fact: Fact, watched: tuple[tuple[int, int], ...], place: Place, *, pinned: bool = False
    ) -> Note:
        roots = self._named(fact.entity)
        subject = self._lore.registry.subject(roots[0]) if len(roots) == 1 else ()
        self._notes.append(Note(place, subject, fact, watched, pinned, made_at=self._now))
        return self._notes[-1]

    def _named(self, name: str) -> list[Words]:
        """As `Lore.entities_named`, without reading their whole entries under the lock."""
        return [root for root in self._lore.registry.entities_named(name) if self._lore.brief(root)]

    def _free_attribute(self, name: str, topic: str) -> str:
        """So that a note supersedes nothing but what it strikes."""
        registry, roots = self._lore.registry, self._named(name)
        groups = (group for root in roots for group in registry.entities.name_groups(root))
        taken = {attribute.casefold() for group in groups for attribute, *_ in group.cued_attributes()}
        taken |= {attribute_of(one.fact) for root in roots for one in registry.facts(root, newest=1)}
        taken |= {note.fact.attribute for note in self._notes if note.fact.entity == name}
        return next(free for n in count(1) if (free := f"{topic} {n}" if n > 1 else topic) not in taken)

    def meant(self, what: Fact | Line) -> Line:
        if not isinstance(what, Fact | Line):
            raise InvalidValueError(f"Give a fact, a line, or some words of one; got {what!r:.40}.")
        line = what.line if isinstance(what, Fact) else what
        if line.kind == "note":
            is_here = any(statements(self._chat, line.text.__eq__))
        else:
            is_here = bool(self._chat.path.keys(line.message_ids))
        if not is_here:
            raise NotFoundError("That statement is no longer in this chat's memory.")
        return line

    def edit(self, shown: Sequence[str], wanted: Sequence[str], lines: Iterable[Line], last: Message) -> None:
        """Makes the changes from one recap's rows to another's. `lines` have the rows' sources, and `last` ends it."""
        known = {one_line(line.text): line for line in lines}
        kept, before = [known[row] for row in shown if row in wanted and row in known], Line("")
        is_a_rewrite = len(shown) - len(kept) > max(len(kept), _MOST_STRUCK_OF_ALL)
        for change, start, stop, first, end in SequenceMatcher(None, shown, wanted, False).get_opcodes():
            gone = [row for row in shown[start:stop] if row not in wanted]
            new = [row for row in wanted[first:end] if row not in shown]
            for row in filter(known.get, gone):
                alike = [other for other in new if are_alike(row, other)]
                if (
                    not alike
                    and len(gone) == len(new)
                    and not any(are_alike(g, n) for g in gone for n in new)
                ):
                    alike = [new[gone.index(row)]]
                if is_a_rewrite and known[row].kind != "note" and not any(are_alike(row, a) for a in alike):
                    self._strikes.append(replace(self._strike(known[row], "", (), kept, None), is_trim=True))
                else:
                    self.correct(known[row], alike, spared=kept)
            for row in new:
                self._add(row, before, last, is_at_the_end=stop == len(shown))
            cited = (known[row] for row in shown[start:stop] if row in known and known[row].message_ids)
            before = [before, *cited][-1] if change != "insert" else before

    def correct(self, line: Line, instead: Sequence[str] = (), spared: Iterable[Line] = ()) -> None:
        """Strikes a statement, or takes a note away, and puts the person's words in its place."""
        self._written.update(instead)
        if line.kind == "note":
            self._reword(line, instead)
            return
        strike = self.strike(line, " ".join(instead), spared)
        standing = next((fact for fact in strike.facts if self._lore.entry_of(fact)), None)
        for text in (text for text in instead if not self._is_noted(text)):
            fact = Fact("", "", note_line(text), "")
            if standing:
                attribute = self._free_attribute(standing.entity, topic_of(standing))
                if text == instead[0] and replaces_by_topic(standing):  # What that replaced stays replaced.
                    attribute = standing.attribute
                fact = replace(standing, attribute=attribute, line=fact.line, aliases=(), cues=())
            fact = replace(fact, known_to=self._knowers(line, strike.facts))
            self._tell(fact, strike.place, min(line.message_ids, default=0))

    def strike(
        self, line: Line, instead: str, spared: Iterable[Line] = (), at: Place | None = None
    ) -> Strike:
        """With the facts of other messages that repeat it. It lies where the statement does, or `at` a place."""
        scenes, words = self._lore.registry.fact_index.scenes, self._scene_words
        words |= {scene: _words_in(scene) for scene in scenes if scene not in words}
        strike = self._strike(line, instead, self._facts_beside(line), spared, at)
        near = (scene for scene in scenes if is_repeated(strike, words[scene]))
        likely = (one.fact for one in chain(*near) if not one.by_person)
        repeats = (f for f in likely if f not in strike.facts and is_repeated(strike, words_of(f.text)))
        others = [
            self._strike(replace(fact.line, text=line.text), instead, self._facts_beside(fact.line), (), at)
            for fact in repeats
        ]
        self._strikes += (one for one in dict.fromkeys((strike, *others)) if one.line.message_ids)
        return strike

    def _facts_beside(self, line: Line) -> list[Fact]:
        """The writers' facts in the scenes of its messages, and those that a person moved."""
        *scenes, own = self._lore.registry.fact_index.scenes
        cited = self._chat.path.positions(line.message_ids).values()
        near = (one for one in scenes if any(one.outline.first <= at <= one.outline.last for at in cited))
        return [one.fact for one in chain(*near, own) if not one.by_person]

    def edit_message_recap(self, message: Message, shown: Line | None, text: str) -> None:
        """Its words stay with the swipe, since they are also its message data."""
        if shown:
            notes, said = self._notes_within(shown), one_line(text)
            if shown.kind == "note":
                self._hand_over(shown.text, [said])
            rest, new = shown.text, [one for one in split_sentences(said) if one not in shown.text]
            for note in notes:
                rest = one_line(rest.replace(note.text, ""))
                if note.text not in said:
                    self._reword(note, [one for one in new if are_alike(note.text, one)])
            if shown.kind != "note" and any(sentence not in said for sentence in split_sentences(rest)):
                self.strike(shown, said)
        self._recap(message, text)

    def _notes_within(self, recap: Line) -> list[Line]:
        """A message's recap shows the corrections that were made elsewhere, and keeps them when it is edited."""
        near = [
            one for one in self._strikes if not one.aside and {*recap.message_ids} & {*one.line.message_ids}
        ]
        lines = (note.fact.line for note in self._chat.choices.in_force().notes)
        return [
            line for line in lines if line.text in recap.text and any(line.text in s.instead for s in near)
        ]

    def _recap(self, message: Message, text: str) -> None:
        own = MessageRecap(text, message.swipe.fingerprint, Provenance("person", datetime.now(UTC)))
        self._chat.replace(message, with_swipe(message, switch_recap(message.swipe, own if text else None)))

    def _strike(
        self, line: Line, instead: str, facts: Sequence[Fact], spared: Iterable[Line], at: Place | None
    ) -> Strike:
        chat, ids = self._chat, set(line.message_ids)
        cited, near = chat.path.find(ids), [fact for fact in facts if not ids.isdisjoint(fact.message_ids)]
        own = [fact for fact in near if fact.text == line.text]
        people = [entry for entry, _ in self._lore.named_in(line.text) if entry.type == CHARACTER]
        names = {*(key for entry in people for key in entry.keys), *(message.speaker for message in cited)}
        names |= {*chat.names.values(), *(fact.entity for fact in own)}
        # Statements that stand side by side with it differ from it. Their other messages' words are not kept.
        said = words_of(" ".join(message.text for message in cited))
        beside = [fact.line for fact in near if fact not in own] if own else spared
        rivals = (" ".join(sorted(words_of(one.text) & said)) for one in beside if ids & {*one.message_ids})
        strike = Strike(
            at or Place(max((message.position for message in cited), default=0), self._here.newest_id),
            Line(line.text, tuple(message.id for message in cited), tuple(message.key for message in cited)),
            instead,
            tuple(sorted(name for name in names if words_of(name) & words_of(f"{line.text} {instead}"))),
            tuple(rival for rival in rivals if words_of(rival) & words_of(line.text)),
            made_in=self._made_in,
            made_at=self._now,
        )
        alone = chat.strikes_among([strike])
        return replace(strike, facts=tuple(own or (fact for fact in near if alone.on(fact.line))))

    def _reword(self, note: Line, instead: Sequence[str]) -> None:
        """What a note struck stays struck, unless the person writes just that again."""
        new = self._hand_over(note.text, instead)
        for message in self._chat.path.find(note.message_ids):
            if (own := own_line(message)) and own.text == note.text:
                self._recap(message, " ".join(new))
        for old in [one for one in self._notes if one.fact.text == note.text and not one.aside]:
            at = self._notes.index(old)
            self._notes[at : at + 1] = (
                replace(old, fact=replace(old.fact, line=note_line(text)), scene=self._watched(old))
                for text in new
            )
        for position, pinned in self._chat.pins.all():
            if pinned and (pinned.text, pinned.kind) == (note.text, "note"):
                self._chat.pins.remove_line(pinned)
                for text in new:
                    self._chat.pins.add_line(position, note_line(text))

    def _hand_over(self, old: str, instead: Sequence[str]) -> list[str]:
        """Gives a note's strikes its new words, and returns those that are not just the struck ones again."""
        own = [strike for strike in self._strikes if old in strike.instead and not strike.aside]
        new = [text for text in instead if all(text != strike.line.text for strike in own)]
        self._strikes = [
            replace(strike, instead=strike.instead.replace(old, " ".join(new)).strip())
            if strike in own
            else strike
            for strike in self._strikes
            if strike not in own or strike.line.text not in instead
        ]
        return new

    def _add(self, text: str, before: Line, last: Message, *, is_at_the_end: bool) -> None:
        if self._is_noted(text) or text in self._written:
            return
        if undone := [strike for strike in self._strikes if strike.line.text == text and not strike.aside]:
            self._strikes = [strike for strike in self._strikes if strike not in undone]
            return
        chat = self._chat
        if not is_at_the_end:
            near = (chat.path.find(before.message_ids) or chat.path.first(1))[-1]
            if self._made_in == "story":
                last = chat.path.before(chat.bounds(SCENE, near.position)[1] + 1, 1)[0]
        follows = last.id if is_at_the_end else min(before.message_ids, default=0)
        self._tell(Fact("", "", note_line(text), ""), Place(last.position, last.id), follows)

    def _knowers(self, wrong: Line, facts: Sequence[Fact]) -> tuple[str, ...]:
        """A correction is as secret as the statement was."""
        circles = [*map(self._owner.known_to, facts)] or [self._owner.line_known_to(wrong)]
        return next(filter(None, circles), ())

    def _is_noted(self, text: str) -> bool:
        return any(note.fact.text == text and note.told_at and not note.aside for note in self._notes)

    def _tell(self, fact: Fact, place: Place, follows: int) -> None:
        self._notes.append(told_note(self._chat, fact, place, follows, self._made_in))

    def _watched(self, note: Note) -> tuple[tuple[int, int], ...]:
        return tuple(self._chat.path.keys(id_ for id_, _ in note.scene).items())


@contextmanager
def correcting(
    engine: Engine, chat_id: str, made_in: MadeIn, *, strikes: bool = False
) -> Iterator[Corrector]:
    words = read_scene_words(engine, chat_id) if strikes else None
    with engine.writing_up_to_date(chat_id) as chat:
        yield (corrector := Corrector(chat, made_in, words))
        corrector.save()


# Finds the statement that a person means.


def statements(chat: ChatTransaction, is_wanted: Callable[[str], object] = bool) -> Iterator[Line]:
    """All that memory says, the smallest kind first; or that whose text passes a test."""
    yield from standing_lines(view(chat), is_wanted)
    yield from _in_recaps(chat, is_wanted)


def _in_recaps(chat: ChatTransaction, is_wanted: Callable[[str], object]) -> Iterator[Line]:
    drafts = [part.recap.draft for part in read_memory.scene_parts(chat)]
    drafts += [part.recap.draft for part in read_memory.chapter_parts(chat)]
    lines = chain(*(draft.lines for draft in drafts), *(draft.message_recaps for draft in drafts))
    yield from (line for line in lines if is_wanted(line.text))


def statement_with(engine: Engine, chat_id: str, words: str) -> Line:
    """The one statement that has some words, however many views tell it. Failing that, a sentence of a message.

    It may read all of memory, so it takes no lock.
    """
    wanted, folded = words_of(words := checked_statement(words)), words.casefold()

    def has_them(text: str) -> bool:
        return folded in text.casefold() or bool(wanted and wanted <= words_of(text))

    def pieces_of(lines: Iterable[Line]) -> list[Line]:
        return [
            replace(line, text=clause) if line.kind == "written" else line
            for line in lines
            for clause in filter(has_them, clauses(line.text))
        ]

    with engine.reading_up_to_date(chat_id) as chat:
        if same := next(standing_lines(lore := view(chat), words.__eq__), None):
            return same
        found = [*standing_lines(lore, has_them), *_in_recaps(chat, has_them)]
        if same := next((line for line in found if line.text == words), None):
            return same
        if pieces := pieces_of(found):
            return _the_only(chat, words, pieces)
    passages = [Line(hit.text, (hit.message_id,)) for hit in recall(engine, chat_id, words, _MOST_PASSAGES)]
    with engine.reading_up_to_date(chat_id) as chat:
        if pieces := pieces_of(chat.strikes.without(passages)):
            return _the_only(chat, words, pieces)
    raise NotFoundError(f"Nothing in this chat's memory says {words!r:.60}.")


def _the_only(chat: ChatTransaction, words: str, found: Sequence[Line]) -> Line:
    first = found[0]
    if all(one.text == first.text for one in found):
        return first
    strike = Corrector(chat, "scene").strike(first, "")
    alone = chat.strikes_among([strike])
    others = [one.text for one in found if not (alone.on(one) or is_repeated(strike, words_of(one.text)))]
    if len(texts := list(dict.fromkeys([first.text, *others]))) > 1:
        raise too_vague(words, texts)
    return first


def too_vague(words: str, texts: Sequence[str]) -> InvalidValueError:
    listed = " ".join(f"“{text:.200}”" for text in texts[:_MOST_LISTED])
    return InvalidValueError(f"{len(texts)} statements have {words!r:.60}. Give more words of one: {listed}")
