"""Transactions on one database: retried where that can help, and failing with a message for the user."""

import time
from asyncio import CancelledError
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Event
from typing import Any, TypeVar
from uuid import uuid4

import neo4j

from rgg_graph.adapters.neo4j.errors import MemoryPoolError, PassingError
from rgg_graph.adapters.neo4j.explanations import DRIVER_ERRORS, explained
from rgg_graph.queries.cypher import statement

Value = TypeVar("Value")

# As long as the driver's own retries: enough for a restart or a change of leader.
RETRY_SECONDS = 30.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0


@dataclass(frozen=True)
class Job:
    """Transactions that are given up together. The server knows them by `name`."""

    cancelled: Event = field(default_factory=Event)
    name: str = field(default_factory=lambda: uuid4().hex)


class Database:
    """One database behind a driver. Work may be run again, so it must be idempotent."""

    def __init__(self, driver: neo4j.Driver, name: str | None, retry_seconds: float) -> None:
        self.driver = driver
        self.name = name
        self.retry_seconds = retry_seconds

    def rows(self, query: str, /, **parameters: Any) -> list[neo4j.Record]:
        """Return all the records of a read query."""
        return self.transact(lambda transaction: list(transaction.run(query, parameters)))

    def has_ever_held(self, name: str) -> bool:
        """Return False, without a scan, if no node or relationship has ever had a property of this name."""
        return bool(self.rows(statement("property_key"), name=name))

    def transact(
        self,
        work: Callable[[neo4j.Transaction], Value],
        *,
        writes: bool = False,
        can_shrink: bool = False,
        job: Job | None = None,
    ) -> Value:
        """Run `work` in a transaction, which is rolled back if it raises.

        A full memory pool is waited for, unless the caller `can_shrink` the work: it may be what fills the pool.
        The driver's own retries would repeat a transaction that is too large, log each attempt, and give up
        on a commit whose outcome is unknown.
        """
        job = job or Job()
        deadline, pause = None, _FIRST_PAUSE
        while True:
            try:
                return self._attempt(work, writes, job)
            except DRIVER_ERRORS as error:
                fault = explained(error)
                waits = isinstance(fault, PassingError) and not (can_shrink and isinstance(fault, MemoryPoolError))
                deadline = deadline or time.monotonic() + self.retry_seconds
                if not waits or time.monotonic() >= deadline or job.cancelled.wait(pause):
                    raise fault from error
                pause = min(2 * pause, _LONGEST_PAUSE)

    def terminate(self, job: Job) -> None:
        """Have the server roll back what is left of a job, if it can be reached."""
        with suppress(*DRIVER_ERRORS), self._session(writes=True) as session:
            session.run(statement("terminate_job"), job=job.name).consume()

    def _attempt(self, work: Callable[[neo4j.Transaction], Value], writes: bool, job: Job) -> Value:
        with self._session(writes) as session:
            try:
                transaction = session.begin_transaction(metadata={"rgg_graph_job": job.name})
                value = work(transaction)
                transaction.commit()
            except KeyboardInterrupt:
                # A rollback would wait for the query to end. A session left as if cancelled drops its connection.
                session.__exit__(CancelledError, None, None)
                raise
        return value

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
