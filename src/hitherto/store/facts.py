"""What lore is made from: people's choices, and the facts in the scenes' recaps."""

from array import array
from collections.abc import Sequence
from functools import partial
from weakref import WeakKeyDictionary, WeakSet

from sqlalchemy import Connection, Integer, bindparam, func, insert, select

from hitherto.facts.choices import Choices
from hitherto.facts.index import Outline, Placed, SceneFacts
from hitherto.facts.replacements import Replacements
from hitherto.memory.recaps import Fact
from hitherto.memory.spans import SCENE, Recap
from hitherto.store.chats import ChatRow
from hitherto.store.documents import (
    LORE_CHOICES,
    REPLACEMENTS,
    ChatDocuments,
    choices_as_value,
    choices_from,
)
from hitherto.store.pointers import ChatTable, mine
from hitherto.store.schema import outlines, recaps, spans
from hitherto.store.statements import Codec, is_snapshot, run, value_of
from hitherto.text.hashing import digest
from hitherto.text.memo import library_local

_recap_codec, _fact_codec, _replacements_codec = Codec(Recap), Codec(Fact), Codec(Replacements)
_outline_codec = Codec(tuple[Outline, list[int], int])

_end = spans.c.end_position
_on_level = spans.c.level == bindparam("on_level")
_within = mine(spans), _on_level, _end > bindparam("after"), _end <= bindparam("through")
_RECAPS = (
    select(_end, recaps.c.id, recaps.c.body)
    .join_from(spans, recaps, recaps.c.id == spans.c.recap, isouter=True)
    .where(*_within)
    .order_by(_end)
)
_its_recap = select(recaps.c.body).where(recaps.c.id == spans.c.recap).scalar_subquery()
_SCENES = (
    select(_end, spans.c.recap, func.coalesce(outlines.c.body, _its_recap))
    .join_from(spans, outlines, outlines.c.recap == spans.c.recap, isouter=True)
    .where(*_within)
    .order_by(_end)
)
_PIECE = select(
    func.substr(recaps.c.body, bindparam("start", type_=Integer), bindparam("length", type_=Integer))
).where(recaps.c.id == bindparam("id"))
_STORE_OUTLINE = insert(outlines)


def load_choices(documents: ChatDocuments) -> Choices:
    if documents.choices is None:
        stored = documents.get(LORE_CHOICES)
        documents.choices = choices_from(stored) if stored else Choices()
    return documents.choices


def save_choices(documents: ChatDocuments, choices: Choices) -> None:
    if choices == Choices():
        documents.remove(LORE_CHOICES)
    else:
        documents.put(LORE_CHOICES, choices_as_value(choices))


class ReplacementsReader:
    """A long chat's take long to parse, and seldom change. So it keeps the last."""

    def __init__(self) -> None:
        self.last = "{}", Replacements()

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        return 5 * len(self.last[0])

    def read(self, documents: ChatDocuments) -> Replacements:
        body = documents.by_name.body(REPLACEMENTS.name) or "{}"
        known = (last for last in (self.last, library_local(ReplacementsReader).last) if last[0] == body)
        self.last = last = next(known, None) or (body, _replacements_codec.load(body))
        return last[1]


def load_replacements(documents: ChatDocuments) -> Replacements:
    return library_local(ReplacementsReader).read(documents)


def save_replacements(documents: ChatDocuments, replacements: Replacements) -> None:
    documents.by_name.put_body(REPLACEMENTS.name, body := _replacements_codec.dump(replacements))
    library_local(ReplacementsReader).last = body, replacements


def scene_facts(recap: Recap) -> tuple[Placed, ...]:
    first, last = recap.extent.first_position, recap.extent.last_position
    return tuple(_placed(first, last, fact) for fact in recap.draft.facts)


def _placed(first: int, last: int, fact: Fact) -> Placed:
    return Placed(first, last, max(fact.line.message_ids, default=0), fact)


def store_outline(connection: Connection, recap_id: int, recap: Recap, body: str) -> None:
    """It also says where each fact starts in the recap's body, so that one can be read alone."""
    bounds = [0]
    for text in map(_fact_codec.dump, recap.draft.facts):
        bounds[-1] = body.index(text, bounds[-1])
        bounds.append(bounds[-1] + len(text) + len(","))
    outline = _outline_codec.dump((Outline.of(scene_facts(recap)), bounds, digest(body)))
    run(connection, _STORE_OUTLINE, {"recap": recap_id, "body": outline})


