"""The groups that are finished, kept so that the next run need not fit them again."""

import json
import sqlite3
from collections.abc import Container, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from rgg_graph.core.errors import RggGraphError

# The lock keeps a second run out. With a write-ahead log, a group is stored whole or not at all, and cheaply.
_SETUP = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS rgg_graph_groups (name TEXT PRIMARY KEY, fingerprint TEXT, summary TEXT, edges BLOB);
"""


class Ledger:
    """For each group: a fingerprint of what was fitted, its row of the summary, and its edges' values, if any."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def record(self, name: str, fingerprint: str | None, summary: dict[str, Any], edges: bytes | None) -> None:
        """Store a group's outcome. Without a fingerprint, the next run tries it again."""
        row = name, fingerprint, json.dumps(summary), edges
        self._database.execute("REPLACE INTO rgg_graph_groups VALUES (?, ?, ?, ?)", row)

    def _value(self, column: str, name: str) -> Any:
        row = self._database.execute(f"SELECT {column} FROM rgg_graph_groups WHERE name = ?", (name,)).fetchone()
        return row and row[0]

    def fingerprint(self, name: str) -> str | None:
        return self._value("fingerprint", name)

    def summary(self, name: str) -> dict[str, Any]:
        return json.loads(self._value("summary", name))

    def edges(self, name: str) -> bytes | None:
        return self._value("edges", name)

    def keep_only(self, names: Container[str]) -> None:
        self._database.create_function("is_kept", 1, names.__contains__)
        self._database.execute("DELETE FROM rgg_graph_groups WHERE NOT is_kept(name)")


@contextmanager
def opened_ledger(path: Path | None) -> Iterator[Ledger]:
    """Open or create a ledger. Without a path, it lasts only for the block."""
    try:
        with closing(sqlite3.connect(path.absolute() if path else "", timeout=0, isolation_level=None)) as database:
            database.executescript(_SETUP)
            yield Ledger(database)
    except sqlite3.Error as error:
        advice = {
            sqlite3.SQLITE_BUSY: " Another run has the same output.",
            sqlite3.SQLITE_NOTADB: " Remove the file, and all groups are fitted again.",
            sqlite3.SQLITE_CORRUPT: " Remove the file, and all groups are fitted again.",
        }.get(getattr(error, "sqlite_errorcode", 0), "")
        raise RggGraphError(f"Cannot keep the finished groups in {path or 'TMPDIR'} ({error}).{advice}") from None
