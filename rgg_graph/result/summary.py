"""A result in a few plain values."""

from dataclasses import asdict
from typing import Any

import numpy as np

from rgg_graph.core.arrays import BoolArray, FloatArray
from rgg_graph.core.graph import Graph
from rgg_graph.core.report import AnchorReport, Report
from rgg_graph.result.evidence import evidence_in_words

_QUANTILES = {"min": 0.0, "p05": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95, "max": 1.0}


def measured_rows(graph: Graph, fitted: BoolArray) -> BoolArray:
    """Return which rows are fitted edges between two nodes. Only their distances are summarised."""
    measured = fitted & (graph.sources != graph.targets)
    return measured if graph.no_edge is None else measured & ~graph.no_edge


def summarise(
    graph: Graph, report: Report, fitted: BoolArray, distances: FloatArray, standard_errors: FloatArray
) -> dict[str, Any]:
    """Return values ready for JSON. The arrays hold one value for each edge of the input."""
    components, held_out = report.components, report.held_out
    measured = measured_rows(graph, fitted)
    return {
        "verdict": report.verdict,
        "reason": report.reason,
        "method": report.method,
        "dimension": int(report.dimension),
        "shape": report.shape,
        "hubs": bool(report.hubs),
        "unit": report.unit,
        "sparsity": _number(report.sparsity),
        "evidence": asdict(report.evidence)
        | {
            "weight_name": graph.weight_name,
            "other_numbers": list(graph.other_numbers),
            "in_words": evidence_in_words(graph, report),
        },
        "anchors": report.anchors and _anchors(report.anchors),
        "update": report.update and asdict(report.update),
        "nodes": graph.node_count,
        "sides": report.sides and list(report.sides),
        "edges": len(graph.sources) - graph.no_edge_count,
        "rows_without_edge": graph.no_edge_count,
        "distinct_edges": int(components.edges.sum()),
        "components": len(components.sizes),
        "nodes_not_fitted": int(components.sizes[~components.fitted].sum()),
        "edges_not_fitted": int(np.count_nonzero(~fitted[graph.edge_rows])),
        "components_not_fitted": int(np.count_nonzero(~components.fitted)),
        "latent_distance": _spread(distances[measured]),
        "standard_error": _spread(standard_errors[measured]),
        "held_out": held_out
        and {"edges": int(held_out.edges), "gain": _number(held_out.gain), "gain_error": _number(held_out.gain_error)},
    }


def _anchors(anchors: AnchorReport) -> dict[str, Any]:
    wrong = [
        {"node": node if type(node) is int else str(node), "miss": miss} for node, miss in anchors.contradicted.items()
    ]
    return vars(anchors) | {"columns": list(anchors.columns), "contradicted": wrong}


def _spread(values: FloatArray) -> dict[str, float | None]:
    if not len(values):
        return dict.fromkeys(["mean", *_QUANTILES])
    quantiles = np.quantile(values, list(_QUANTILES.values()), method="inverted_cdf")
    return {"mean": _number(values.mean()), **dict(zip(_QUANTILES, map(_number, quantiles), strict=True))}


def _number(value: float | None) -> float | None:
    """JSON has no infinity and no NaN."""
    return float(value) if value is not None and np.isfinite(value) else None
