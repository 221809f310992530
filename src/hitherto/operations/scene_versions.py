"""The versions of a scene's recap."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from hitherto.errors import InvalidValueError
from hitherto.jobs.open_chat import OpenChat
from hitherto.memory.message_recaps import is_excluded
from hitherto.memory.notes import edited_lines
from hitherto.memory.plan import Place
from hitherto.memory.recaps import Artifact, Draft, Fact, cite, join_lines
from hitherto.memory.scenes import only_cites
from hitherto.memory.spans import END, SCENE
from hitherto.memory.validity import Link, holds
from hitherto.memory.versions import Version, describe
from hitherto.operations.reading import scene_at
from hitherto.text.clean import one_line
from hitherto.timeline.messages import Message, Provenance


class SceneVersions:
    def __init__(self, chat: OpenChat, message: Message) -> None:
        self._chat = chat
        self._message = message
        self._bounds = chat.bounds(SCENE, message.position)
        self._links = chat.links.between(SCENE, *self._bounds)

    def __len__(self) -> int:
        return len(self._links)

    def version(self, index: int) -> Version:
        link, keys = self._links[index], frozenset(self._keys())
        lines = [line for line in link.artifact.draft.lines if holds(line, keys)]
        selected = link.artifact_id == scene_at(self._chat, self._message).recap.artifact_id
        current = keys == frozenset(link.artifact.inputs)
        return describe(
            index, lines, link.artifact.provenance, self._chat.settings, selected=selected, current=current
        )

    def in_use(self) -> str:
        return join_lines(scene_at(self._chat, self._message).recap.draft.lines)

    def select(self, index: int) -> None:
        self._chat.jobs.remove((SCENE, self._bounds[1]))  # This choice is newer than a request to regenerate.
        self._chat.links.clear_choice(SCENE, *self._bounds)
        self._chat.links.mark(SCENE, self._links[index], "chosen")
        self._chat.touch(self._message.position)

    def edit(self, text: str) -> None:
        recap = scene_at(self._chat, self._message).recap
        # Lines that are a message's own recap come with the message, and are not the scene's to keep.
        lines = (
            line for line in edited_lines(recap.draft.lines, text) if not (line.kind == "note" and line.basis)
        )
        # What an exclusion hides was not shown, so the person did not strike it out.
        excluded = {m.id for m in self._chat.path.between(*self._bounds) if is_excluded(m)}
        in_use = (link.artifact.draft for link in self._links if link.artifact_id == recap.artifact_id)
        hidden = (line for draft in in_use for line in draft.lines if only_cites(line, excluded))
        draft = replace(recap.draft, lines=(*lines, *hidden))
        self._add(Artifact(draft, self._keys(), Provenance("person", datetime.now(UTC))))
        self.select(len(self) - 1)

    def delete(self, index: int) -> None:
        self._chat.links.remove(SCENE, self._links[index])
        self._chat.touch(self._message.position)

    def places_to_regenerate(self) -> list[Place]:
        if self._bounds[1] == END:
            raise InvalidValueError("The open scene has only a provisional recap. End it first.")
        return [(SCENE, self._bounds[1])]

    def adopt(self, texts: Sequence[str], selected: int, title: str = "", facts: Sequence[Fact] = ()) -> None:
        """Add recaps that another program wrote, and its facts. Each cites the whole scene."""
        sources = self._chat.sources(self._chat.path.between(*self._bounds))
        keys = tuple(source.key for source in sources)
        persons_choice = any(map(_is_a_persons_choice, self._links))
        cited = tuple(replace(fact, line=cite(fact.line.text, sources)) for fact in facts)
        for index, text in enumerate(texts):
            lines = tuple(cite(one_line(row), sources) for row in text.splitlines() if row.strip())
            if not (lines and sources):
                continue
            known = [(join_lines(link.artifact.draft.lines), link.artifact.inputs) for link in self._links]
            if (version := (join_lines(lines), keys)) not in known:
                self._add(Artifact(Draft(title, lines, cited), keys, Provenance("imported")))
                known.append(version)
            if index == selected and not persons_choice:
                self.select(known.index(version))

    def adopt_notes(self, notes: Sequence[str]) -> None:
        """Add a person's notes from an export, beside whichever version is in use."""
        known = {line.text for link in self._links for line in link.artifact.draft.lines}
        if new := [note for note in notes if note.strip() and note not in known]:
            self._add(
                Artifact(Draft("", edited_lines((), "\n".join(new))), self._keys(), Provenance("person"))
            )
            self._chat.links.mark(SCENE, self._links[-1], "notes")

    def _add(self, artifact: Artifact) -> None:
        position = self._chat.path.before(self._bounds[1] + 1, 1)[0].position
        self._chat.links.add(SCENE, position, artifact)
        self._chat.touch(position)
        self._links = self._chat.links.between(SCENE, *self._bounds)

    def _keys(self) -> tuple[int, ...]:
        return tuple(source.key for source in self._chat.sources(self._chat.path.between(*self._bounds)))


def rebuild_from(chat: OpenChat, message: Message) -> None:
    """Set aside what the model wrote from this message's scene on, since a stale hint may have shaped it."""
    for link in chat.links.between(SCENE, after=chat.bounds(SCENE, message.position)[0]):
        writer = link.artifact.provenance.writer
        if writer == "model" or (
            writer == "person" and any(line.basis for line in link.artifact.draft.lines)
        ):
            chat.links.mark(SCENE, link, "notes" if _is_a_persons_choice(link) else "retired")
            chat.touch(link.position)


def _is_a_persons_choice(link: Link) -> bool:
    return link.choice in ("chosen", "notes") and link.artifact.provenance.writer == "person"
