"""The versions of a message's recap, a scene's recap and the running recap."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, Protocol

from hitherto.engine import read_memory
from hitherto.engine.choices import add_notes, among, changes_in, store_choices, with_notes
from hitherto.engine.corrections import Corrector, SceneWords, statements
from hitherto.engine.engine import Engine
from hitherto.engine.read_memory import scene_at
from hitherto.engine.transaction import ChatTransaction
from hitherto.engine.upkeep import recap_messages
from hitherto.errors import InvalidValueError
from hitherto.facts.choices import MadeIn, Note, Strike
from hitherto.memory.message_recaps import (
    is_excluded,
    is_of_wording,
    own_line,
    own_recap,
    recap_holds,
    switch_recap,
)
from hitherto.memory.plan import JobAttempts, Place
from hitherto.memory.recaps import Artifact, Draft, Fact, Line, cite, join_lines, recap_rows
from hitherto.memory.spans import END, MESSAGE, RUNNING, SCENE, Part
from hitherto.memory.story import Coverage, Version, describe
from hitherto.memory.validity import Link, holds
from hitherto.text.clean import one_line
from hitherto.timeline.changes import with_swipe
from hitherto.timeline.messages import Message, MessageRecap, Provenance, Swipe
from hitherto.writers import builtin

_Change = Note | Strike


class Versions(Protocol):
    def __len__(self) -> int: ...
    def version(self, index: int) -> Version: ...
    def in_use(self) -> str: ...
    def select(self, index: int) -> None: ...
    def edit(self, rows: Sequence[str], shown: Sequence[str], words: SceneWords) -> None: ...
    def delete(self, index: int) -> None: ...
    def places_to_regenerate(self) -> list[Place]: ...


def regenerate(engine: Engine, chat: ChatTransaction, versions: Versions) -> None:
    if engine.model_for(chat) is None:
        raise InvalidValueError("Regenerating needs a model: the built-in writer would say the same again.")
    for place in versions.places_to_regenerate():
        chat.jobs.put(place, JobAttempts(regenerate=True))


# The versions of a message's recap: the one from its scene, then those that its swipe holds.


def written_recaps(chat: ChatTransaction, scene: Part) -> dict[int, MessageRecap]:
    """By message id, what the scene's call said of each."""
    recap = scene.recap
    if not (recap.artifact_id and recap.draft.message_recaps):
        return {}
    # The reasoning of a scene's call speaks of other messages too, which may have changed.
    by = replace(chat.links.provenance(recap.artifact_id), writer="model", reasoning="")
    return {line.message_ids[0]: MessageRecap(line.text, 0, by) for line in recap.draft.message_recaps}


def recap_from_scene(chat: ChatTransaction, message: Message, scene: Part) -> MessageRecap | None:
    recap = _from_scene(chat, message, scene, written_recaps(chat, scene))
    return recap and _corrected(chat, message, replace(recap, fingerprint=message.swipe.fingerprint))


def _from_scene(
    chat: ChatTransaction, message: Message, scene: Part, written: Mapping[int, MessageRecap]
) -> MessageRecap | None:
    """What the scene's call said of the message; in a closed scene without that, its best sentence."""
    if message.id in written or scene.span.end == END or chat.settings.message_recaps == "off":
        return written.get(message.id)
    quote = next(map(builtin.recap_message, chat.sources([message])), None)
    return MessageRecap(quote.text, 0, Provenance("builtin")) if quote else None


def _corrected(chat: ChatTransaction, message: Message, recap: MessageRecap) -> MessageRecap:
    line = Line(recap_text(recap), (message.id,))
    left = line if recap.provenance.writer == "person" else chat.strikes.left_of(line, corrected=True)
    return recap if left is line else replace(recap, value=left.text if left else "")


def recap_in_use(chat: ChatTransaction, message: Message, scene: Part) -> MessageRecap | None:
    own = own_recap(message.swipe)
    return _corrected(chat, message, own) if own else recap_from_scene(chat, message, scene)