class FactReader:
    """Reads a path's scenes, each once, through whichever transaction has it at the time."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], tuple[object, list[SceneFacts]]] = {}
        """By a span's level and end, its stamp and its scenes."""
        self._source = _Source()

    @property
    def facts_held(self) -> int:
        return self._source.count

    def let_go(self) -> None:
        """Of the facts that were read. The outlines stay."""
        for end in self._source.opened:
            for scene in self._known[SCENE, end][1]:
                scene.held.clear()
        self._source.opened, self._source.count = set(), 0

    def scenes(self, connection: Connection, chat: ChatRow, top_level: int, through: int) -> list[SceneFacts]:
        """The closed scenes up to a position that have their recaps. They are good while the transaction lasts."""
        self._source.connection = connection
        if not is_snapshot(connection):
            _readers.setdefault(connection, WeakSet()).add(self)
        return self._within(chat.id, top_level, 0, through)

    def read_whole(self, recap_id: int | None, end: int) -> None:
        for scene in self._known.get((SCENE, end), (None, []))[1]:
            if scene.recap == recap_id:
                list(scene)

    def _within(self, chat: int, level: int, after: int, through: int) -> list[SceneFacts]:
        """A chapter gets a new recap whenever one of its scenes does, so one that is known is not opened."""
        scenes: list[SceneFacts] = []
        place = _stretch(chat, level, after, through)
        for end, recap_id, text in run(self._source.connection, _RECAPS if level > SCENE else _SCENES, place):
            stamp = recap_id, hash(text)  # The id alone would be used again after a rollback.
            known_stamp, inner = self._known.get((level, end), (None, []))
            if recap_id is None or stamp != known_stamp:
                if level > SCENE:
                    inner = self._within(chat, level - 1, after, end)
                else:
                    inner = [self._source.scene(recap_id, end, text)] if recap_id else []
                self._known[level, end] = stamp, inner
            scenes += inner
            after = end
        if level > SCENE and after < through:
            scenes += self._within(chat, level - 1, after, through)
        return scenes


def _stretch(chat: int, level: int, after: int, through: int) -> dict[str, int]:
    return {"this_chat": chat, "on_level": level, "after": after, "through": through}


_readers: WeakKeyDictionary[Connection, WeakSet[FactReader]] = WeakKeyDictionary()
"""Those that each transaction which writes has used."""


def before_dropping(connection: Connection, chat: int, end: int) -> None:
    """A scene's recap. The lore that the transaction has read stays good."""
    for reader in _readers.get(connection, ()):
        for _, recap_id, _ in run(connection, _SCENES, _stretch(chat, SCENE, end - 1, end)):
            reader.read_whole(recap_id, end)


class _Source:
    connection: Connection

    def __init__(self) -> None:
        self._labels: dict[str, str] = {}
        """Scenes have mostly the same, so each is kept once."""
        self.count = 0
        self.opened: set[int] = set()
        """The ends of the scenes that those facts are in."""

    def scene(self, recap_id: int, end: int, text: str) -> SceneFacts:
        """`text` is its outline or, in a library from before there were any, its recap."""
        if not text.startswith("["):
            self.count += len(facts := scene_facts(_recap_codec.load(text)))
            return SceneFacts.of(facts, recap_id)
        outline, bounds, _ = _outline_codec.load(text)
        shared = map(self._labels.setdefault, outline.labels, outline.labels)
        outline = outline._replace(labels=dict(zip(shared, outline.labels.values(), strict=True)))
        return SceneFacts(outline, partial(self._read, recap_id, end, outline, array("I", bounds)), recap_id)

    def _read(
        self, recap_id: int, end: int, outline: Outline, bounds: Sequence[int], places: Sequence[int]
    ) -> list[Placed]:
        start, stop = bounds[places[0]], bounds[places[-1] + 1]
        text = value_of(self.connection, _PIECE, {"id": recap_id, "start": start + 1, "length": stop - start})
        facts = (_fact_codec.load(text[bounds[at] - start : bounds[at + 1] - start - 1]) for at in places)
        self.count += len(places)
        self.opened.add(end)
        return [_placed(outline.first, outline.last, fact) for fact in facts]


class Facts(ChatTable):
    table = spans

    def of_scenes(self, after: int, through: int) -> dict[int, tuple[Placed, ...]]:
        """By the id of its recap, for the scenes of a stretch that have one."""
        rows = self._run(_RECAPS, on_level=SCENE, after=after, through=through)
        return {id_: scene_facts(_recap_codec.load(body)) for _, id_, body in rows if id_}
