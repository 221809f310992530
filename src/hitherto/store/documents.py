"""Named JSON values: a user's settings, and the large or rarely read values of a chat.

Each is declared here, and branches, archives and merges follow the declarations.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Table, bindparam, delete, insert, or_, select

from hitherto.facts.choices import Choices
from hitherto.facts.replacements import Replacements
from hitherto.memory.spans import END
from hitherto.prompt.activation.entries import AuthorsNote
from hitherto.settings.patterns import StripPattern
from hitherto.store import schema
from hitherto.store.ancestry import Ancestry
from hitherto.store.renumbering import Renumbering
from hitherto.store.statements import Codec, Statement, is_snapshot, run, value_of
from hitherto.store.switch import DECLINED
from hitherto.timeline.alignment import Seen
from hitherto.timeline.cast import Character, Group, Persona

BranchRule = Literal["never", "always", "with_memory", "with_file"]
"""When a branch gets a copy.

- `with_memory`: when it gets its parent's recaps, which an imported relative may not.
- `with_file`: when it will follow a file that repeats its parent's memory.
"""

ArchiveRule = Literal["left_out", "per_copy", "bookkeeping", "content"]
"""What an archive does with it, and a merge of two copies of a chat.

- `left_out`: it means something only where and when it was written.
- `per_copy`: archived, but each copy keeps its own.
- `bookkeeping`: merged, but it changes without anyone's doing, so it is no conflict.
- `content`: merged like a message.
"""


@dataclass(frozen=True, slots=True, eq=False)
class Document:
    name: str
    """Stored, so it may not change."""
    type: Any
    """An archive's value is checked against it."""
    branch: BranchRule
    archive: ArchiveRule
    exact: bool = True
    """Its readers take the JSON on trust, so the check allows no conversion and no unknown field."""
    cut: Callable[[Any, int], Any] = lambda value, through: value
    """The value for a branch that ends at a position. None for no document."""
    renumber: Callable[[Any, Renumbering], Any] = lambda value, to: value
    """The value with new message ids."""
    words: Callable[[Any], str] = lambda value: ""
    """What a person wrote in it, which a merge must not lose."""
    is_prefix: bool = False
    """It stands for all the documents whose names start with its own."""

    def member(self, rest: str) -> "Document":
        return replace(self, name=self.name + rest, is_prefix=False)


_choices_codec = Codec(Choices)
_replacements_codec = Codec(Replacements)


def choices_from(value: Any) -> Choices:
    return _choices_codec.load(json.dumps(value))


def choices_as_value(choices: Choices) -> Any:
    return json.loads(_choices_codec.dump(choices))


def replacements_from(value: Any) -> Replacements:
    return _replacements_codec.load(json.dumps(value))


def replacements_as_value(replacements: Replacements) -> Any:
    return json.loads(_replacements_codec.dump(replacements))


# What people chose, and what came with a file.
AUTHORS_NOTE = Document("authors_note", AuthorsNote, "always", "content", words=lambda note: note.get("text"))
LORE_CHOICES = Document(
    "lore",
    Choices,
    "with_memory",
    "content",
    exact=False,
    cut=lambda value, through: choices_as_value(choices_from(value).through(through)) or None,
    renumber=lambda value, to: choices_as_value(to.choices(choices_from(value))),
)
REPLACEMENTS = Document(
    "replacements",
    Replacements,
    "with_memory",
    "bookkeeping",
    exact=False,
    cut=lambda value, through: (
        value | {"unchecked": [at for at in value.get("unchecked", ()) if at <= through]}
    ),
    renumber=lambda value, to: replacements_as_value(to.replacements(replacements_from(value))),
)
REPLACED_ACROSS = Document("replaced_across", list[tuple[int, int]], "with_memory", "bookkeeping")
"""The ids of a newer fact and of one that it makes untrue, of which one is another chat's. They tell no words."""
OWN_GROUP = Document("group", Group, "always", "content", exact=False)
ATTACHED_LOREBOOKS = Document("lorebooks", list[str], "always", "content")
ASSIGNED_PROFILE = Document("profile", str | None, "never", "left_out")
"""A profile's id. An archive names the profile instead, and `Profiles.hand_down` decides for a branch."""
MEMORY_DECLINED = Document(DECLINED, bool, "always", "content")
POOLS = Document("pools", dict[Literal["shares", "draws_on"], dict[str, bool]], "always", "content")
"""By a pool's name, whether the chat is in it. False if it has left, or stays out of its character's."""
FOREIGN = Document("foreign", dict[str, Any], "always", "content")
"""What its file had and Hitherto has no field for."""

