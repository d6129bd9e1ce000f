"""Decide what a graph's weights and directions mean."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rgg_graph.core.arrays import BoolArray, FloatArray
from rgg_graph.core.graph import Graph
from rgg_graph.core.progress import stage
from rgg_graph.core.report import Evidence, Reading
from rgg_graph.methods.ties.directions import choices, ways_to_strongest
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
    if weights is None and _is_plain(graph):
        return Ties(graph, Evidence())
    with stage("Reading weights and directions"):
        plain = graph
        if weights is not None:
            plain = _without(graph, np.isin(weights, _MARKERS) & (graph.sources != graph.targets))
        if not plain.adjacency.nnz:  # a column of zeros holds no weights
            return Ties(graph, Evidence("absent" if weights is None else "uninformative"))
        rows, sign, added = Rows.of(plain, weights), 0, False
        if weighted and (rows.vary or plain.no_edge is not None):
            trend = find_trend(plain.adjacency, rows, weights is not None, np.random.default_rng(seed))
            sign, added = trend.sign, trend.added and rows.repeated
            if weights is not None and (settled := _with_near_markers(plain, weights, trend)):
                plain, rows = settled, Rows.of(settled, weights)
        marks = _marks(rows, sign, added, directed and graph.side is None)
    reading = _READINGS[sign] if sign or weights is not None else "absent"
    return Ties(plain, Evidence(reading, bool(sign) and added, bool(marks and marks.directed)), marks)


def edge_strengths(graph: Graph, evidence: Evidence) -> FloatArray:
    """Return the strength of each of `edge_ends`, as the fit read it."""
    return (-1 if evidence.weights == "lengths" else 1) * Rows.of(graph, graph.weights).values(evidence.repeats)


def _is_plain(graph: Graph) -> bool:
    """Return whether each edge is given once, or once each way. This is far quicker than merging the rows."""
    adjacency = graph.adjacency
    if len(graph.sources) == adjacency.nnz:
        return np.array_equal(np.bincount(graph.sources, minlength=graph.node_count), np.diff(adjacency.indptr))
    return 2 * len(graph.sources) == adjacency.nnz


def _marks(rows: Rows, sign: int, added: bool, directed: bool) -> Marks | None:
    ways = rows.counts > 0
    order = choices(rows, ways) if directed else None
    if not (sign or order):
        return None
    values = rows.values(added, each_way=bool(order)) if sign else np.full(1, np.nan)
    if directed and not order and (former := ways_to_strongest(rows, sign * values)) is not None:
        ways, order = former, choices(rows, former)
    levels = levels_of(sign * values, tops := tops_of(sign * values))
    matrix = rows.matrix((levels * ways)[order] if order else levels)
    return Marks(matrix, bool(order), tops, lengths_of(levels, values) if sign < 0 else None)


def _without(graph: Graph, no_edge: BoolArray) -> Graph:
    if graph.no_edge is None and not no_edge.any():
        return graph
    return replace(graph, no_edge=no_edge if no_edge.any() else None)


def _with_near_markers(graph: Graph, weights: FloatArray, trend: Trend) -> Graph | None:
    """Return the graph with the rows of some markers as edges after all, or None if there are none such.

    At the weak end of the scale a marker is no edge. Elsewhere, as a length of 0 is, it is one if its ends are near.
    """
    if graph.no_edge is None:
        return None

    def alike(chosen: BoolArray) -> float:
        some = np.flatnonzero(chosen & (graph.sources != graph.targets))
        some = some[:: 1 + len(some) // _MOST_TRIED]
        found = trend.likeness(graph.sources[some], graph.targets[some])
        return float(np.nanmean(found)) if np.isfinite(found).any() else -np.inf

    weakest = {-trend.sign * np.inf} if trend.sign else set()
    if trend.sign >= 0 and not (weights[~graph.no_edge] < 0).any():
        weakest.add(0.0)
    least = _NEAR * alike(~graph.no_edge)
    near = [marker for marker in _MARKERS if marker not in weakest and alike(weights == marker) > least]
    return _without(graph, graph.no_edge & ~np.isin(weights, near)) if near else None