def combined_recap(chat: ChatTransaction, after: int, through: int) -> str:
    texts, scene, written = [], None, {}
    for message in chat.path.between(after, through):
        if scene is None or message.position > scene.span.end:
            written = written_recaps(chat, scene := scene_at(chat, message))
        if chat.remembers(message) and not is_excluded(message):
            recap = own_recap(message.swipe) or _from_scene(chat, message, scene, written)
            texts.append(recap_text(recap and _corrected(chat, message, recap)))
    return "\n".join(text for text in texts if text)


class MessageVersions:
    def __init__(self, chat: ChatTransaction, message: Message) -> None:
        self._chat = chat
        self._message = message
        self._from_scene = recap_from_scene(chat, message, scene_at(chat, message))
        own = [recap for recap in message.swipe.recaps if recap_holds(recap, message.swipe)]
        self._all = [self._from_scene, *own] if self._from_scene else own
        self._in_use = own_recap(message.swipe) or self._from_scene

    def __len__(self) -> int:
        return len(self._all)

    def version(self, index: int) -> Version:
        recap = self._all[index]
        current = is_of_wording(recap, self._message.swipe)
        line = Line(recap_text(recap), (self._message.id,), (self._message.key,), flagged=not current)
        return describe(
            index,
            [line],
            recap.provenance,
            self._chat.settings,
            selected=recap is self._in_use,
            current=current,
        )

    def in_use(self) -> str:
        return recap_text(self._in_use and _corrected(self._chat, self._message, self._in_use))

    def select(self, index: int) -> None:
        recap = self._all[index]
        self._save(switch_recap(self._message.swipe, None if recap is self._from_scene else recap))

    def edit(self, rows: Sequence[str], shown: Sequence[str], words: SceneWords) -> None:
        chat, message = self._chat, self._message
        now = recap_rows(self.in_use())
        is_own = self._in_use is not None and self._in_use.provenance.writer == "person"
        if is_own and now != shown:  # It was written in another tab meanwhile.
            rows = [*(row for row in now if row not in shown and row not in rows), *rows]
        old = " ".join(now if is_own else shown)
        line = Line(old, (message.id,), (message.key,), "note" if is_own else "written") if old else None
        chat.jobs.remove((MESSAGE, message.position))
        (corrector := Corrector(chat, "message", words)).edit_message_recap(message, line, "\n".join(rows))
        corrector.save()

    def delete(self, index: int) -> None:
        gone, swipe = self._all[index], self._message.swipe
        if gone is self._from_scene:
            raise InvalidValueError(
                "That version comes with the scene's recap. Exclude it, or write another."
            )
        left = replace(swipe, recaps=tuple(recap for recap in swipe.recaps if recap is not gone))
        if gone is self._in_use:
            left = switch_recap(left, next((r for r in reversed(left.recaps) if recap_holds(r, left)), None))
        self._save(left)

    def places_to_regenerate(self) -> list[Place]:
        """What the person wrote stays, as a note of the scene."""
        if (own := own_line(self._message)) and own.kind == "note":
            add_notes(self._chat, self._message, [own.text])
        return [(MESSAGE, self._message.position)]

    def _save(self, swipe: Swipe) -> None:
        # A version that was asked for earlier must not take the place of this choice.
        self._chat.jobs.remove((MESSAGE, self._message.position))
        chat, message = self._chat, self._chat.replace(self._message, with_swipe(self._message, swipe))
        # A strike that was made here counts while the words that it was made for are in use.
        own = [one_line(recap_text(r)) for r in swipe.recaps if r.provenance.writer == "person"]
        in_use = (line := own_line(message)) and line.kind == "note"
        strikes = (
            replace(one, aside=0 if in_use else one.made_at) if self._has_made(one) else one
            for one in chat.choices.strikes
            if own or not self._has_made(one)
        )
        store_choices(chat, replace(chat.choices, strikes=tuple(strikes)))

    def _has_made(self, strike: Strike) -> bool:
        return strike.made_in == "message" and strike.line.basis == (self._message.key,)


