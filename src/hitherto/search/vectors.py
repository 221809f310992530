"""The vectors that an embedding model gave a corpus's rows, at a byte a dimension."""

from typing import NamedTuple

import numpy as np

from hitherto.search.arrays import Array, Growing, products

_SAMPLE = 500
_ROWS_AT_ONCE = 1 << 10
_ROWS_COMPARED_AT_ONCE = 1 << 15
"""Both are so that the steps stay in the processor's cache."""


def packed(vectors: Array) -> bytes:
    """Some vectors as they are stored. Only their directions are kept."""
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    return bytes(np.round(vectors * 127 / np.where(largest, largest, 1)).astype(np.int8).tobytes())


def directions(vectors: Array) -> Array:
    """Each at a length of 1, or 0 if it has none."""
    floats = vectors.astype(np.float32)
    units: Array = floats / np.maximum(_lengths(floats), 1e-9)[:, None]
    return units


def _lengths(floats: Array) -> Array:
    lengths: Array = np.sqrt(np.vecdot(floats, floats))
    return lengths


class Vectors(NamedTuple):
    """Those of some rows."""

    values: Array
    lengths: Array
    """0 where a row has none."""

    def cosines(self, units: Array) -> Array:
        """For each of some directions, one for each row. NaN where it has no vector."""
        found = np.ascontiguousarray(products(self.values, units.astype(np.float32)).T)
        found /= np.where(self.lengths, self.lengths, np.nan)
        return found

    def mean(self, among: Array, blanks: int = 0, most: int = _SAMPLE) -> Array:
        """Of the directions of the marked rows, as if there were some more that have none."""
        rows = np.flatnonzero(among & (self.lengths > 0))
        rows = rows[:: len(rows) // most + 1]
        mean: Array = np.einsum("i,ij->j", 1 / self.lengths[rows], self.values[rows])
        return mean / max(len(rows) + blanks, 1)


class Embeddings:
    """The corpus's lock guards these too."""

    def __init__(self, model: str, dimensions: int) -> None:
        self.model, self.dimensions = model, dimensions
        self._values, self._has_one = Growing(np.int8, dimensions), Growing(np.bool_)
        self.is_filled = Growing(np.bool_)
        """By slot."""
        self.looked: dict[int, int] = {}
        """By chat, its count of changes when its stored vectors were last looked for."""
        self._count = 0
        self._signs = _Signs([], np.zeros(dimensions, np.int8), np.zeros(dimensions, np.float32), -1)
        self._unsigned: list[Array] = []

    @property
    def size(self) -> int:
        return self._count * (self.dimensions + self.dimensions // 8)

    def grow_to(self, slots: int, rows: int) -> None:
        self.is_filled.grow_to(slots)
        for by_row in (self._values, self._has_one, *self._signs.columns):
            by_row.grow_to(rows)

    def put(self, rows: Array, stored: Array) -> None:
        self._count += len(rows) - int(np.count_nonzero(self._has_one.values[rows]))
        self._values.values[rows], self._has_one.values[rows] = stored, True
        if len(rows) and self._signs.columns:
            self._unsigned.append(rows)

    def of(self, rows: Array) -> Vectors:
        floats = self._stored(rows).astype(np.float32)
        return Vectors(floats, _lengths(floats))

    def distances(self, direction: Array) -> Array:
        """For each row, roughly how far it is from a direction: in how many dimensions they lie on different sides
        of the corpus's mean. That takes a twentieth of the time of the cosines."""
        if self._count > 2 * self._signs.made_of:
            self._centre_anew()
        signs = self._signs
        for rows in self._unsigned:
            for some in np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1):
                for column, bits in zip(
                    signs.columns, _bits(self._stored(some) > signs.middle).T, strict=True
                ):
                    column.values[some] = bits
        self._unsigned = []
        distances = np.zeros(len(self._values), np.uint16)
        own = _bits((direction > signs.mean)[None])[0]
        for start in range(0, len(distances), _ROWS_COMPARED_AT_ONCE):
            block = slice(start, start + _ROWS_COMPARED_AT_ONCE)
            for column, bits in zip(signs.columns, own, strict=True):
                distances[block] += np.bitwise_count(column.values[block] ^ bits)
        return distances

    def centred(self, direction: Array) -> Array:
        """Less what the rows had in common when `distances` was last called."""
        centred: Array = direction - self._signs.mean
        return centred

    def _stored(self, rows: Array) -> Array:
        return self._values.values.take(rows, axis=0)

    def _centre_anew(self) -> None:
        rows = np.flatnonzero(self._has_one.values)
        sample = self._stored(rows[:: len(rows) // (4 * _SAMPLE) + 1])
        count = max(len(sample), 1)
        middle = np.floor(sample.sum(axis=0) / count).astype(np.int8)
        columns = [Growing(np.uint64) for _ in range(0, self.dimensions, 64)]
        self._signs = _Signs(columns, middle, directions(sample).sum(axis=0) / count, self._count)
        self._unsigned = [rows]
        self.grow_to(len(self.is_filled), len(self._values))


class _Signs(NamedTuple):
    columns: list[Growing]
    """Each has 64 dimensions of every row."""
    middle: Array
    """The mean of the stored vectors; `mean` is that of their directions."""
    mean: Array
    made_of: int


def _bits(marks: Array) -> Array:
    whole = np.zeros((len(marks), -(-marks.shape[1] // 64) * 8), np.uint8)
    whole[:, : -(-marks.shape[1] // 8)] = np.packbits(marks, axis=1)
    return whole.view(np.uint64)
