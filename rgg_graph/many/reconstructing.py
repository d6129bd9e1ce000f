"""The main job, for many graphs."""

import os
import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias, TypeVar, overload

from scipy import sparse

from rgg_graph.adapters.dispatch import as_graph, is_a
from rgg_graph.core.errors import InputError, RggGraphError
from rgg_graph.facade import reconstruct
from rgg_graph.many.jobs import check_options, collecting_warnings, fit_warnings
from rgg_graph.many.outcomes import Job, as_failure, outcomes
from rgg_graph.many.workers import check_workers, hired
from rgg_graph.result.reconstruction import Reconstruction

Key = TypeVar("Key", bound=Hashable)
Outcome: TypeAlias = Reconstruction | RggGraphError


@overload
def reconstruct_many(
    graphs: Mapping[Key, Any], executor: Any = None, *, workers: int | None = None, **options: Any
) -> dict[Key, Outcome]: ...
@overload
def reconstruct_many(
    graphs: Sequence[Any], executor: Any = None, *, workers: int | None = None, **options: Any
) -> list[Outcome]: ...
@overload
def reconstruct_many(
    graphs: Iterable[Any], executor: Any = None, *, workers: int | None = None, **options: Any
) -> Iterator[Outcome]: ...
def reconstruct_many(graphs: Any, executor: Any = None, *, workers: int | None = None, **options: Any) -> Any:
    """Fit each of `graphs` as `reconstruct` would, several at once. The results do not depend on the workers.

    A graph that is refused, or that kills its worker, gives a warning, and an `RggGraphError` in place of its result.

    Args:
        graphs: Anything that `reconstruct` takes, in a sequence, a mapping or any other iterable. They are read in this
            process, a few ahead of the workers.
        executor: A Dask client or a `concurrent.futures` executor, which is left open. By default, local processes.
        workers: The number of local processes, by default one a core; or how many fits `executor` can run at once.
        options: Those of `reconstruct`. Local processes share `threads`; on an executor, each fit has that many.

    Returns:
        The results in the order of `graphs`: a list for a sequence, and a dict for a mapping. For any other iterable,
        an iterator, which works as it is consumed and holds only a few graphs at a time.

    Raises:
        InputError: An option is invalid.
        WorkerError: The executor is broken or closed, or its workers lack this release of rgg-graph.
    """
    _require_many(graphs)
    check_workers(executor, workers)
    if options.get("anchors") is not None:
        from rgg_graph.adapters.place_sources import as_places

        options["anchors"] = as_places(options["anchors"])  # the workers may not see the file
    check_options(options)
    named = graphs.items() if isinstance(graphs, Mapping) else enumerate(graphs)
    results = _results(
        named, len(graphs) if isinstance(graphs, Mapping | Sequence) else None, executor, workers, options
    )
    if isinstance(graphs, Mapping):
        return dict(zip(graphs, results, strict=True))
    return list(results) if isinstance(graphs, Sequence) else results


def _require_many(graphs: Any) -> None:
    """Some single graphs can be iterated over too."""
    if hasattr(graphs, "ngroups"):
        raise InputError("Pass the groups of a data frame as a mapping: dict(list(frame.groupby(column))).")
    is_one = sparse.issparse(graphs) or is_a(graphs, "pandas", "DataFrame") or is_a(graphs, "networkx", "Graph")
    if is_one or isinstance(graphs, str | bytes | os.PathLike) or not isinstance(graphs, Iterable):
        raise InputError(
            f"graphs must be a list, a mapping or another iterable of graphs, not {type(graphs).__name__}. "
            "For one graph, call reconstruct."
        )


def _results(
    named: Iterable[tuple[Any, Any]], total: int | None, executor: Any, count: int | None, options: dict[str, Any]
) -> Iterator[Outcome]:
    threads = options.get("threads")
    with hired(executor, count, threads, total) as workers:
        jobs = (_job(name, graph, options | {"threads": workers.threads}) for name, graph in named)
        for (name, messages), outcome in outcomes(jobs, workers, in_order=True):
            failed = isinstance(outcome, RggGraphError)
            for message in messages + ([f"Not fitted. {outcome}"] if failed else fit_warnings(outcome.report)):
                warnings.warn(f"Graph {name!r:.60}: {message}", stacklevel=2 if total is None else 3)
            yield outcome if failed else replace(outcome, threads=threads)


def _job(name: Any, source: Any, options: dict[str, Any]) -> tuple[tuple[Any, list[str]], Job]:
    """Read a graph here, since a worker may reach neither its file nor its database."""
    weight = options.get("weight", True)
    messages: list[str] = []
    try:
        with collecting_warnings(messages):
            graph = as_graph(source, options.get("two_sided"), options.get("node_id"), weight)
    except Exception as error:
        return (name, messages), as_failure(error)
    settled: dict[str, Any] = {"node_id": None, "weight": None if weight is None or weight is False else True}
    return (name, messages), partial(reconstruct, graph, **options | settled)