def recap_text(recap: MessageRecap | None) -> str:
    """Another program may have left any JSON value as a recap."""
    return recap.value if recap and isinstance(recap.value, str) else ""


# The versions of a scene's recap and of the running recap: those that were written, then the person's changes.


class _Corrected(ABC):
    """The changes that are in force are one version, and so is each set of them that was put aside."""

    _made_in: MadeIn

    def __init__(self, chat: ChatTransaction) -> None:
        self._chat = chat
        self._own = self._own_changes()
        self._sets = sorted({change.aside for change in self._own}, key=lambda aside: aside or END)

    def __len__(self) -> int:
        return self._written_count() + len(self._sets)

    def version(self, index: int) -> Version:
        if index < self._written_count():
            version = self._written(index)
            return replace(version, selected=version.selected and 0 not in self._sets)
        changes, lines = self._set(index), self._lines_in_use()
        if aside := changes[0].aside:
            notes = [change for change in changes if isinstance(change, Note)]
            strikes = self._chat.strikes_among(change for change in changes if isinstance(change, Strike))
            keys = self._chat.citable_keys(id_ for note in notes for id_, _ in note.scene)
            lines = among(strikes.in_a_recap(line for line in lines if line.kind != "note"), notes, keys)
        by = Provenance("person", datetime.fromtimestamp(max(change.made_at for change in changes), UTC))
        current = not any(line.flagged for line in lines)
        return describe(index, lines, by, self._chat.settings, selected=not aside, current=current)

    def in_use(self) -> str:
        return join_lines(self._lines_in_use())

    def select(self, index: int) -> None:
        is_written, now = index < self._written_count(), max([time.time(), *self._sets]) + 1
        wanted = [] if is_written else self._set(index)
        self._store({one: replace(one, aside=0 if one in wanted else one.aside or now) for one in self._own})
        if is_written:
            self._choose(index)

    def edit(self, rows: Sequence[str], shown: Sequence[str], words: SceneWords) -> None:
        last, lines = self._last_message(), list(self._lines_in_use())
        if not {one_line(line.text) for line in lines}.issuperset(
            shown
        ):  # It has changed since it was shown.
            lines = [*self._former_lines(), *lines]
        (corrector := Corrector(self._chat, self._made_in, words)).edit(shown, rows, lines, last)
        corrector.save()

    def delete(self, index: int) -> None:
        if index < self._written_count():
            self._delete_written(index)
        else:
            self._store(dict.fromkeys(self._set(index)))

    def _set(self, index: int) -> list[_Change]:
        return [change for change in self._own if change.aside == self._sets[index - self._written_count()]]

    def _store(self, changed: Mapping[_Change, Any]) -> None:
        choices = self._chat.choices
        notes, strikes = (
            tuple(filter(None, (changed.get(one, one) for one in kind)))
            for kind in (choices.notes, choices.strikes)
        )
        store_choices(self._chat, replace(choices, notes=notes, strikes=strikes))

    @abstractmethod
    def _own_changes(self) -> list[_Change]: ...
    @abstractmethod
    def _written_count(self) -> int: ...
    @abstractmethod
    def _written(self, index: int) -> Version: ...
    @abstractmethod
    def _choose(self, index: int) -> None: ...
    @abstractmethod
    def _delete_written(self, index: int) -> None: ...
    @abstractmethod
    def _lines_in_use(self) -> Sequence[Line]: ...
    @abstractmethod
    def _former_lines(self) -> list[Line]: ...
    @abstractmethod
    def _last_message(self) -> Message: ...


def _former_lines(chat: ChatTransaction, links: Iterable[Link], messages: Sequence[Message]) -> list[Line]:
    """What a recap may have said before: its stored versions, and quotations."""
    quoted = recap_messages(chat, messages, [])[0].draft.lines if messages else ()
    return [*quoted, *(line for link in links for line in link.artifact.draft.lines)]


