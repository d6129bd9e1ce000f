"""Tables that wait on disk, each under a key."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import RggGraphError
from rgg_graph.core.memory import require_memory

# The parts, and the graph that is made of them.
_BYTES_A_BYTE = 4


def _as_bytes(table: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write(table)
    return sink.getvalue()


class Spill:
    """SQLite's temporary database: it is private, holds little in memory, and is gone even if the process is killed."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.executescript("CREATE TABLE parts (key, rows, part); CREATE INDEX by_key ON parts (key)")

    def close(self) -> None:
        self._database.close()

    def add(self, key: str | int, table: pa.Table) -> None:
        with _advising_on_space():
            self._database.execute("INSERT INTO parts VALUES (?, ?, ?)", (key, len(table), _as_bytes(table)))

    def deal(self, table: pa.Table, keys: list[Any], positions: IntArray) -> None:
        """Add each row under the key at its position in `keys`."""
        if (np.diff(positions) < 0).any():
            table = table.take(np.argsort(positions, kind="stable"))
        counts = np.bincount(positions, minlength=len(keys))
        for key, start, count in zip(keys, np.cumsum(counts) - counts, counts, strict=True):
            if count:
                self.add(key, table.slice(start, count))

    def __len__(self) -> int:
        return self._database.execute("SELECT count(DISTINCT key) FROM parts").fetchone()[0]

    def __iter__(self) -> Iterator[Any]:
        """Yield the keys, in the order in which they first came."""
        with _advising_on_space():
            yield from (
                key for (key,) in self._database.execute("SELECT key FROM parts GROUP BY 1 ORDER BY min(rowid)")
            )

    def __contains__(self, key: object) -> bool:
        return self._database.execute("SELECT 1 FROM parts WHERE key = ?", (key,)).fetchone() is not None

    def row_count(self, key: str | int) -> int:
        return self._database.execute("SELECT sum(rows) FROM parts WHERE key = ?", (key,)).fetchone()[0]

    def __getitem__(self, key: str | int) -> pa.Table:
        """Return the rows that were added under a key, in that order."""
        (size,) = self._database.execute("SELECT sum(length(part)) FROM parts WHERE key = ?", (key,)).fetchone()
        require_memory(_BYTES_A_BYTE * size, "Reading the rows", "Use smaller groups, or a larger machine.")
        parts = self._database.execute("SELECT part FROM parts WHERE key = ? ORDER BY rowid", (key,))
        return pa.concat_tables(pa.ipc.open_stream(part).read_all() for (part,) in parts)


@contextmanager
def _advising_on_space() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise RggGraphError(f"Cannot keep the rows on disk ({error}). Set TMPDIR to a folder with room.") from None
