"""Everything in an archive that holds a message's id. No key changes, since keys are made from identities."""

import json
from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

from hitherto.formats.archive import Archive, ArchivedChat
from hitherto.memory.lore.choices import Choices, FactChoice, Note
from hitherto.memory.recaps import Draft, Fact, Line
from hitherto.memory.spans import Recap
from hitherto.store.codec import Codec
from hitherto.store.document_names import LAST_SEEN, LORE_CHOICES
from hitherto.timeline.messages import Message

_choices_codec = Codec(Choices)


def message_ids(archive: Archive) -> set[int]:
    """Those of deleted messages too."""
    found: set[int] = set()

    def note(message_id: int) -> int:
        found.add(message_id)
        return message_id

    renumbered(archive, note)
    return found


def renumbered(archive: Archive, new_id: Callable[[int], int]) -> Archive:
    """Memory compares ids to tell what came later, so `new_id` must keep their order."""
    to = _Renumbering(new_id)
    return replace(
        archive,
        chats={id_: to.chat(chat) for id_, chat in archive.chats.items()},
        messages=list(map(to.message, archive.messages)),
        recaps=list(map(to.recap, archive.recaps)),
        artifacts={id_: replace(old, draft=to.draft(old.draft)) for id_, old in archive.artifacts.items()},
    )


class _Renumbering:
    def __init__(self, new_id: Callable[[int], int]) -> None:
        self._new_id = new_id

    def id(self, old: int) -> int:
        return old and self._new_id(old)

    def message(self, old: Message) -> Message:
        new = self.id(old.id)
        return old if new == old.id else replace(old, id=new, former_id=old.identity)

    def line(self, old: Line) -> Line:
        new = tuple(map(self.id, old.message_ids))
        return old if new == old.message_ids else replace(old, message_ids=new)

    def fact(self, old: Fact) -> Fact:
        return old if (line := self.line(old.line)) is old.line else replace(old, line=line)

    def draft(self, old: Draft) -> Draft:
        lines, recaps = (tuple(map(self.line, lines)) for lines in (old.lines, old.message_recaps))
        return replace(old, lines=lines, facts=tuple(map(self.fact, old.facts)), message_recaps=recaps)

    def recap(self, old: Recap) -> Recap:
        extent = replace(
            old.extent, first_id=self.id(old.extent.first_id), last_id=self.id(old.extent.last_id)
        )
        return replace(old, extent=extent, draft=self.draft(old.draft))

    def chat(self, old: ArchivedChat) -> ArchivedChat:
        row, documents = old.details.row, dict(old.documents)
        pins = tuple((position, line and self.line(line)) for position, line in old.details.pins)
        details = replace(old.details, row=replace(row, cut_id=row.cut_id and self.id(row.cut_id)), pins=pins)
        if LAST_SEEN in documents:
            documents[LAST_SEEN] = [[self.id(id_), *rest] for id_, *rest in documents[LAST_SEEN]]
        if LORE_CHOICES in documents:
            choices = _choices_codec.load(json.dumps(documents[LORE_CHOICES]))
            kinds = {f.name: tuple(map(self.choice, getattr(choices, f.name))) for f in fields(choices)}
            documents[LORE_CHOICES] = json.loads(_choices_codec.dump(Choices(**kinds)))
        return replace(old, details=details, documents=documents)

    def choice(self, old: Any) -> Any:
        new = replace(old, place=replace(old.place, newest_id=self.id(old.place.newest_id)))
        if isinstance(new, Note | FactChoice):
            new = replace(new, fact=self.fact(new.fact))
        if isinstance(new, Note):
            new = replace(new, scene=tuple((self.id(id_), key) for id_, key in new.scene))
        return new
