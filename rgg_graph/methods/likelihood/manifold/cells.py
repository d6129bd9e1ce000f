"""Overlapping cells that cover a cloud of points."""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.spatial import cKDTree

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import blocks, in_parallel, kernel
from rgg_graph.methods.simd import dot, lanes_of, load, minus

# Centres are chosen among at most this many points for each.
_CANDIDATES_A_CENTRE = 24
# Up to this many points are quicker to try one by one than to split again.
LEAF_SIZE = 12
# A grid on the three widest axes is hashed, by these primes, into a table that stays in the cache.
_GRID_STEPS, _GRID_SLOTS, _POINTS_FOR_A_SPREAD = (1, 1021, 524_827), 1 << 20, 1000


class Cells(NamedTuple):
    """Each point's nearest cells, and weights on them that sum to 1 and vary smoothly; both (points, overlap)."""

    size: int
    members: IntArray
    weights: FloatArray

    def matrix(self) -> sparse.csr_array:
        """Return the weights as a matrix of shape (points, cells)."""
        offsets = np.arange(0, self.members.size + 1, self.members.shape[1])
        return sparse.csr_array((self.weights.ravel(), self.members.ravel(), offsets), (len(self.members), self.size))


def cover(points: FloatArray, count: int, overlap: int, rng: Generator) -> Cells:
    """Cover the points with about `count` cells, each point lying in `overlap` of them."""
    centres = even_centres(points, count, rng)
    overlap = min(overlap, len(centres) - 1)
    if overlap < 1:
        return Cells(1, np.zeros((len(points), 1), np.int32), np.ones((len(points), 1), np.float32))
    members, squares = nearest(points, centres, overlap + 1)
    weights = (1 - squares[:, :-1] / np.maximum(squares[:, -1:], 1e-20)) ** 2 + np.float32(1e-6)
    return Cells(len(centres), np.ascontiguousarray(members[:, :-1]), weights / weights.sum(axis=1, keepdims=True))


def even_centres(points: FloatArray, count: int, rng: Generator) -> FloatArray:
    """Return up to `count` well-spread centres: farthest points, then two steps of k-means."""
    sample = subsample(points, _CANDIDATES_A_CENTRE * count, rng)
    return _lloyd(sample, sample[farthest_points(sample, count, lanes_of(points))], 2)


def k_means(rows: FloatArray, count: int, rng: Generator) -> IntArray:
    """Return the cluster of each of some unit vectors: greedy k-means++ on a sample, then Lloyd's steps."""
    sample = subsample(rows, max(3000, 15 * count), rng)
    centres, gaps = [], np.full(len(sample), 4.0)
    for _ in range(count):
        candidates = sample[np.searchsorted(np.cumsum(gaps)[:-1], gaps.sum() * rng.random(6))]
        trials = np.minimum(gaps, np.maximum(2 - 2 * candidates @ sample.T, 1e-9))
        best = trials.sum(axis=1).argmin()
        centres.append(candidates[best])
        gaps = trials[best]
    return np.unique(nearest(rows, _lloyd(sample, np.array(centres), 5), 1)[0][:, 0], return_inverse=True)[1]


def _lloyd(points: FloatArray, centres: FloatArray, steps: int) -> FloatArray:
    for _ in range(steps):
        owner = nearest(points, centres, 1)[0][:, 0]
        sizes = np.bincount(owner)
        sums = np.column_stack([np.bincount(owner, column) for column in points.T])
        centres = (sums[sizes > 0] / sizes[sizes > 0, None]).astype(np.float32)
    return centres


def tree_order(points: FloatArray) -> IntArray:
    """Return an order of the points in which every halving of the list is a cut through space."""
    return cKDTree(points, leafsize=LEAF_SIZE // 2, compact_nodes=False).indices.astype(np.int32)


def within_reach(points: FloatArray, centres: FloatArray, radius: float) -> IntArray:
    """Return the points within `radius` of any centre. A hashed grid rules most out, far sooner than a tree could."""
    axes = np.argsort(-points[:: 1 + len(points) // _POINTS_FOR_A_SPREAD].var(axis=0))[: len(_GRID_STEPS)]

    steps = _GRID_STEPS[: len(axes)]

    def keys(rows: FloatArray) -> IntArray:
        total = np.zeros(len(rows), np.int32)
        for axis, step in zip(axes, steps, strict=True):
            total += np.floor(rows[:, axis] / radius).astype(np.int32) * step
        return total

    marked, shifts = np.zeros(_GRID_SLOTS, bool), np.array(list(product((-1, 0, 1), repeat=len(axes)))) @ steps
    marked[(keys(centres)[:, None] + shifts) & _GRID_SLOTS - 1] = True
    near = np.flatnonzero(marked[keys(points) & _GRID_SLOTS - 1])
    return near[np.isfinite(cKDTree(centres).query(points[near], distance_upper_bound=radius)[0])]


def subsample(rows: FloatArray, count: int, rng: Generator) -> FloatArray:
    return rows if len(rows) <= count else rows[np.sort(rng.choice(len(rows), count, replace=False))]


def nearest(points: FloatArray, centres: FloatArray, count: int) -> tuple[IntArray, FloatArray]:
    """Return each point's `count` nearest centres, nearest first, and their squared distances."""
    members, squares = np.empty((len(points), count), np.int32), np.empty((len(points), count), np.float32)
    by_axis = np.ascontiguousarray(centres.T)
    in_parallel(lambda rows: _nearest(points[rows], by_axis, members[rows], squares[rows]), blocks(len(points), 2000))
    return members, squares


@kernel
def _nearest(points: FloatArray, by_axis: FloatArray, members: IntArray, squares: FloatArray) -> None:
    count, to_centre = members.shape[1], np.empty(by_axis.shape[1], np.float32)
    for point in range(len(points)):
        for centre in range(len(to_centre)):
            to_centre[centre] = 0
        for axis in range(len(by_axis)):
            value = points[point, axis]
            for centre in range(len(to_centre)):
                to_centre[centre] += (by_axis[axis, centre] - value) * (by_axis[axis, centre] - value)
        # The previous point is usually close by, so its centres bound the search tightly.
        bound = np.float32(0 if point else 1e30)
        for rank in range(count):
            squares[point, rank], members[point, rank] = 3e38, rank
            if point:
                bound = max(bound, to_centre[members[point - 1, rank]])
        for centre in range(len(to_centre)):
            square = to_centre[centre]
            if square <= bound and square < squares[point, count - 1]:
                rank = count - 1
                while rank and squares[point, rank - 1] > square:
                    squares[point, rank], members[point, rank] = squares[point, rank - 1], members[point, rank - 1]
                    rank -= 1
                squares[point, rank], members[point, rank] = square, centre


@kernel
def farthest_points(points: FloatArray, count: int, lanes: tuple[int, ...]) -> IntArray:
    """Return up to `count` distinct points, each as far as can be from those before it."""
    chosen, to_chosen = np.zeros(count, np.int32), np.full(len(points), 3e38, np.float32)
    for rank in range(1, count):
        last, farthest = load(points, chosen[rank - 1], lanes), np.float32(0)
        for point in range(len(points)):
            gap = minus(load(points, point, lanes), last)
            to_chosen[point] = min(to_chosen[point], dot(gap, gap))
            if to_chosen[point] > farthest:
                farthest, chosen[rank] = to_chosen[point], point
        if farthest == 0:
            return chosen[:rank]
    return chosen
