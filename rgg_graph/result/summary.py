"""A result in a few plain values."""

from typing import Any

import numpy as np

from rgg_graph.core.arrays import BoolArray, FloatArray
from rgg_graph.core.graph import Graph
from rgg_graph.core.report import Report

_QUANTILES = {"min": 0.0, "p05": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95, "max": 1.0}


def summarise(
    graph: Graph, report: Report, fitted: BoolArray, distances: FloatArray, standard_errors: FloatArray
) -> dict[str, Any]:
    """Return values ready for JSON. The arrays hold one value for each edge of the input."""
    components, held_out = report.components, report.held_out
    measured = fitted & (graph.sources != graph.targets)
    return {
        "verdict": report.verdict,
        "reason": report.reason,
        "method": report.method,
        "dimension": int(report.dimension),
        "shape": report.shape,
        "hubs": bool(report.hubs),
        "unit": report.unit,
        "sparsity": _number(report.sparsity),
        "nodes": graph.node_count,
        "sides": report.sides and list(report.sides),
        "edges": len(graph.sources),
        "distinct_edges": int(components.edges.sum()),
        "components": len(components.sizes),
        "nodes_not_fitted": int(components.sizes[~components.fitted].sum()),
        "edges_not_fitted": int(np.count_nonzero(~fitted)),
        "components_not_fitted": int(np.count_nonzero(~components.fitted)),
        "latent_distance": _spread(distances[measured]),
        "standard_error": _spread(standard_errors[measured]),
        "held_out": held_out
        and {"edges": int(held_out.edges), "gain": _number(held_out.gain), "gain_error": _number(held_out.gain_error)},
    }


def _spread(values: FloatArray) -> dict[str, float | None]:
    if not len(values):
        return dict.fromkeys(["mean", *_QUANTILES])
    quantiles = np.quantile(values, list(_QUANTILES.values()), method="inverted_cdf")
    return {"mean": _number(values.mean()), **dict(zip(_QUANTILES, map(_number, quantiles), strict=True))}


def _number(value: float | None) -> float | None:
    """JSON has no infinity and no NaN."""
    return float(value) if value is not None and np.isfinite(value) else None
