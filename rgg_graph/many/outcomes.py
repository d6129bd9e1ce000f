"""Run jobs on workers, a few at a time, and turn the failure of one into its outcome."""

import pickle
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import cache
from importlib.metadata import version
from typing import Any, TypeAlias, TypeVar

import cloudpickle

from rgg_graph.adapters.dispatch import is_a
from rgg_graph.core.errors import RggGraphError, TooLargeError, WorkerDiedError, WorkerError
from rgg_graph.many.workers import Workers

Label = TypeVar("Label")
# What to call on a worker, or the error that leaves nothing to call.
Job: TypeAlias = Callable[[], Any] | RggGraphError

# Jobs in hand for each worker: enough to keep it busy while a slower one holds up the order.
_JOBS_A_SLOT = 4


@cache
def release() -> str:
    return version("rgg-graph")


def outcomes(jobs: Iterable[tuple[Label, Job]], workers: Workers, *, in_order: bool) -> Iterator[tuple[Label, Any]]:
    """Yield each job's label with its value, or with the `RggGraphError` that it ended in.

    Raises:
        WorkerError: The workers cannot run any job.
    """
    pending: dict[Future, tuple[Label, Job]] = {}

    def next_outcome() -> tuple[Label, Any]:
        done = pending if in_order else wait(pending, return_when=FIRST_COMPLETED).done
        label, job = pending[future := next(each for each in pending if each in done)]
        outcome = _outcome(future)
        # The worker may have been killed from outside, or its memory taken by other jobs.
        if isinstance(outcome, WorkerDiedError | TooLargeError) and callable(job):
            del pending[future]
            wait(pending)
            pending[future := _started(job, workers)] = label, job
            outcome = _outcome(future)
        del pending[future]
        return label, outcome

    try:
        for label, job in jobs:
            pending[_started(job, workers)] = label, job
            while len(pending) >= _most_pending(workers):
                yield next_outcome()
        while pending:
            yield next_outcome()
    finally:
        for future in pending:
            future.cancel()


def _most_pending(workers: Workers) -> int:
    try:
        return _JOBS_A_SLOT * workers.slots()
    except Exception as error:
        raise _out_of_order(error) from error


def _started(job: Job, workers: Workers) -> Future:
    """Jobs and values travel as bytes, so that every executor takes a lambda, and none looks inside."""
    if callable(job):
        try:
            packed = cloudpickle.dumps(job)
        except (pickle.PicklingError, TypeError) as error:
            job = as_failure(error)
        else:
            try:
                return workers.executor.submit(_run, packed, release())
            except Exception as error:
                raise _out_of_order(error) from error
    failed: Future = Future()
    failed.set_result(cloudpickle.dumps(job))
    return failed


def _run(job: bytes, wanted_release: str) -> bytes:
    if release() != wanted_release:
        raise RuntimeError(f"they have rgg-graph {release()}, and this machine has {wanted_release}")
    try:
        return cloudpickle.dumps(pickle.loads(job)())
    except Exception as error:
        return cloudpickle.dumps(as_failure(error))


def as_failure(error: Exception) -> RggGraphError:
    """Return an error of any kind as one of ours, which can travel between processes."""
    if isinstance(error, RggGraphError):
        return error
    if isinstance(error, MemoryError):
        return TooLargeError("Out of memory. Use a smaller graph or a larger machine.")
    failure = RggGraphError(f"The fit failed with {type(error).__name__}: {error}")
    failure.add_note("".join(traceback.format_exception(error)))
    return failure


def _outcome(future: Future) -> Any:
    try:
        return pickle.loads(future.result())
    except Exception as error:
        if isinstance(error, WorkerDiedError) or is_a(error, "distributed", "KilledWorker"):
            return WorkerDiedError()
        raise _out_of_order(error) from error


def _out_of_order(error: Exception) -> WorkerError:
    cause = str(error).partition("\n")[0] or type(error).__name__
    return WorkerError(f"The workers cannot go on ({cause}). They must be running, with this release of rgg-graph.")
