"""The vectors that an embedding model gave a corpus's passages, at a byte a dimension."""

import numpy as np

from hitherto.recall.arrays import Array, Growing, products


def packed(vectors: Array) -> bytes:
    """A message's vectors as they are stored. Only their directions are kept."""
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    return bytes(np.round(vectors * 127 / np.where(largest, largest, 1)).astype(np.int8).tobytes())


class Embeddings:
    """By row of the corpus, whose lock guards these too."""

    def __init__(self, model: str, dimensions: int, passages: Growing) -> None:
        self._passages = passages
        self.model = model
        self.dimensions = dimensions
        self._vectors = Growing(np.int8, dimensions)
        self._lengths = Growing(np.float32)
        """0 where there is no vector yet."""

    def lacking(self, entries: Array) -> Array:
        """The entries that have passages and no vectors."""
        for by_row in (self._vectors, self._lengths):
            by_row.grow_to(len(self._passages))
        entries = entries.compress(entries["rows"] > 0)
        return entries.compress(self._lengths.values[entries["first_row"]] == 0)

    def put(self, first_row: int, rows: int, stored: bytes) -> None:
        if len(stored) == rows * self.dimensions:  # Or the server has another model under the same name.
            vectors = np.frombuffer(stored, np.int8).reshape(rows, self.dimensions)
            self._vectors.values[first_row : first_row + rows] = vectors
            self._lengths.values[first_row : first_row + rows] = np.linalg.norm(vectors, axis=1)

    def likeness(self, rows: Array, query: Array) -> Array | None:
        """Each passage's cosine with the query, NaN where it has no vector; or None if none has."""
        lengths = self._lengths.values[rows]
        if not (lengths.any() and query.any()):
            return None
        direction = (query / np.linalg.norm(query)).astype(np.float32)
        cosines: Array = products(self._vectors.values, direction[None])[rows, 0] / np.where(
            lengths, lengths, np.nan
        )
        return cosines
