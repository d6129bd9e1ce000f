"""Decide what a graph's weights and directions mean."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rgg_graph.core.arrays import BoolArray, FloatArray
from rgg_graph.core.graph import Graph
from rgg_graph.core.progress import stage
from rgg_graph.core.report import Evidence, Reading
from rgg_graph.methods.ties.directions import chooser
from rgg_graph.methods.ties.marks import Marks
from rgg_graph.methods.ties.merging import Rows
from rgg_graph.methods.ties.nearness import Trend, find_trend
from rgg_graph.methods.ties.ranking import lengths_of, levels_of, tops_of

# Values that may stand for no edge.
_MARKERS = (0.0, np.inf, -np.inf)
# Their rows are edges if their ends are at least this share as alike as those of other edges; so many are tried.
_NEAR, _MOST_TRIED = 0.75, 2000
_READINGS: dict[int, Reading] = {1: "strengths", -1: "lengths", 0: "uninformative"}


class Ties(NamedTuple):
    """The graph, with `no_edge` set; what the fit is to use of it; and the marks that hold that."""

    graph: Graph
    evidence: Evidence
    marks: Marks | None = None


def read_ties(graph: Graph, *, weighted: bool, directed: bool, seed: int) -> Ties:
    """Test the weights and the directions. Unless `weighted`, every row is an edge and repeats count once."""
    weights = graph.weights if weighted else None
    if weights is None and len(graph.sources) == graph.adjacency.nnz // 2:  # each edge once
        return Ties(graph, Evidence())
    with stage("Reading weights and directions"):
        plain = (
            graph if weights is None else _without(graph, np.isin(weights, _MARKERS) & (graph.sources != graph.targets))
        )
        if not plain.adjacency.nnz:
            return Ties(graph, Evidence("absent" if weights is None else "uninformative"))
        rows, trend = Rows.of(plain, weights), None
        if weighted and (_vary(rows) or (weights is not None and not np.isfinite(weights).all())):
            trend = find_trend(plain.adjacency, rows, weights is not None, np.random.default_rng(seed))
        graph = plain
        if weights is not None and trend and plain.no_edge is not None:
            no_edge = _no_edge(plain, weights, trend)
            if not np.array_equal(no_edge, plain.no_edge):
                graph = _without(plain, no_edge)
                rows = Rows.of(graph, weights)
        sign, added = trend[:2] if trend else (0, False)
        way = chooser(rows) if directed and graph.side is None else 0
        reading = _READINGS[sign] if sign or weights is not None else "absent"
        evidence = Evidence(reading, bool(sign) and added and rows.repeated, bool(way))
        if not (sign or way):
            return Ties(graph, evidence)
        values = rows.values(added, bool(way)) if sign else np.full(1, np.nan)
        levels = levels_of(sign * values, tops := tops_of(sign * values))
        matrix = rows.matrix((levels * (rows.counts > 0))[::way] if way else levels)
        return Ties(graph, evidence, Marks(matrix, bool(way), tops, lengths_of(levels, values) if sign < 0 else None))


def edge_strengths(graph: Graph, evidence: Evidence) -> FloatArray:
    """Return the strength of each of `edge_ends`, as the fit read it."""
    return (-1 if evidence.weights == "lengths" else 1) * Rows.of(graph, graph.weights).values(evidence.repeats)


def _without(graph: Graph, no_edge: BoolArray) -> Graph:
    return (
        graph
        if graph.no_edge is None and not no_edge.any()
        else replace(graph, no_edge=no_edge if no_edge.any() else None)
    )


def _vary(rows: Rows) -> bool:
    return any(np.fmin.reduce(values) < np.fmax.reduce(values) for values in map(rows.values, {False, rows.repeated}))


def _no_edge(graph: Graph, weights: FloatArray, trend: Trend) -> BoolArray:
    """Zero is no edge at the weak end of the scale. Elsewhere it may be one, as infinity may, if its ends are near."""

    def alike(chosen: BoolArray) -> float:
        some = np.flatnonzero(chosen & (graph.sources != graph.targets))
        some = some[:: 1 + len(some) // _MOST_TRIED]
        found = trend.likeness(graph.sources[some], graph.targets[some])
        return float(np.nanmean(found)) if np.isfinite(found).any() else -np.inf

    assert graph.no_edge is not None
    no_edge = graph.no_edge.copy()
    usual, negative = alike(~no_edge), bool((weights[~no_edge] < 0).any())
    for marker in _MARKERS:
        weakest = trend.sign >= 0 and not negative if marker == 0 else trend.sign * marker < 0 if trend.sign else False
        if not weakest and alike(weights == marker) > _NEAR * usual:
            no_edge &= weights != marker
    return no_edge