# How far it has followed a file or another program.
LAST_SEEN = Document(
    "last_seen",
    list[Seen],
    "never",
    "bookkeeping",
    renumber=lambda view, to: [[to.id(id_), *rest] for id_, *rest in view],
)
FOLLOWER = Document("follower", str, "never", "bookkeeping")
HIDDEN_THERE = Document(
    "hidden_there",
    list[int],
    "always",
    "bookkeeping",
    cut=lambda positions, through: [at for at in positions if at <= through] or None,
)
"""The positions of the messages that are forgotten because the other program hid them."""
LINES_SKIPPED = Document("lines_skipped", int, "never", "bookkeeping")
SCENES_SEEN = Document("scenes_seen", list[int], "with_file", "bookkeeping")
MEMORY_SEEN = Document("memory_seen", list[int], "with_file", "bookkeeping")
BOOK_SEEN = Document("book_seen", dict[str, Any], "never", "bookkeeping")
METADATA_SEEN = Document("lorebook_metadata_seen", tuple[str, dict[str, Any]], "never", "bookkeeping")
COMPANION_BASE = Document("companion_base", tuple[str, int], "never", "bookkeeping")
CLIENT_PATTERNS = Document("client_patterns", dict[str, list[StripPattern]], "always", "bookkeeping")
"""By role, what the other program deletes from its prompts."""
PROXY_VIEW = Document("proxy_view", list[Any], "never", "bookkeeping")
PROXY_RESPONSE = Document("response:", tuple[int, int, float], "never", "bookkeeping", is_prefix=True)
"""Before a response's id: its reply's position, a hash of it, and the time."""
PROXY_PROMPTS = Document(
    "proxy_prompts",
    list[tuple[int, dict[str, Any]]],
    "always",
    "bookkeeping",
    cut=lambda prompts, through: [[at, prompt] for at, prompt in prompts if at < through] or None,
)
"""The instructions that hold along a chain of responses, each with the position that it followed."""
FINGERPRINT = Document("clue:", bool, "never", "bookkeeping", is_prefix=True)

# The engine's own records.
PATTERNS_USED = Document("patterns", int | None, "always", "per_copy")
"""A branch shares its parent's recaps, though it may load another profile."""
AWAITS_GO_AHEAD = Document("awaits_go_ahead", dict[str, Any], "never", "left_out")
PLAYED_AFTER = Document("played_after", int, "never", "left_out")
"""The position after which the messages have come turn by turn."""
UPGRADED_AT = Document("upgraded_at", int, "always", "per_copy", cut=min)
"""Where it ended when it came from an earlier release. An upgrade is free, so its open scene waits for play."""
REPLY_LEASE = Document("reply", dict[str, Any], "never", "left_out")
TURNS_TAKEN = Document("turns", list[str], "never", "per_copy")
CACHED_FOR_MEMORY = Document("cached_for_memory", int, "never", "per_copy")
SPENT_ON_REPLIES = Document("spent_on_replies", tuple[int, int, int, int], "never", "per_copy")
"""The fields of a `Spending`."""
ANCESTRY = Document("ancestry", Ancestry, "never", "per_copy")
COPY_OF = "copy of "
"""Before a chat's id, the fingerprint of a copy of it that had to take another."""
COPY_FINGERPRINT = Document(FINGERPRINT.name + COPY_OF, bool, "never", "per_copy", is_prefix=True)

# Only older libraries and archives have these.
OF_A_LARGE_IMPORT = Document("of_a_large_import", bool, "never", "bookkeeping")
"""The mark of a chat that waits for a go-ahead."""
USER_MESSAGE_TALLY = Document("user_message_tally", tuple[int, int, int], "never", "left_out")
RESTORED_FROM = Document("restored_from", Any, "never", "left_out")

DECLARED = {each.name: each for each in list(globals().values()) if isinstance(each, Document)}
_PREFIXES = sorted((name for name, each in DECLARED.items() if each.is_prefix), key=len, reverse=True)


def declaration(name: str) -> Document | None:
    prefix = next(filter(name.startswith, _PREFIXES), None)
    return DECLARED[prefix].member(name.removeprefix(prefix)) if prefix else DECLARED.get(name)


def document_named(name: str) -> Document:
    """An archive of a later version may have a document that is unknown here. It is carried as it is."""
    return declaration(name) or Document(name, Any, "never", "content")


Reach = Literal["here", "lent", "archived"]
"""How far a user's document travels. None belongs to a chat, so a branch shares them all.

- `here`: it stays in this database.
- `lent`: Incognito and Local chats get it too.
- `archived`: lent, and put in the archive of a chat that uses it.
"""


@dataclass(frozen=True, slots=True)
class Kind:
    """Documents of a user, or of the server, that differ only in their names."""

    type: Any
    reach: Reach


_Object = dict[str, Any]

