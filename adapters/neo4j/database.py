"""Transactions on one database: retried where that can help, and failing with a message for the user."""

import os
import time
from collections.abc import Callable
from threading import Event
from typing import Any, TypeVar

import neo4j
from neo4j import exceptions

from rgg_graph.adapters.neo4j.errors import DatabaseError, TransactionMemoryError
from rgg_graph.core.errors import InputError

Value = TypeVar("Value")

DEFAULT_URI = "neo4j://localhost:7687"
# As long as the driver's own retries: enough for a restart or a change of leader.
RETRY_SECONDS = 30.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0
_CONNECTION_ERRORS = (exceptions.ServiceUnavailable, exceptions.SessionExpired)


def open_driver(uri: str | None, username: str | None, password: str | None) -> neo4j.Driver:
    """Return a driver that has logged in. Whatever is None comes from the standard environment variables."""
    uri = uri or os.environ.get("NEO4J_URI") or DEFAULT_URI
    username = username or os.environ.get("NEO4J_USERNAME") or "neo4j"
    password = os.environ.get("NEO4J_PASSWORD") if password is None else password
    # A malformed URI may hold a password, so neither it nor the driver's words about it are repeated.
    if "@" in uri:
        raise InputError("The Neo4j URI cannot hold a login. Set NEO4J_USERNAME and NEO4J_PASSWORD instead.")
    malformed = InputError("The Neo4j URI must look like neo4j://host:7687, neo4j+s://host or bolt://host.")
    if not uri.lower().startswith(("neo4j", "bolt")):
        raise malformed
    try:
        driver = neo4j.GraphDatabase.driver(uri, auth=(username, password) if password else None)
    except (exceptions.ConfigurationError, ValueError):
        raise malformed from None
    try:
        driver.verify_connectivity()
    except (exceptions.DriverError, exceptions.Neo4jError, ValueError) as error:
        driver.close()
        if isinstance(error, exceptions.AuthError):
            fault = f"refused the password of user {username!r}" if password else "needs a password"
            raise DatabaseError(f"Neo4j {fault}. Set NEO4J_USERNAME and NEO4J_PASSWORD.") from None
        if isinstance(error, exceptions.Neo4jError):
            raise _explained(error) from None
        raise DatabaseError(
            f"No Neo4j server answers at {uri.partition('?')[0]}: {_first_line(error)}\n"
            "Check that it is running, and NEO4J_URI (an encrypted server needs neo4j+s://)."
        ) from None
    return driver


class Database:
    """One database behind a driver. Work may be run again, so it must be idempotent."""

    def __init__(self, driver: neo4j.Driver, name: str | None, retry_seconds: float) -> None:
        self.driver = driver
        self.name = name
        self.retry_seconds = retry_seconds

    def rows(self, query: str, /, **parameters: Any) -> list[neo4j.Record]:
        """Return all the records of a read query."""
        return self.transact(lambda transaction: list(transaction.run(query, parameters)))

    def transact(
        self, work: Callable[[neo4j.Transaction], Value], writes: bool = False, cancelled: Event | None = None
    ) -> Value:
        """Run `work` in a transaction, which is rolled back if it raises.

        The driver's own retries would repeat a transaction that is too large, log each attempt, and give up
        on a commit whose outcome is unknown.
        """
        cancelled = cancelled or Event()
        deadline, pause = None, _FIRST_PAUSE
        while True:
            try:
                with self._session(writes) as session, session.begin_transaction() as transaction:
                    return work(transaction)
            except (exceptions.DriverError, exceptions.Neo4jError) as error:
                passing = error.is_retryable() or isinstance(error, exceptions.IncompleteCommit)
                deadline = deadline or time.monotonic() + self.retry_seconds
                if not passing or _out_of_memory(error) or time.monotonic() >= deadline or cancelled.wait(pause):
                    raise _explained(error) from error
                pause = min(2 * pause, _LONGEST_PAUSE)

    def _session(self, writes: bool) -> neo4j.Session:
        return self.driver.session(
            database=self.name,
            default_access_mode=neo4j.WRITE_ACCESS if writes else neo4j.READ_ACCESS,
            # In a cluster, a read must see the writes before it, ours and those of the driver's `execute_query`.
            bookmark_manager=self.driver.execute_query_bookmark_manager,
            fetch_size=-1,
            # A property that nobody has written yet would be logged as a likely mistake.
            notifications_min_severity="OFF",
        )


def _out_of_memory(error: Exception) -> bool:
    return isinstance(error, exceptions.Neo4jError) and "Memory" in (error.code or "")


def _first_line(error: Exception) -> str:
    text = error.message if isinstance(error, exceptions.Neo4jError) else str(error)
    return (text or type(error).__name__).splitlines()[0].rstrip(".:") + "."


def _explained(error: Exception) -> DatabaseError:
    if _out_of_memory(error):
        return TransactionMemoryError(f"Neo4j ran out of transaction memory: {_first_line(error)}")
    if isinstance(error, exceptions.AuthError):
        return DatabaseError("Neo4j refused the user name or password.")
    if isinstance(error, (*_CONNECTION_ERRORS, exceptions.IncompleteCommit)):
        return DatabaseError(f"The connection to Neo4j failed: {_first_line(error)}")
    return DatabaseError(f"Neo4j refused: {_first_line(error)}")
