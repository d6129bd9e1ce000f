"""Shortest ways through the latent space, by igraph's Dijkstra among the nodes that lie between two ends."""

import numpy as np

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.queries.latent_graph import Measure
from rgg_graph.queries.routes import Router
from rgg_graph.queries.search import joining_edges, membership, nearest_pairs, to_igraph

# A way is sought among the nodes that lengthen it by at most this share, which is far above the error of a distance;
# and among at least so many, since near ends have few nodes between them.
_DETOUR, _FEWEST_NODES = 0.1, 200
# A sample of this many spaces some tens of steps along the way, and is searched in a tenth of a second.
_MOST_NODES = 2000
# A step goes to one of this many nearest. With half as many, ways zigzag and read 1 % longer.
_STEPS = 24


def geodesic(points: FloatArray, distances: Measure, nodes: IntArray, source: int, target: int) -> IntArray:
    """Return the nodes on the way from `source` to `target`.

    Args:
        points: An embedding of all nodes that follows `distances` at short range.
        nodes: Those that the way may pass through.
    """
    ends = np.array([source, target], np.int32)
    nodes = nodes[(nodes != source) & (nodes != target)]
    outward, onward = (distances(np.full_like(nodes, end), nodes) for end in ends)
    through = outward + onward
    near = np.flatnonzero(through <= (1 + _DETOUR) * distances(ends[:1], ends[1:]))
    near = near if len(near) > _FEWEST_NODES else np.argsort(through)[:_FEWEST_NODES]
    near = near[np.argsort(outward[near])][:: 1 + len(near) // _MOST_NODES]
    near = near[np.sort(np.unique(points[nodes[near]], axis=0, return_index=True)[1])]  # one node for each place
    stops = np.r_[ends[:1], nodes[near], ends[1:]]

    first, second = nearest_pairs(points[stops], _STEPS)
    # Where a gap cuts the way, take the shortest jumps between stops that follow each other outwards.
    groups, order = membership(to_igraph(len(stops), first, second)), np.arange(len(stops))
    jumps = joining_edges(groups, order[:-1], order[1:], distances(stops[:-1], stops[1:]))
    first, second = np.r_[first, jumps], np.r_[second, jumps + 1]
    return stops[Router(len(stops), (first, second), distances(stops[first], stops[second])).route(0, len(stops) - 1)]
