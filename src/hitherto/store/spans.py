"""A chat's scenes and chapters, and the recap that holds for each."""

from typing import Any

from sqlalchemy import ColumnElement, Select, func, insert, select, update

from hitherto.memory.plan import Need
from hitherto.memory.spans import END, SCENE, Part, Recap, Span
from hitherto.store.chats import ChatRow
from hitherto.store.codec import Codec
from hitherto.store.pointers import ChatTable
from hitherto.store.schema import recaps, spans

_codec = Codec(Recap)
_end = spans.c.end_position
_read = select(spans.c.level, _end, spans.c.name, spans.c.by_person)
_read_parts = _read.add_columns(recaps.c.body).join_from(spans, recaps, recaps.c.id == spans.c.recap)
_read_needs = select(
    spans.c.level, spans.c.start_position, _end, spans.c.last_id, spans.c.tokens, spans.c.input_count
)
_PLACE = ("level", "end_position")


class Spans(ChatTable):
    table = spans

    def covering(self, level: int, position: int) -> Span | None:
        return next(
            iter(self._spans(_read.where(spans.c.level == level, _end >= position).order_by(_end).limit(1))),
            None,
        )

    def end_before(self, level: int, position: int = END) -> int:
        """The end of the last span that ends before a position, or 0."""
        query = select(func.max(_end)).where(self._mine, spans.c.level == level, _end < position)
        return self._connection.scalar(query) or 0

    def ends(self, level: int, after: int = 0, through: int = END) -> list[int]:
        query = select(_end).where(self._mine, *_within(level, after, through)).order_by(_end)
        return list(self._connection.scalars(query))

    def last_ends(self, level: int, count: int) -> list[int]:
        query = select(_end).where(self._mine, spans.c.level == level).order_by(_end.desc()).limit(count)
        return list(self._connection.scalars(query))[::-1]

    def top_level(self) -> int:
        return self._connection.scalar(select(func.max(spans.c.level)).where(self._mine)) or 0

    def parts(self, level: int, after: int = 0, through: int = END) -> list[Part]:
        return self._parts(_read_parts.where(*_within(level, after, through)).order_by(_end))

    def parts_before(self, level: int, position: int, limit: int) -> list[Part]:
        query = _read_parts.where(spans.c.level == level, _end < position).order_by(_end.desc()).limit(limit)
        return self._parts(query)[::-1]

    def underived(self, limit: int) -> list[Span]:
        """Spans with no recap, lower levels first."""
        return self._spans(_read.where(spans.c.recap.is_(None)).order_by(spans.c.level, _end).limit(limit))

    def derived_through(self) -> int:
        """The position up to which scenes have their recaps."""
        first = self.underived(1)
        return self.end_before(SCENE, first[0].end if first and first[0].level == SCENE else END)

    def needs(self) -> list[Need]:
        """Spans for which no stored version is current."""
        query = _read_needs.where(self._mine, spans.c.unwritten.is_not(None))
        return [Need(*row) for row in self._connection.execute(query)]

    def need(self, level: int, end: int) -> Need | None:
        row = self._connection.execute(_read_needs.where(self._mine, *_only(level, end))).first()
        return None if row is None else Need(*row)

    def add(self, span: Span) -> None:
        self._insert(level=span.level, end_position=span.end, name=span.name, by_person=span.by_person)

    def save(self, old: Span, new: Span) -> None:
        """Call `clear_recap` first."""
        self._update(old, end_position=new.end, name=new.name, by_person=new.by_person)

    def set_recap(self, span: Span, recap: Recap, *, tokens: int, input_count: int, unwritten: bool) -> None:
        statement = insert(recaps).returning(recaps.c.id)
        self._update(
            span,
            recap=self._connection.execute(statement, {"body": _codec.dump(recap)}).scalar_one(),
            start_position=recap.extent.first_position,
            last_id=recap.extent.last_id,
            tokens=tokens,
            input_count=input_count,
            unwritten=unwritten or None,
        )

    def clear_recap(self, span: Span) -> None:
        self._release(spans.c.recap, recaps, *_only(span.level, span.end), by=_PLACE)
        self._update(span, recap=None, unwritten=None)

    def remove(self, span: Span) -> None:
        """Call `clear_recap` first."""
        self._delete(*_only(span.level, span.end))

    def copy_to(self, target: ChatRow, through: int) -> None:
        self._copy(target, _end <= through)

    def release_all(self) -> None:
        self._release(spans.c.recap, recaps, by=_PLACE)

    def _update(self, span: Span, **values: object) -> None:
        self._connection.execute(update(spans).where(self._mine, *_only(span.level, span.end)).values(values))

    def _spans(self, query: Select[*tuple[Any, ...]]) -> list[Span]:
        return [Span(*row) for row in self._connection.execute(query.where(self._mine))]

    def _parts(self, query: Select[*tuple[Any, ...]]) -> list[Part]:
        rows = self._connection.execute(query.where(self._mine))
        return [Part(Span(*span), _codec.load(body)) for *span, body in rows]


def _within(level: int, after: int, through: int) -> tuple[ColumnElement[bool], ...]:
    return spans.c.level == level, _end > after, _end <= through


def _only(level: int, end: int) -> tuple[ColumnElement[bool], ...]:
    return spans.c.level == level, _end == end