class SceneVersions(_Corrected):
    _made_in = "scene"

    def __init__(self, chat: ChatTransaction, message: Message) -> None:
        self._message = message
        self._bounds = chat.bounds(SCENE, message.position)
        self._links = chat.links.between(SCENE, *self._bounds)
        super().__init__(chat)

    def _own_changes(self) -> list[_Change]:
        return [change for at, change in changes_in(self._chat) if self._bounds[0] < at <= self._bounds[1]]

    def _written_count(self) -> int:
        return len(self._links)

    def _written(self, index: int) -> Version:
        link, keys = self._links[index], frozenset(self._keys())
        lines = [line for line in link.artifact.draft.lines if holds(line, keys)]
        selected = link.artifact_id == scene_at(self._chat, self._message).recap.artifact_id
        current = keys == frozenset(link.artifact.inputs)
        return describe(
            index, lines, link.artifact.provenance, self._chat.settings, selected=selected, current=current
        )

    def _choose(self, index: int) -> None:
        self._chat.jobs.remove((SCENE, self._bounds[1]))  # This choice is newer than a request to regenerate.
        self._chat.links.clear_choice(SCENE, *self._bounds)
        self._chat.links.mark(SCENE, self._links[index], "chosen")
        self._chat.touch(self._message.position)

    def _delete_written(self, index: int) -> None:
        self._chat.links.remove(SCENE, self._links[index])
        self._chat.touch(self._message.position)

    def _lines_in_use(self) -> Sequence[Line]:
        return scene_at(self._chat, self._message).recap.draft.lines

    def _former_lines(self) -> list[Line]:
        return _former_lines(self._chat, self._links, self._chat.path.between(*self._bounds))

    def _last_message(self) -> Message:
        return self._chat.path.before(self._bounds[1] + 1, 1)[0]

    def places_to_regenerate(self) -> list[Place]:
        if self._bounds[1] == END:
            raise InvalidValueError("The open scene has only a provisional recap. End it first.")
        return [(SCENE, self._bounds[1])]

    def adopt(self, texts: Sequence[str], selected: int, title: str = "", facts: Sequence[Fact] = ()) -> None:
        """Add recaps that another program wrote, and its facts. Each cites the whole scene."""
        sources = self._chat.sources(self._chat.path.between(*self._bounds))
        keys = tuple(source.key for source in sources)
        cited = tuple(replace(fact, line=cite(fact.line.text, sources)) for fact in facts)
        now = self._own and read_memory.provisional_part(self._chat, *self._bounds)  # No upkeep is done yet.
        own = [join_lines(part.recap.draft.lines) for part in with_notes(self._chat, [now] if now else [])]
        for index, text in enumerate(texts):
            lines = tuple(cite(one_line(row), sources) for row in text.splitlines() if row.strip())
            if not (lines and sources) or join_lines(lines) in own:  # An export of ours may come back.
                continue
            known = [(join_lines(link.artifact.draft.lines), link.artifact.inputs) for link in self._links]
            if (version := (join_lines(lines), keys)) not in known:
                self._add(Artifact(Draft(title, lines, cited), keys, Provenance("imported")))
                known.append(version)
            if index == selected:
                self._choose(known.index(version))

    def _add(self, artifact: Artifact) -> None:
        position = self._chat.path.before(self._bounds[1] + 1, 1)[0].position
        self._chat.links.add(SCENE, position, artifact, after=self._bounds[0])
        self._chat.touch(position)
        self._links = self._chat.links.between(SCENE, *self._bounds)

    def _keys(self) -> tuple[int, ...]:
        return tuple(source.key for source in self._chat.sources(self._chat.path.between(*self._bounds)))


def rebuild_from(chat: ChatTransaction, message: Message) -> None:
    """Set aside what the model wrote from this message's scene on, since a stale hint may have shaped it."""
    for link in chat.links.between(SCENE, after=chat.bounds(SCENE, message.position)[0]):
        if link.artifact.provenance.writer == "model":
            chat.links.mark(SCENE, link, "retired")
            chat.touch(link.position)


