"""Run work on many rows as transactions of a size that the server can hold."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import Any, TypeAlias

import neo4j

from rgg_graph.adapters.neo4j.database import Database
from rgg_graph.adapters.neo4j.errors import TransactionMemoryError
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.progress import stage

Work: TypeAlias = Callable[[IntArray, neo4j.Transaction], Any]
Done: TypeAlias = Callable[[IntArray, Any], None]

# A few megabytes of transaction memory; larger batches are no faster.
BATCH_SIZE = 10_000
# One transaction is prepared or committed while another runs. More would only crowd a server that is in use.
_AT_ONCE = 2


@dataclass(frozen=True)
class Batches:
    database: Database
    size: int

    def __post_init__(self) -> None:
        if self.size < 1:
            raise InputError(f"The batch size must be at least 1, not {self.size}.")

    def run(
        self, title: str, rows: IntArray, work: Work, done: Done, *, writes: bool, links_a_row: int | None = None
    ) -> None:
        """Run `work` on each batch of `rows`, and give `done` what it returned once it is committed.

        After a failure or Ctrl-C no batch starts, and those under way end and are reported, so counts are right.
        Work that creates or deletes about `links_a_row` relationships for each row locks nodes; it runs one
        batch at a time, to keep clear of deadlocks.
        """
        size = max(1, self.size // (links_a_row or 1))
        at_once = 1 if links_a_row else _AT_ONCE
        waiting = deque([rows] if len(rows) else [])
        running: dict[Future, IntArray] = {}
        cancelled = Event()
        with stage(title, len(rows)) as advance, ThreadPoolExecutor(at_once) as pool:
            try:
                while waiting or running:
                    while waiting and len(running) < at_once:
                        batch = waiting.popleft()
                        if len(batch) > size:
                            waiting.appendleft(batch[size:])
                            batch = batch[:size]
                        running[pool.submit(self.database.transact, partial(work, batch), writes, cancelled)] = batch
                    finished = wait(running, return_when=FIRST_COMPLETED).done.pop()
                    batch = running.pop(finished)
                    if isinstance(finished.exception(), TransactionMemoryError) and len(batch) > 1:
                        size = min(size, len(batch) // 2)
                        waiting.appendleft(batch)
                    else:
                        done(batch, finished.result())
                        advance(len(batch))
            finally:
                cancelled.set()
                for future, batch in running.items():
                    if future.exception() is None:
                        done(batch, future.result())

    def total(self, title: str, rows: IntArray, work: Work, *, writes: bool, links_a_row: int | None = None) -> int:
        """Return the sum of the counts that `work` returns."""
        counts: list[int] = []
        self.run(title, rows, work, lambda _, count: counts.append(count), writes=writes, links_a_row=links_a_row)
        return sum(counts)
