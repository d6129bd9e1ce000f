"""A graph contracted onto a bounded number of cells of its fitted map, and values brought back to its nodes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import chunks, in_parallel

# A node takes its values from this many centres, which surround it in up to three dimensions.
_CENTRES_A_NODE = 4
_POINTS_A_CHUNK = 1 << 15


def some_of(count: int, most: int) -> IntArray:
    """Return up to `most` numbers below `count`, in a random order that is always the same."""
    return np.random.default_rng(0).choice(count, min(count, most), replace=False)


def nearest_among(sites: FloatArray, points: FloatArray, count: int) -> tuple[FloatArray, IntArray]:
    """Return the gaps to each point's `count` nearest sites, and their numbers; both of shape (points, count)."""
    tree, ranks = KDTree(sites, balanced_tree=False), np.arange(1, min(count, len(sites)) + 1)
    gaps, near = np.empty((len(points), len(ranks))), np.empty((len(points), len(ranks)), np.int32)
    order = np.argsort(points[:, 0])  # so that a chunk visits a slice of the tree, which stays in the cache

    def fill(rows: slice) -> None:
        gaps[order[rows]], near[order[rows]] = tree.query(points[order[rows]], ranks)

    in_parallel(fill, chunks(len(points), _POINTS_A_CHUNK))
    return gaps, near


@dataclass(frozen=True, eq=False)
class Cells:
    """Each node belongs to the nearest of some centres, which are nodes.

    Attributes:
        centres: Their points, in a random order.
        near: The centres nearest to each node, nearest first, shape (nodes, a few).
        gaps: The distances to those.
    """

    centres: FloatArray
    near: IntArray
    gaps: FloatArray

    @classmethod
    def of(cls, points: FloatArray, most: int) -> Cells:
        centres = points[some_of(len(points), most)]
        centres = centres[np.sort(np.unique(centres, axis=0, return_index=True)[1])]  # or a cell would be empty
        gaps, near = nearest_among(centres, points, _CENTRES_A_NODE)
        return cls(centres, near, gaps)

    def contracted(self, ties: sparse.csr_array) -> sparse.csr_array:
        """Return the total of the ties between each two cells, and within each."""
        count, cell = len(self.near), np.ascontiguousarray(self.near[:, 0])
        members = sparse.csr_array((np.ones(count), (cell, np.arange(count))), (len(self.centres), count))
        total = members @ sparse.csr_array((ties.data, cell[ties.indices], ties.indptr), members.shape[::-1])
        return sparse.csr_array(total)

    def at_nodes(self, values: FloatArray) -> FloatArray:
        """Interpolate the centres' rows of values, by inverse squared distance."""
        shares = 1 / (self.gaps**2 + (1e-9 * np.ptp(self.centres)) ** 2)
        shares /= shares.sum(axis=1, keepdims=True)
        starts = np.arange(len(shares) + 1) * shares.shape[1]
        return sparse.csr_array((shares.ravel(), self.near.ravel(), starts), (len(shares), len(values))) @ values