class RunningVersions(_Corrected):
    """One for each closed scene, which is only its place in the tree of spans, and those that were imported."""

    _made_in = "story"

    def __init__(self, chat: ChatTransaction, budget: int) -> None:
        self._budget = budget
        self._ends = chat.spans.ends(SCENE)
        entries: list[tuple[int, Link | None]] = [(end, None) for end in self._ends]
        imported = [(link.position, link) for link in chat.links.between(RUNNING)]
        self._all = sorted([*entries, *imported], key=lambda entry: entry[0])
        chosen = [entry for entry in imported if entry[1].choice == "chosen"]
        self._selected = (
            max(chosen, key=lambda entry: entry[0]) if chosen else entries[-1] if entries else None
        )
        super().__init__(chat)

    def version(self, index: int) -> Version:
        position = self._all[index][0] if index < len(self._all) else END
        scenes = [end for end in self._ends if end <= position]
        indexes = [max(self._chat.path.count(0, end) - 1, 0) for end in [0, 0, *scenes][-2:]]
        coverage = Coverage(len(scenes), len(self._ends) - len(scenes), *indexes)
        return replace(super().version(index), coverage=coverage)

    def places_to_regenerate(self) -> list[Place]:
        """What it is made from: the chapters at the top, or its scenes while it has none."""
        self._chat.links.clear_choice(RUNNING, 0, self._chat.row.last_position)
        parts = read_memory.written_parts(self._chat, 0, self._last_end())
        places = [(part.span.level, part.span.end) for part in parts]
        return [place for place in places if place[0] > SCENE] or places

    def _own_changes(self) -> list[_Change]:
        return [change for _, change in changes_in(self._chat) if change.made_in == "story"]

    def _written_count(self) -> int:
        return len(self._all)

    def _written(self, index: int) -> Version:
        position, link = self._all[index]
        below = read_memory.written_parts(self._chat, 0, position)
        current = link is None or read_memory.is_current(link, below)
        if link:
            lines, by = link.artifact.draft.lines if current else (), link.artifact.provenance
        else:
            own = {change.fact.text for change in self._own if isinstance(change, Note)}
            lines = tuple(line for line in self._within_budget(below) if line.text not in own)
            by = self._provenance(position)
        selected = self._all[index] == self._selected
        return describe(index, lines, by, self._chat.settings, selected=selected, current=current)

    def _choose(self, index: int) -> None:
        position, link = self._all[index]
        self._chat.links.clear_choice(RUNNING, position - 1 if link else 0, self._chat.row.last_position)
        if link:
            self._chat.links.mark(RUNNING, link, "chosen")

    def _delete_written(self, index: int) -> None:
        if (link := self._all[index][1]) is None:
            raise InvalidValueError(
                "That version is made from its scenes' recaps. Change those, or remove the break."
            )
        self._chat.links.remove(RUNNING, link)

    def _lines_in_use(self) -> Sequence[Line]:
        return self._within_budget(
            read_memory.coarsest_parts(self._chat, self._ends[-1]) if self._ends else []
        )

    def _former_lines(self) -> list[Line]:
        chat = self._chat
        links = (
            link for level in range(SCENE, chat.links.top_level() + 1) for link in chat.links.between(level)
        )
        newest = chat.path.between(*chat.bounds(SCENE, self._last_end()))
        return [*_former_lines(chat, links, newest), *statements(chat)]

    def _last_message(self) -> Message:
        return self._chat.path.before(self._last_end() + 1, 1)[0]

    def _last_end(self) -> int:
        if not self._ends:
            raise InvalidValueError("The running recap has no version until a scene has ended.")
        return self._ends[-1]

    def _within_budget(self, parts: list[Part]) -> list[Line]:
        recap = read_memory.recap_of(self._chat, parts, self._budget)
        return [line for section in recap.sections for line in section.lines]

    def _provenance(self, end: int) -> Provenance:
        """That of its newest scene."""
        recap = self._chat.spans.parts(SCENE, end - 1, end)[0].recap
        if recap.artifact_id:
            return replace(self._chat.links.provenance(recap.artifact_id), reasoning="")
        return Provenance("builtin", self._chat.path.get(recap.extent.last_id).sent_at)
