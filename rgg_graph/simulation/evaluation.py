"""Score estimated distances against known ones."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph
from rgg_graph.simulation.model import Simulation

Measure: TypeAlias = Callable[[IntArray, IntArray], FloatArray]

# Recall ranks every node for each probe: use up to this many probes, within this many distances.
_PROBES = 200
_RECALL_DISTANCES = 10_000_000


@dataclass(frozen=True)
class Evaluation:
    """Errors are in the unit of the true distances, over random pairs unless they say otherwise.

    Attributes:
        rms: The root mean square error.
        worst: The largest error among the pairs drawn.
        relative_rms: `rms` over the root mean square true distance.
        edge_rms: The root mean square error over edges.
        relative_edge_rms: `edge_rms` over the root mean square true length of an edge.
        rank_correlation: Spearman's correlation.
        recall: The share of a node's true nearest nodes that are among as many estimated nearest.
        scale: The factor by which the estimates were multiplied first; edges get their own.
        unreachable: The share of pairs with no finite distance, which the other figures leave out.
    """

    rms: float
    worst: float
    relative_rms: float
    edge_rms: float
    relative_edge_rms: float
    rank_correlation: float
    recall: float
    scale: float
    unreachable: float


def evaluate(
    result: Any, truth: Any, *, rescale: bool | None = None, pairs: int = 100_000, neighbours: int = 10, seed: int = 0
) -> Evaluation:
    """Score a reconstruction against the true distances.

    Args:
        result: A `Reconstruction`. Against a `Simulation`, also any rival's estimate, as a function or a matrix.
        truth: A `Simulation`; a function of two arrays of node ids; or a square matrix indexed by node id.
        rescale: Whether to fit the unit first, by least squares. By default, unless the result is in a link's unit.
        pairs: How many random pairs, and at most how many edges, to score.
        neighbours: The number of nearest nodes for `recall`.
    """
    from scipy.stats import spearmanr

    if pairs < 2 or neighbours < 1:
        raise InputError(f"pairs must be at least 2 and neighbours at least 1, not {pairs} and {neighbours}.")
    if hasattr(result, "geometry"):
        graph, estimate, in_true_unit = result.graph, result.geometry.distances, result.report.sparsity is not None
    elif isinstance(truth, Simulation):
        graph, estimate, in_true_unit = truth.graph, _measure(result, truth.graph), False
    else:
        raise InputError("Call evaluate(result, truth) with a Reconstruction as result, or a Simulation as truth.")
    true, rng, count = _measure(truth, graph), np.random.default_rng(seed), graph.node_count
    rescale = not in_true_unit if rescale is None else rescale

    sources = rng.integers(count, size=pairs, dtype=np.int32)
    targets = ((sources + rng.integers(1, count, pairs)) % count).astype(np.int32)
    found, known, scale = _compare(estimate, true, sources, targets, rescale)
    starts, ends = graph.joined
    edges = rng.choice(len(starts), min(pairs, len(starts)), replace=False)
    found_edges, known_edges, _ = _compare(estimate, true, starts[edges], ends[edges], rescale)
    return Evaluation(
        rms=_rms(found - known),
        worst=float(np.abs(found - known).max()),
        relative_rms=_rms(found - known) / _rms(known),
        edge_rms=_rms(found_edges - known_edges),
        relative_edge_rms=_rms(found_edges - known_edges) / _rms(known_edges),
        rank_correlation=float(spearmanr(found, known).statistic) if np.ptp(found) else 0.0,
        recall=_recall(estimate, true, count, min(neighbours, count - 1), rng),
        scale=scale,
        unreachable=1 - len(found) / pairs,
    )


def _rms(values: FloatArray) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def _measure(distances: Any, graph: Graph) -> Measure:
    """Return `distances` as a function of the graph's node numbers."""
    ids = np.asarray(graph.ids)
    if callable(distances):
        return lambda sources, targets: np.asarray(distances(ids[sources], ids[targets]), float)
    if isinstance(distances, Simulation):
        rows = _rows(ids, len(distances.points))
        return lambda sources, targets: distances.distances(rows[sources], rows[targets])
    matrix = np.asarray(distances)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"Distances must be a Simulation, a function or a square matrix, not of shape {matrix.shape}.")
    rows = _rows(ids, len(matrix))
    return lambda sources, targets: matrix[rows[sources], rows[targets]].astype(float)


def _rows(ids: np.ndarray, count: int) -> IntArray:
    """Read ids as row numbers; those from a file are text."""
    advice = f"The known distances are for nodes 0 to {count - 1}. For other ids, pass a function of two arrays of ids."
    try:
        rows = ids.astype(int)
    except (TypeError, ValueError):
        raise InputError(advice) from None
    if rows.min() < 0 or rows.max() >= count:
        raise InputError(advice)
    return rows


def _compare(
    estimate: Measure, true: Measure, sources: IntArray, targets: IntArray, rescale: bool
) -> tuple[FloatArray, FloatArray, float]:
    found, known = estimate(sources, targets), true(sources, targets)
    if np.isnan(found).any() or np.isnan(known).any():
        raise InputError("Some distances are NaN, so they cannot be scored.")
    finite = np.isfinite(found) & np.isfinite(known)
    if not finite.any():
        raise InputError("No pair that was drawn has a finite distance, so there is nothing to score.")
    found, known = found[finite], known[finite]
    scale = float(found @ known / (found @ found)) if rescale and found.any() else 1.0
    return scale * found, known, scale


def _recall(estimate: Measure, true: Measure, count: int, neighbours: int, rng: Generator) -> float:
    hits, everyone = [], rng.permutation(count).astype(np.int32)  # shuffled, so that ids cannot break ties
    for probe in everyone[: min(_PROBES, max(10, _RECALL_DISTANCES // count))]:
        others = everyone[everyone != probe]
        found, known = (
            np.argpartition(measure(np.full_like(others, probe), others), neighbours - 1)[:neighbours]
            for measure in (estimate, true)
        )
        hits.append(np.isin(found, known).mean())
    return float(np.mean(hits))
