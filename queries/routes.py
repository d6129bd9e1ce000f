"""Shortest routes along a graph's own edges, by igraph's Dijkstra."""

import numpy as np

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.queries.search import to_igraph


class Router:
    """Finds the route whose edges have the least total length."""

    def __init__(self, node_count: int, edges: tuple[IntArray, IntArray], lengths: FloatArray) -> None:
        self._graph = to_igraph(node_count, *edges)
        self._lengths = lengths.tolist()

    def route(self, source: int, target: int) -> IntArray:
        """Return the nodes from `source` to `target`, which must be in one component."""
        return np.array(self._graph.get_shortest_path(source, target, self._lengths, algorithm="dijkstra"), np.int32)
