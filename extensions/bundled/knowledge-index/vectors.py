"""Exact search by cosine, over vectors of one byte a dimension."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from store import PLACE_BITS, Scores, Store

Floats = NDArray[np.float32]
# As floats, this many rows stay in the processor's cache.
BLOCK = 256


def packed(vectors: Floats) -> bytes:
    """Each is scaled to fill the bytes, since a cosine ignores length."""
    largest = np.abs(vectors).max(axis=1, keepdims=True).clip(1e-12)
    return bytes(np.rint(vectors / largest * 127).astype(np.int8).tobytes())


@dataclass(frozen=True, slots=True)
class Matrix:
    """All of one index's vectors, in memory."""

    model: str
    changes: int
    ids: NDArray[np.int64]
    rows: NDArray[np.int8]
    lengths: Floats

    @classmethod
    def of(cls, store: Store, earlier: Matrix | None) -> Matrix:
        with store.reading() as db:
            db.execute("BEGIN")
            model, changes = db.execute("SELECT name, changes FROM model").fetchone()
            if earlier and (earlier.model, earlier.changes) == (model, changes):
                return earlier
            ids, data, dimensions = [np.empty(0, np.int64)], bytearray(), 1
            for first, dimensions, batch in db.execute("SELECT first, dimensions, rows FROM vectors"):
                ids.append(np.arange(first, first + len(batch) // dimensions))
                data += batch
        rows = np.frombuffer(data, np.int8).reshape(-1, dimensions)
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float32)).clip(1e-12)
        return cls(model, changes, np.concatenate(ids), rows, lengths)

    def nearest(self, query: Floats, numbers: Collection[int], most: int) -> Scores:
        """Among the documents with these numbers."""
        scores = np.empty(len(self.ids), np.float32)
        for start in range(0, len(scores), BLOCK):
            scores[start : start + BLOCK] = self.rows[start : start + BLOCK].astype(np.float32) @ query
        among = np.isin(self.ids >> PLACE_BITS, list(numbers))
        ids, scores = self.ids[among], (scores / self.lengths)[among]
        best = np.argpartition(-scores, most)[:most] if len(ids) > most else slice(None)
        return dict(zip(ids[best].tolist(), scores[best].tolist(), strict=True))
