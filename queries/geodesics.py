"""Shortest ways through the latent space, by igraph's Dijkstra among the nodes that lie between two ends."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.queries.latent_graph import Measure
from rgg_graph.queries.routes import Router
from rgg_graph.queries.search import nearest_pairs

# A way is sought among the nodes that lengthen it by at most this share, which is far above the error of a distance;
# and among at least so many, since near ends have few nodes between them.
_DETOUR, _FEWEST_NODES = 0.1, 200
# A sample of this many spaces some tens of steps along the way, and is searched in a tenth of a second.
_MOST_NODES = 2000
# A step goes to one of this many nearest, so that ways hardly zigzag.
_STEPS = 24
# Longer steps, among ever thinner samples, cross gaps and pass nodes whose errors would lengthen the way. Each
# thinning adds this share to their cost, so they are taken only where they save more.
_THINNING, _TOLL = 4, 0.1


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

    first, second, tolls = np.hstack(list(_steps(points[stops])))
    first, second = first.astype(np.int32), second.astype(np.int32)
    costs = distances(stops[first], stops[second]) * (1 + tolls)
    return stops[Router(len(stops), (first, second), costs).route(0, len(stops) - 1)]


def _steps(points: FloatArray) -> Iterator[FloatArray]:
    """Yield the ends and tolls of the steps among ever fewer of the points, until the first is joined to the last."""
    for level in count():
        kept = np.r_[0 : len(points) - 1 : _THINNING**level, len(points) - 1]
        first, second = nearest_pairs(points[kept], _STEPS)
        yield np.array([kept[first], kept[second], np.full(len(first), _TOLL * level)])
        if len(kept) <= _STEPS + 1:
            return
