"""Who does the work: local processes, a Dask cluster, or any executor."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from loky import cpu_count

from rgg_graph.adapters.dispatch import is_a
from rgg_graph.core.errors import InputError
from rgg_graph.many.processes import LocalProcesses


@dataclass(frozen=True)
class Workers:
    """An executor, how many fits it can run at once just now, and the threads for each."""

    executor: Executor
    slots: Callable[[], int]
    threads: int


def check_workers(executor: Any, count: Any) -> None:
    """Raise `InputError` unless `hired` can use these."""
    if count is not None and not (isinstance(count, Integral) and int(count) >= 1):
        raise InputError(f"workers must be a whole number, 1 or more, not {count!r}.")
    if not (executor is None or isinstance(executor, Executor) or is_a(executor, "distributed", "Client")):
        raise InputError(
            f"executor must be a Dask client or a concurrent.futures executor, not {type(executor).__name__}."
        )


@contextmanager
def hired(executor: Any, count: int | None, threads: int | None, graphs: int | None = None) -> Iterator[Workers]:
    """Give the workers of `executor`, which stays open, or else `count` processes that share `threads`."""
    if executor is None:
        threads = threads or count or cpu_count()
        processes = min(count or threads, graphs or count or threads)
        with LocalProcesses(processes) as local:
            yield Workers(local, lambda: processes, max(1, threads // processes))
    elif isinstance(executor, Executor):
        yield Workers(executor, lambda: count or cpu_count(), threads or 1)
    else:  # a cluster may grow and shrink, even from nothing
        yield Workers(
            executor.get_executor(pure=False), lambda: count or sum(executor.nthreads().values()) or 1, threads or 1
        )
