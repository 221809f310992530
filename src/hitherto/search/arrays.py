"""What recall needs of arrays beyond NumPy's own."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]

_ROWS_IN_A_BLOCK = (16, 32, 64, 128, 256)
_MOST_PRODUCTS_IN_A_BLOCK = 2**18


def products(rows: Array, vectors: Array) -> Array:
    """`rows @ vectors.T`, in blocks too small for BLAS to use threads, which on a busy machine wait for long."""
    result = np.empty((len(rows), len(vectors)), np.float32)
    if not result.size:
        return result
    columns = np.ascontiguousarray(vectors.T)
    fitting = (size for size in _ROWS_IN_A_BLOCK if size * vectors.size <= _MOST_PRODUCTS_IN_A_BLOCK)
    block = max(fitting, default=_ROWS_IN_A_BLOCK[0])
    whole = len(rows) - len(rows) % block
    blocks = rows[:whole].reshape(-1, block, rows.shape[1])
    np.matmul(blocks, columns, out=result[:whole].reshape(-1, block, len(vectors)))
    result[whole:] = rows[whole:] @ columns
    return result


def no_numbers() -> Array:
    return np.zeros(0, np.int64)


def runs(starts: Array, lengths: Array) -> Array:
    """The numbers of several ranges, one after another."""
    numbers: Array = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    numbers += np.arange(len(numbers))
    return numbers


def highest(values: Array, limit: int) -> Array:
    """The places of the highest values above 0, highest first. Of equals, the later goes first."""
    least = np.partition(values, -limit)[-limit] if limit < len(values) else 0
    places = np.flatnonzero((values >= least) & (values > 0))[::-1]
    return places[np.argsort(-values[places], kind="stable")][:limit]


def distinct(values: Array) -> Array:
    """Sorted. For whole numbers this is many times as fast as `np.unique`."""
    values = np.sort(values)
    return values[first_of_each(values)]


def first_of_each(ordered: Array) -> Array:
    """For each of some sorted values, whether it differs from the one before."""
    marks = np.ones(len(ordered), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=marks[1:])
    return marks


def places_in(values: Array, wanted: Array) -> Array:
    """For each of the wanted a place in `values` that has it, or -1."""
    if np.array_equal(values, wanted):
        return np.arange(len(values))
    if not len(values):
        return np.full(len(wanted), -1)
    order = np.argsort(values)
    places = order.take(np.searchsorted(values, wanted, sorter=order), mode="clip")
    return np.where(values[places] == wanted, places, -1)


class Growing:
    """Appending costs what is appended, however large the array is."""

    def __init__(self, dtype: DTypeLike, *row_shape: int) -> None:
        self._room = np.zeros((0, *row_shape), dtype)
        self.values = self._room

    def __len__(self) -> int:
        return len(self.values)

    def extend(self, rows: ArrayLike) -> None:
        start = len(self)
        new = np.asarray(rows, self._room.dtype)
        self.grow_to(start + len(new))
        if len(new):
            _as_bytes(self.values)[start:] = _as_bytes(new)

    def grow_to(self, length: int) -> None:
        """New rows are zero."""
        if length > len(self._room):
            self._room = np.zeros((length + length // 8, *self._room.shape[1:]), self._room.dtype)
            _as_bytes(self._room)[: len(self)] = _as_bytes(self.values)
        self.values = self._room[:length]


def _as_bytes(values: Array) -> Array:
    """NumPy copies records as bytes many times faster than it does field by field."""
    return values.view((np.void, values.itemsize)) if values.dtype.names else values
