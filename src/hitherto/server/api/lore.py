"""A chat's automatic lore. An entry's name may hold any character, so it is never part of a path."""

from collections import Counter
from typing import Literal

from fastapi import APIRouter

from hitherto import Chat, Fact, Line, LoreEntry
from hitherto.errors import NotFoundError
from hitherto.server.access import OwnChat
from hitherto.server.api.shapes import Body, Limit, LineView, Offset, Search, View

router = APIRouter(prefix="/chats/{chat_id}/lore")


class FactView(View):
    attribute: str
    line: LineView
    known_to: list[str]
    """Empty if everyone knows it."""


class EntryView(View):
    name: str
    type: str
    aliases: list[str]
    keys: list[str]
    synopsis: str
    pinned: bool
    constant: bool
    enabled: bool
    facts: list[FactView]


class LorePage(View):
    total: int
    entries: list[EntryView]
    types: dict[str, int]
    """Every type that an entry may have, with how many of those that `q` finds have it."""


class WholeEntry(EntryView):
    all_facts: list[FactView]
    pinned_facts: list[FactView]
    history: list[FactView]
    """Every fact in story order, the superseded ones too."""


class ListedFact(View):
    name: str
    """Of its entry."""
    fact: FactView
    before: list[LineView]
    """What it replaced."""


class FactPage(View):
    total: int
    facts: list[ListedFact]


class _Named(Body):
    name: str


class ShownLine(Body):
    text: str
    message_ids: tuple[int, ...]
    kind: Literal["written", "quote", "note"]


class NewFact(_Named):
    text: str
    attribute: str | None = None
    type: str | None = None
    timeless: bool = False
    shown: ShownLine | None = None
    """The fact that it corrects, as the editor showed it."""


class EntryChange(_Named):
    new_name: str | None = None
    type: str | None = None
    aliases: list[str] | None = None
    keys: list[str] | None = None
    pinned: bool | None = None
    enabled: bool | None = None


class Merge(_Named):
    into: str


class Split(_Named):
    part: str
    facts: tuple[str, ...] = ()
    """Their texts."""


class FactChange(_Named):
    text: str
    pinned: bool


class Knowers(_Named):
    text: str
    known_to: list[str]
    """With no names, everyone knows it."""


@router.get("")
def list_lore(
    chat: OwnChat,
    at: int | None = None,
    q: Search = "",
    type: str | None = None,
    offset: Offset = 0,
    limit: Limit = 50,
) -> LorePage:
    """Now, or as it stood at a message. Entries with `q` in a name come before those with it in a fact."""
    found = _searched(chat.lore(at), q.strip().casefold())
    types = {kind.name: 0 for kind in chat.settings.lore_types} | Counter(entry.type for entry in found)
    found = [entry for entry in found if type in (None, entry.type)]
    return LorePage.model_validate(
        {"total": len(found), "entries": found[offset : offset + limit], "types": types}
    )


@router.post("/take-lorebook", status_code=204)
def take_lorebook(chat: OwnChat) -> None:
    """Give an imported chat all the memory in a generated lorebook that went to a relative."""
    chat.take_lorebook()


@router.get("/entry")
def get_lore_entry(chat: OwnChat, name: str, at: int | None = None) -> WholeEntry:
    return WholeEntry.model_validate(chat.auto_lorebook.entry(name, at))


@router.patch("/entry", status_code=204)
def change_lore_entry(chat: OwnChat, change: EntryChange) -> None:
    chat.auto_lorebook.edit(**change.given())


@router.delete("/entry", status_code=204)
def delete_lore_entry(chat: OwnChat, name: str) -> None:
    chat.auto_lorebook.delete(name)


@router.post("/merge", status_code=204)
def merge_lore_entries(chat: OwnChat, merge: Merge) -> None:
    chat.auto_lorebook.merge(merge.name, merge.into)


@router.post("/split", status_code=204)
def split_lore_entry(chat: OwnChat, split: Split) -> None:
    chat.auto_lorebook.split(split.name, split.part, [_fact(chat, split.name, text) for text in split.facts])


@router.get("/facts")
def list_lore_facts(
    chat: OwnChat, only: Literal["changes", "secrets"], offset: Offset = 0, limit: Limit = 50
) -> FactPage:
    """Across all entries, newest first: those that replaced another, or those that are kept from someone."""
    found: dict[Fact, list[Line]] = {}
    if only == "changes":
        for old, new in chat.auto_lorebook.changes():
            found.setdefault(new, []).append(old.line)
    else:
        found = {fact: [] for fact in chat.auto_lorebook.secrets()}
    page = list(found)[::-1][offset : offset + limit]
    named = zip(chat.auto_lorebook.names_of(page), page, strict=True)
    listed = [{"name": name, "fact": fact, "before": found[fact]} for name, fact in named]
    return FactPage.model_validate({"total": len(found), "facts": listed})


@router.post("/facts", status_code=204)
def write_fact(chat: OwnChat, new: NewFact) -> None:
    """With an attribute, or the fact that was shown, it corrects that fact."""
    shown = Line(**new.shown.model_dump()) if new.shown else None
    chat.auto_lorebook.write(**new.model_dump(exclude={"shown"}), shown=shown)


@router.patch("/facts", status_code=204)
def pin_fact(chat: OwnChat, change: FactChange) -> None:
    chat.auto_lorebook.pin_fact(_fact(chat, change.name, change.text), change.pinned)


@router.put("/facts/known-to", status_code=204)
def set_known_to(chat: OwnChat, change: Knowers) -> None:
    chat.set_known_to(_fact(chat, change.name, change.text), change.known_to)


@router.delete("/facts", status_code=204)
def delete_fact(chat: OwnChat, name: str, text: str) -> None:
    chat.auto_lorebook.delete_fact(_fact(chat, name, text))


def _searched(entries: list[LoreEntry], words: str) -> list[LoreEntry]:
    def is_named(entry: LoreEntry) -> bool:
        return any(words in name.casefold() for name in (entry.name, *entry.aliases))

    def is_told(entry: LoreEntry) -> bool:
        return any(words in fact.line.text.casefold() for fact in entry.all_facts)

    return [*filter(is_named, entries), *(e for e in entries if not is_named(e) and is_told(e))]


def _fact(chat: Chat, name: str, text: str) -> Fact:
    entry = chat.auto_lorebook.entry(name)
    for fact in (*entry.pinned_facts, *entry.all_facts, *reversed(entry.history)):
        if fact.line.text == text:
            return fact
    raise NotFoundError(f"{entry.name} has no fact {text!r:.60}.")
