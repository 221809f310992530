"""An array that is appended to."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]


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
            self.values[start:] = new

    def grow_to(self, length: int) -> None:
        """New rows are zero."""
        if length > len(self._room):
            self._room = np.zeros((length * 3 // 2, *self._room.shape[1:]), self._room.dtype)
            self._room[: len(self)] = self.values
        self.values = self._room[:length]
