"""Decide what a graph's weights and directions mean."""

from typing import NamedTuple

from rgg_graph.core.graph import Graph
from rgg_graph.core.report import Evidence


class Ties(NamedTuple):
    """The graph, with `no_edge` set, and what the fit is to use of it."""

    graph: Graph
    evidence: Evidence


def read_ties(graph: Graph, *, weighted: bool, directed: bool, seed: int) -> Ties:
    """Take a row of weight 0 for no edge. Unless `weighted`, every row is an edge."""
    if not weighted or graph.weights is None:
        return Ties(graph, Evidence("absent"))
    return Ties(graph.with_zeros_as_no_edge(), Evidence("uninformative"))
