"""The versions of the running recap: one for each closed scene, and those that a person edited.

A scene's version is only its place in the tree of spans, so it can name no scene that this chat lacks.
"""

from dataclasses import replace
from datetime import UTC, datetime

from hitherto.errors import InvalidValueError
from hitherto.jobs.open_chat import OpenChat
from hitherto.memory.notes import edited_lines
from hitherto.memory.plan import Place
from hitherto.memory.recaps import Artifact, Draft, Line, join_lines
from hitherto.memory.spans import RUNNING, SCENE, Part
from hitherto.memory.validity import Link
from hitherto.memory.versions import Coverage, Version, describe
from hitherto.operations import reading
from hitherto.timeline.messages import Provenance


class RunningVersions:
    def __init__(self, chat: OpenChat, budget: int) -> None:
        self._chat = chat
        self._budget = budget
        self._ends = chat.spans.ends(SCENE)
        self._edits = chat.links.between(RUNNING)
        entries: list[tuple[int, Link | None]] = [(end, None) for end in self._ends]
        self._all = sorted(
            entries + [(link.position, link) for link in self._edits], key=lambda entry: entry[0]
        )
        chosen = [entry for entry in self._all if entry[1] and entry[1].choice == "chosen"]
        self._selected = chosen[-1] if chosen else entries[-1] if entries else None

    def __len__(self) -> int:
        return len(self._all)

    def version(self, index: int) -> Version:
        position, link = self._all[index]
        lines = self._lines(position, link)
        by = link.artifact.provenance if link else self._provenance(position)
        current = link is None or reading.is_current(link, reading.written_parts(self._chat, 0, position))
        selected = self._all[index] == self._selected
        version = describe(index, lines, by, self._chat.settings, selected=selected, current=current)
        scenes = [end for end in self._ends if end <= position]
        indexes = [max(self._chat.path.count(0, end) - 1, 0) for end in [0, 0, *scenes][-2:]]
        return replace(version, coverage=Coverage(len(scenes), len(self._ends) - len(scenes), *indexes))

    def in_use(self) -> str:
        return join_lines(self._lines_in_use())

    def select(self, index: int) -> None:
        position, link = self._all[index]
        self._chat.links.clear_choice(RUNNING, position - 1 if link else 0, self._chat.row.last_position)
        if link:
            self._chat.links.mark(RUNNING, link, "chosen")
        elif position != self._ends[-1] and (lines := self._lines(position, None)):
            self._add(position, tuple(lines))  # It stays as it is now, and later scenes follow it.

    def edit(self, text: str) -> None:
        if not self._ends:
            raise InvalidValueError("The running recap has no version until a scene has ended.")
        # An imported line has no sources of its own to fall with, so whoever keeps it makes it their note.
        imported = {
            line.key
            for link in self._edits
            if link.artifact.provenance.writer == "imported"
            for line in link.artifact.draft.lines
        }
        traceable = (line for line in self._lines_in_use() if line.key not in imported)
        self._add(self._ends[-1], edited_lines(traceable, text))

    def delete(self, index: int) -> None:
        _, link = self._all[index]
        if link is None:
            raise InvalidValueError(
                "That version is made from its scenes' recaps. Change those, or remove the break."
            )
        self._chat.links.remove(RUNNING, link)

    def places_to_regenerate(self) -> list[Place]:
        """The chapters at the top, which are what it says of older scenes. Edited versions are set aside."""
        self._chat.links.clear_choice(RUNNING, 0, self._chat.row.last_position)
        parts = reading.written_parts(self._chat, 0, self._ends[-1]) if self._ends else []
        return [(part.span.level, part.span.end) for part in parts if part.span.level > SCENE]

    def _add(self, position: int, lines: tuple[Line, ...]) -> None:
        draft = Draft("", tuple(reading.grounded(self._chat, line) for line in lines))
        artifact = Artifact(
            draft, reading.checksums(self._chat, position), Provenance("person", datetime.now(UTC))
        )
        self._chat.links.clear_choice(RUNNING, position - 1, self._chat.row.last_position)
        self._chat.links.add(RUNNING, position, artifact, "chosen")

    def _lines_in_use(self) -> list[Line]:
        parts = reading.coarsest_parts(self._chat, self._ends[-1]) if self._ends else []
        return self._within_budget(parts)

    def _lines(self, position: int, link: Link | None) -> list[Line]:
        if link and link.artifact.provenance.writer == "imported":
            current = reading.is_current(link, reading.written_parts(self._chat, 0, position))
            return list(link.artifact.draft.lines) if current else []
        if link:
            base = reading.base_part(self._chat, link)
            return list(base.recap.draft.lines) if base else []
        return self._within_budget(reading.written_parts(self._chat, 0, position))

    def _within_budget(self, parts: list[Part]) -> list[Line]:
        recap = reading.recap_of(self._chat, parts, self._budget)
        return [line for section in recap.sections for line in section.lines]

    def _provenance(self, end: int) -> Provenance:
        """That of its newest scene."""
        recap = self._chat.spans.parts(SCENE, end - 1, end)[0].recap
        if recap.artifact_id:
            return replace(self._chat.links.artifact(recap.artifact_id).provenance, reasoning="")
        return Provenance("builtin", self._chat.path.get(recap.extent.last_id).sent_at)