KINDS = {
    **{record.kind: Kind(record, "archived") for record in (Character, Persona, Group)},
    "profile": Kind(_Object, "archived"),
    "lorebook": Kind(_Object, "archived"),
    "character_lorebooks": Kind(list[str], "archived"),
    "lorebook_version": Kind(int, "lent"),
    "option/profiles": Kind(_Object, "lent"),
    "option/memory_switch": Kind(_Object, "lent"),
    "option/default_persona": Kind(str | None, "lent"),
    "option/lorebooks": Kind(list[str], "lent"),
    "option/connections": Kind(list[_Object], "here"),
    "option/deleted_connection": Kind(str, "lent"),
    "limit": Kind(int | _Object, "here"),
    "pools": Kind(list[str] | bool, "here"),
    # What imports have seen.
    "imported": Kind(int | list[Any], "lent"),
    "book_readers": Kind(list[str], "lent"),
    "companion_pieces": Kind(Any, "here"),
    # The server's.
    "account": Kind(_Object, "here"),
    "id": Kind(str, "here"),
    "token": Kind(_Object, "here"),
    "rule": Kind(_Object | list[str], "here"),
    "meter": Kind(list[int], "here"),
}
"""By stored kind. Options have nothing in common, so each is declared by its name."""


def kind_of(kind: str, name: str) -> Kind | None:
    return KINDS.get(f"{kind}/{name}" if kind == "option" else kind)


_FOR_EVERY_TURN = (
    *(each.name for each in (PATTERNS_USED, OWN_GROUP, MEMORY_DECLINED, ATTACHED_LOREBOOKS, AUTHORS_NOTE)),
    CLIENT_PATTERNS.name,
    POOLS.name,
    "profiles",
    "memory_switch",
)
"""Small documents of a chat or a user. A snapshot reads them together, once."""


class Documents:
    def __init__(self, connection: Connection, table: Table, **scope: object) -> None:
        self._connection = connection
        self._table = table
        self._scope = scope

    def get(self, name: str, default: Any = None) -> Any:
        return default if (body := self.body(name)) is None else json.loads(body)

    def body(self, name: str) -> str | None:
        body: str | None
        if name in _FOR_EVERY_TURN and is_snapshot(self._connection):
            rows = run(self._connection, _reading_together(self._table), self._scope)
            body = next((body for found, body in rows if found == name), None)
        else:
            body = value_of(self._connection, _reading(self._table), {**self._scope, "name": name})
        return body

    def all(self) -> dict[str, Any]:
        query = select(self._table.c.name, self._table.c.body).filter_by(**self._scope)
        return {name: json.loads(body) for name, body in self._connection.execute(query)}

    def put(self, name: str, value: Any) -> None:
        self.put_body(name, json.dumps(value, ensure_ascii=False, separators=(",", ":")))

    def put_body(self, name: str, body: str) -> None:
        self.remove(name)
        self._connection.execute(insert(self._table), {**self._scope, "name": name, "body": body})

    def remove(self, name: str) -> None:
        self._connection.execute(
            delete(self._table).where(*_by_key(self._table)), {**self._scope, "name": name}
        )


def _by_key(table: Table) -> list[ColumnElement[bool]]:
    return [column == bindparam(column.name) for column in table.primary_key]


@cache
def _reading(table: Table) -> Statement:
    return select(table.c.body).where(*_by_key(table))


@cache
def _reading_together(table: Table) -> Statement:
    scope = (column == bindparam(column.name) for column in table.primary_key if column.name != "name")
    names = or_(*(table.c.name == name for name in _FOR_EVERY_TURN))
    return select(table.c.name, table.c.body).where(*scope, names)


def user_documents(connection: Connection, owner: str, kind: str) -> Documents:
    return Documents(connection, schema.documents, owner=owner, kind=kind)


def in_each_chat(connection: Connection, owner: str, document: Document) -> dict[str, Any]:
    """Its value in each of an owner's chats that has it, by public id, oldest first."""
    chats, table = schema.chats, schema.chat_documents
    query = select(chats.c.public_id, table.c.body).join_from(chats, table).order_by(chats.c.id)
    rows = connection.execute(query.where(chats.c.owner == owner, table.c.name == document.name))
    return {chat_id: json.loads(body) for chat_id, body in rows}


class ChatDocuments:
    def __init__(self, connection: Connection, chat: int) -> None:
        self.by_name = Documents(connection, schema.chat_documents, chat=chat)
        self.choices: Choices | None = None
        """Read once, since every recap is read through them."""

    def get(self, document: Document, default: Any = None) -> Any:
        return self.by_name.get(document.name, default)

    def put(self, document: Document, value: Any) -> None:
        self.by_name.put(document.name, value)
        self.choices = None

    def remove(self, document: Document) -> None:
        self.by_name.remove(document.name)
        self.choices = None

    def copy_to(self, branch: "ChatDocuments", rule: BranchRule, through: int = END) -> None:
        """Gives a new branch, which ends at a position, the documents that have this rule."""
        for document in (each for each in DECLARED.values() if each.branch == rule):
            if (body := self.by_name.body(document.name)) is None:
                continue
            if through == END:  # Nothing is cut, and a long chat's take long to parse.
                branch.by_name.put_body(document.name, body)
            elif (value := document.cut(json.loads(body), through)) is not None:
                branch.put(document, value)
        branch.choices = None
