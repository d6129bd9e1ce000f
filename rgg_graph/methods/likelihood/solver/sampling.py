"""A weighted sample that stands for all pairs of nodes, in time proportional to its size.

A pair is drawn with a chance near `rate` times that of an edge. Draws are systematic along a k-d tree's order, so each
region is represented almost exactly, and the sample adds far less noise than independent draws would.
"""

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.compiled import in_parallel, kernel
from rgg_graph.methods.likelihood.manifold.cells import LEAF_SIZE, tree_order
from rgg_graph.methods.likelihood.model.link import DISTANCES, bin_of
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.model.predictor import Pairs
from rgg_graph.methods.likelihood.solver.parameters import Parameters
from rgg_graph.methods.simd import add_scaled, dot, lanes_of, load, minus, store, zero

# Far partners for each node, however unlikely: they measure the link's tail and notice a fold.
_FAR_PARTNERS = 2.0
# Pairs are drawn as if a little nearer than they are, since nodes move before the next sample.
_ALLOWANCE = 0.9
# Weights and directions say so much that the noise of a smaller sample is lost beside them.
_RATE_WITH_MARKS = 0.5


def all_pairs(sizes: FloatArray) -> Pairs:
    """Return every pair of groups, weighted by the pairs of nodes between them."""
    sources, targets = (end.astype(np.int32) for end in np.triu_indices(len(sizes), 1))
    return Pairs(sources, targets, sizes[sources] * sizes[targets])


def sample_pairs(observed: Observed, parameters: Parameters, rate: float, rng: Generator) -> list[Pairs]:
    """Draw from all pairs, or from those across the sides of a two-sided graph, in lists of about equal size."""
    points, effects, link, side, parts = (
        parameters.points,
        parameters.effects,
        parameters.link,
        observed.side,
        observed.parts,
    )
    rate *= _RATE_WITH_MARKS if observed.marks else 1
    count, used = len(points), points[:, : parameters.manifold.axis_count]
    if side is None:
        rows = columns = tree_order(used)
    else:
        rows, columns = (nodes[tree_order(used[nodes])] for nodes in _sides(side))
    placed, masses = points[columns], np.exp(effects[columns])
    tree = _ball_tree(placed, max(0, int(np.ceil(np.log2(len(columns) / LEAF_SIZE)))), lanes_of(points))
    running = np.r_[0, np.cumsum(masses, dtype=float)]
    odds = rate * np.exp(link(_ALLOWANCE * DISTANCES)) + 2 * _FAR_PARTNERS / count / masses.mean() ** 2
    chances, phases = odds.astype(np.float32), rng.random(len(rows))
    row_points, row_masses = points[rows], np.exp(effects[rows])
    scales = parameters.scales[rows] if observed.directed else np.ones(len(rows), np.float32)
    # Early rows have more partners after them, so each list takes runs of rows from all along the order.
    runs = np.arange(len(rows)) // max(1, len(rows) // (8 * parts)) % parts

    def draw(part: int) -> Pairs:
        mine, room = np.flatnonzero(runs == part), int(2 * rate * len(observed.ties.sources) / parts) + 4 * count
        while True:
            found = Pairs(np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.float32))
            size = _draw(
                mine, rows, row_points, row_masses, scales, phases, side is None and not observed.directed,
                columns, placed, masses, running, *tree, chances, found, lanes_of(points),
            )  # fmt: skip
            if size >= 0:
                return found.part(slice(size))
            room *= 2

    return in_parallel(draw, range(parts))


def _sides(side: BoolArray) -> tuple[IntArray, IntArray]:
    return np.flatnonzero(side).astype(np.int32), np.flatnonzero(~side).astype(np.int32)


@kernel
def _ball_tree(points: FloatArray, depth: int, lanes: tuple[int, ...]) -> tuple[IntArray, FloatArray, FloatArray]:
    """Return the range, centre and radius of each ball. Ball b has children 2b and 2b + 1; the root is 1."""
    balls = 2 << depth
    ranges = np.zeros((balls, 2), np.int32)
    centres, radii = np.zeros((balls, len(lanes)), np.float32), np.zeros(balls, np.float32)
    ranges[1, 1] = len(points)
    for ball in range(1, balls):
        start, stop = ranges[ball, 0], ranges[ball, 1]
        if 2 * ball < balls:
            middle = start + (stop - start) // 2
            ranges[2 * ball, 0], ranges[2 * ball, 1] = start, middle
            ranges[2 * ball + 1, 0], ranges[2 * ball + 1, 1] = middle, stop
        centre, farthest = zero(lanes), np.float32(0)
        for member in range(start, stop):
            centre = add_scaled(centre, 1 / (stop - start), load(points, member, lanes))
        for member in range(start, stop):
            gap = minus(load(points, member, lanes), centre)
            farthest = max(farthest, dot(gap, gap))
        store(centres, ball, centre)
        radii[ball] = np.sqrt(farthest)
    return ranges, centres, radii


@kernel
def _draw(
    mine: IntArray,
    rows: IntArray,
    row_points: FloatArray,
    row_masses: FloatArray,
    row_scales: FloatArray,
    phases: FloatArray,
    later_only: bool,
    columns: IntArray,
    points: FloatArray,
    masses: FloatArray,
    running: FloatArray,
    ranges: IntArray,
    centres: FloatArray,
    radii: FloatArray,
    chances: FloatArray,
    found: Pairs,
    lanes: tuple[int, ...],
) -> int:
    """Fill `found` and return its size, or -1 if it is too short. `due` is the chance left before the next draw."""
    sources, targets, weights = found.sources, found.targets, found.weights
    size, first_leaf = 0, len(radii) // 2
    for row in mine:
        if size + len(columns) >= len(sources):
            return -1
        here, mass, due, begun = load(row_points, row, lanes), row_masses[row], phases[row], size
        first, ball, scale = row + 1 if later_only else 0, 1, row_scales[row]
        while ball:
            start, stop = max(ranges[ball, 0], first), ranges[ball, 1]
            if start < stop:
                gap = minus(here, load(centres, ball, lanes))
                reach = np.sqrt(dot(gap, gap))
                nearest = max(reach - radii[ball], np.float32(0))
                most = mass * chances[bin_of(scale * nearest * nearest)]
                usual = mass * chances[bin_of(scale * reach * reach)]
                total = running[stop] - running[start]
                even = most < 1.6 * usual and reach > 2 * radii[ball]
                if most * total < 1 or (even and most * total < 0.3 * (stop - start) and most * total < 4):
                    chance = np.sqrt(most * usual)
                    while due < chance * total:
                        goal, low, high = running[start] + due / chance, start, stop - 1
                        while low < high:
                            middle = (low + high) // 2
                            beyond = running[middle + 1] <= goal
                            low, high = (middle + 1, high) if beyond else (low, middle)
                        targets[size], weights[size] = columns[low], 1 / (chance * masses[low])
                        size += 1
                        due += 1
                    due -= chance * total
                elif ball < first_leaf:
                    ball *= 2
                    continue
                else:
                    for member in range(np.uint32(start), np.uint32(stop)):
                        gap = minus(here, load(points, member, lanes))
                        exact = mass * masses[member] * chances[bin_of(scale * dot(gap, gap))]
                        exact = min(exact, np.float32(1))
                        targets[np.uint64(size)], weights[np.uint64(size)] = columns[member], np.float32(1) / exact
                        drawn = due < exact
                        size += drawn
                        due += drawn - exact
            while ball & 1:
                ball >>= 1
            ball += ball > 0
        for index in range(begun, size):
            sources[index] = rows[row]
            weights[index] *= targets[index] != rows[row]
    return size
