"""The terms of a corpus's rows: a number for each different one, and a way from a term to the rows that have it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hitherto.search.arrays import Array, Growing, distinct, runs
from hitherto.search.records import TERM

_AT_ONCE = 1 << 15
"""So that the steps stay in the processor's cache."""
_SHORT = 1 << 16
"""Smaller numbers take two bytes."""
_MOST_UNFILED = 300_000
"""Terms that are looked through one by one, which takes a third of a millisecond."""


class Vocabulary:
    """Numbers terms from 0. They are hashes, so a table by their last bits finds nearly all."""

    def __init__(self) -> None:
        self._terms = Growing(TERM)
        self._sorted, self._order = np.zeros(0, TERM), np.zeros(0, np.int32)

    def __len__(self) -> int:
        return len(self._terms)

    def numbers_of(self, terms: Array) -> Array:
        """-1 for a term that it lacks."""
        if not len(self):
            return np.full(len(terms), -1, np.int32)
        at = np.minimum(np.searchsorted(self._sorted, terms), len(self) - 1)
        return np.where(self._sorted[at] == terms, self._order[at], -1)

    def add(self, terms: Array) -> Array:
        """Returns their numbers."""
        numbers = self._add(terms[:_AT_ONCE])
        if len(terms) <= _AT_ONCE:
            return numbers
        table = np.zeros(1 << (8 * len(self)).bit_length(), np.int32)
        mask, found = TERM.type(len(table) - 1), [numbers]
        table[self._terms.values[::-1] & mask] = np.arange(len(self))[::-1]  # The early ones are common.
        for start in range(_AT_ONCE, len(terms), _AT_ONCE):
            numbers = table.take((some := terms[start : start + _AT_ONCE]) & mask)
            missed = np.flatnonzero(self._terms.values.take(numbers) != some)
            numbers[missed] = self._add(some[missed])
            found.append(numbers)
        return np.concatenate(found)

    def _add(self, terms: Array) -> Array:
        numbers = self.numbers_of(terms)
        if len(lacking := np.flatnonzero(numbers < 0)):
            new = distinct(terms[lacking])
            numbers[lacking] = len(self) + np.searchsorted(new, terms[lacking])
            at = np.searchsorted(self._sorted, new)
            self._sorted = np.insert(self._sorted, at, new)
            self._order = np.insert(self._order, at, np.arange(len(self), len(self) + len(new)))
            self._terms.extend(new)
        return numbers


class _Segment(NamedTuple):
    """Some rows by term, few enough to be counted in two bytes from the first."""

    first_row: int
    starts: Array
    """In `rows`, for each term's number and for the one after the last."""
    rows: Array


class Postings:
    """It only grows."""

    def __init__(self) -> None:
        self.vocabulary = Vocabulary()
        self._numbers = Growing(np.uint16)
        self._starts = Growing(np.int64)
        """In `_numbers`, for each row and for the one after the last."""
        self._starts.extend([0])
        self._segments: list[_Segment] = []
        self._filed = 0
        """In rows."""
        self._has_been_asked = False

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        filed = sum(segment.starts.nbytes + segment.rows.nbytes for segment in self._segments)
        return 16 * len(self.vocabulary) + self._numbers.values.nbytes + self._starts.values.nbytes + filed

    def add(self, terms: Array, counts: Array) -> None:
        """Those of some rows, one row after another, and how many each has."""
        numbers = self.vocabulary.add(terms)
        if len(self.vocabulary) > _SHORT and self._numbers.values.dtype == np.uint16:
            short, self._numbers = self._numbers, Growing(np.int32)
            self._numbers.extend(short.values)
        self._starts.extend(len(self._numbers) + np.cumsum(counts))
        self._numbers.extend(numbers)

    def of(self, rows: Array) -> Array:
        """The numbers of each row's terms, one row after another."""
        starts = self._starts.values[rows]
        return self._numbers.values.take(runs(starts, self._starts.values[rows + 1] - starts)).astype(np.intp)

    def counts(self) -> Array:
        """For each term, how many rows have it."""
        counts = np.zeros(len(self.vocabulary), np.int32)
        for start in range(0, len(self._numbers), 16 * _AT_ONCE):
            counts += np.bincount(self._numbers.values[start : start + 16 * _AT_ONCE], minlength=len(counts))
        return counts

    def rows_with(self, numbers: Array) -> tuple[Array, Array]:
        """Each row that has one of some different terms, and with it the place of that term among them."""
        # Filing takes as long as ten searches without it, and many a process makes only one.
        if self._has_been_asked and len(self._numbers) - self._starts.values[self._filed] > _MOST_UNFILED:
            self._file()
        self._has_been_asked = True
        after = self._starts.values[self._filed]
        places, which = self.find(numbers, self._numbers.values[after:])
        unfiled = np.searchsorted(self._starts.values, places + after, side="right") - 1, which
        rows, owners = zip(*self._filed_with(numbers), unfiled, strict=True)
        return np.concatenate(rows), np.concatenate(owners)

    def find(self, numbers: Array, among: Array) -> tuple[Array, Array]:
        """The places in `among` that hold one of some different numbers, and for each the place of that one."""
        wanted = np.zeros(len(self.vocabulary), np.bool_)
        wanted[numbers] = True
        blocks = range(0, len(among) + 1, _AT_ONCE)
        found = np.concatenate([at + np.flatnonzero(wanted.take(among[at : at + _AT_ONCE])) for at in blocks])
        places = np.empty(len(wanted), np.intp)
        places[numbers] = np.arange(len(numbers))
        return found, places.take(among.take(found))

    def _filed_with(self, numbers: Array) -> Iterator[tuple[Array, Array]]:
        for first_row, starts, rows in self._segments:
            firsts = starts.take(numbers, mode="clip")
            counts = starts.take(numbers + 1, mode="clip") - firsts
            found = rows.take(runs(firsts, counts)) + np.int64(first_row)
            yield found, np.repeat(np.arange(len(numbers)), counts)

    def _file(self) -> None:
        """The last segment is made again, since it is seldom full."""
        first, self._filed = self._segments.pop().first_row if self._segments else 0, len(self._starts) - 1
        for first_row in range(first, self._filed, _SHORT):
            bounds = self._starts.values[first_row : first_row + _SHORT + 1]
            numbers = self._numbers.values[bounds[0] : bounds[-1]]
            rows = np.repeat(np.arange(len(bounds) - 1, dtype=np.uint16), np.diff(bounds))
            starts = np.append(0, np.bincount(numbers)).cumsum(dtype=np.int32)
            self._segments.append(_Segment(first_row, starts, rows.take(_order(numbers))))


def _order(numbers: Array) -> Array:
    """By two bytes at a time, which NumPy sorts in linear time."""
    order = np.argsort(numbers.astype(np.uint16), kind="stable")
    if numbers.dtype == np.uint16:
        return order
    return order.take(np.argsort((numbers >> 16).astype(np.uint16).take(order), kind="stable"))
