"""Join each node to its nearest, by the space's exact distances."""

import numpy as np
from scipy.spatial import KDTree

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import chunks
from rgg_graph.simulation.spaces import Space

_CANDIDATES_A_BATCH = 1 << 18


def nearest_nodes(space: Space, points: FloatArray, count: int) -> IntArray:
    """Return each node's `count` nearest others, nearest first, shape (nodes, count).

    Candidates come from the space's chart, and are doubled until no node beyond them could be nearer.
    """
    chart = space.chart(points)
    tree, nearest = KDTree(chart), np.empty((len(points), count), np.int32)
    waiting, width = tree.indices, count + 1  # in the tree's order, one search warms the cache for the next
    while len(waiting):
        width, unsure = min(2 * width, len(points)), []
        for batch in chunks(len(waiting), _CANDIDATES_A_BATCH // width + 1):
            nodes = waiting[batch]
            chords, candidates = tree.query(chart[nodes], width)
            distances = space.distances(points[nodes.repeat(width)], points[candidates.ravel()]).reshape(-1, width)
            distances[candidates == nodes[:, None]] = np.inf
            best = np.argsort(distances, axis=1)[:, :count]
            nearest[nodes] = np.take_along_axis(candidates, best, axis=1)
            radii = np.take_along_axis(distances, best[:, -1:], axis=1)[:, 0]
            unsure.append(nodes[chords[:, -1] < space.chart_reach(points[nodes], radii)])
        waiting = np.concatenate(unsure) if width < len(points) else waiting[:0]
    return nearest
