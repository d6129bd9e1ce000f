"""Run work on many rows as transactions of a size that the server can hold."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import neo4j

from rgg_graph.adapters.neo4j.database import Database, Job
from rgg_graph.adapters.neo4j.errors import MemoryPoolError, TransactionMemoryError
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.progress import stage

Work: TypeAlias = Callable[[IntArray, neo4j.Transaction], Any]
Done: TypeAlias = Callable[[IntArray, Any], None]

# A few megabytes of transaction memory; larger batches are no faster.
BATCH_SIZE = 10_000
# One transaction is prepared or committed while another runs. More would only crowd a server that is in use.
_AT_ONCE = 2
# A batch that has shrunk doubles after this many commits, so that a pool that stays small fails few of them.
_COMMITS_TO_GROW = 8
# After a failure or Ctrl-C, a batch under way gets this long. One that takes longer is probably waiting for a lock.
_SECONDS_TO_END = 2.0


@dataclass
class _Size:
    """The rows in a batch: fewer while the server is short of memory."""

    rows: int
    most: int
    commits: int = 0

    def shrink(self, failed_rows: int, for_good: bool) -> None:
        self.rows, self.commits = min(self.rows, failed_rows // 2), 0
        if for_good:
            self.most = min(self.most, failed_rows // 2)

    def count_commit(self) -> None:
        self.commits += 1
        if self.commits % _COMMITS_TO_GROW == 0:
            self.rows = min(2 * self.rows, self.most)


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

        After a failure or Ctrl-C no batch starts; those under way are reported or rolled back, so counts are right.
        Work that creates or deletes about `links_a_row` relationships for each row locks nodes; it runs one
        batch at a time, to keep clear of deadlocks.
        """
        most = max(1, self.size // (links_a_row or 1))
        size, job = _Size(most, most), Job()
        at_once = 1 if links_a_row else _AT_ONCE
        waiting = deque([rows] if len(rows) else [])
        running: dict[Future, IntArray] = {}
        transact = partial(self.database.transact, writes=writes, job=job)
        with stage(title, len(rows)) as advance, ThreadPoolExecutor(at_once) as pool:
            try:
                while waiting or running:
                    while waiting and len(running) < at_once:
                        batch = waiting.popleft()
                        if len(batch) > size.rows:
                            waiting.appendleft(batch[size.rows :])
                            batch = batch[: size.rows]
                        running[pool.submit(transact, partial(work, batch), can_shrink=len(batch) > 1)] = batch
                    finished = wait(running, return_when=FIRST_COMPLETED).done.pop()
                    batch = running.pop(finished)
                    if isinstance(error := finished.exception(), TransactionMemoryError) and len(batch) > 1:
                        size.shrink(len(batch), for_good=not isinstance(error, MemoryPoolError))
                        waiting.appendleft(batch)
                    else:
                        done(batch, finished.result())
                        size.count_commit()
                        advance(len(batch))
            finally:
                job.cancelled.set()
                if wait(running, _SECONDS_TO_END).not_done:
                    self.database.terminate(job)
                for future, batch in running.items():
                    if future.exception() is None:
                        done(batch, future.result())

    def total(self, title: str, rows: IntArray, work: Work, *, writes: bool, links_a_row: int | None = None) -> int:
        """Return the sum of the counts that `work` returns."""
        counts: list[int] = []
        self.run(title, rows, work, lambda _, count: counts.append(count), writes=writes, links_a_row=links_a_row)
        return sum(counts)
