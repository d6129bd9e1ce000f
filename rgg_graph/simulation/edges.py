"""Draw every pair's coin exactly, without visiting every pair.

Nodes are halved again and again into a balanced tree of cells. The triangle inequality bounds the chance of any edge
between two cells. Where that bound wastes little, candidates are drawn at the bound and thinned to their true chance;
elsewhere the cells are split. No tail of the link is cut off, and time follows the edges.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray, IntArray, Link
from rgg_graph.core.progress import stage
from rgg_graph.simulation.spaces import Space

# Splitting a pair of cells costs about as much as this many candidates.
_SPLIT_COST = 12
# Above this bound, trying each pair once is cheaper than throwing darts that may hit a pair twice.
_TRY_ALL_ABOVE = 0.5
# Arrays of this length stay in the cache.
_BATCH = 1 << 16


@dataclass(frozen=True, eq=False)
class EdgeLaw:
    """The chance of each edge: min(1, sparsity * weight * weight * link(distance)), across sides only if any."""

    space: Space
    points: FloatArray
    link: Link
    sparsity: float
    weights: FloatArray | None
    sides: IntArray | None

    def distances(self, sources: IntArray, targets: IntArray) -> FloatArray:
        return self.space.distances(self.points.take(sources, 0), self.points.take(targets, 0))

    def chances(self, sources: IntArray, targets: IntArray, distances: FloatArray) -> FloatArray:
        chances = self.sparsity * self.link(distances)
        if self.weights is not None:
            chances = np.minimum(chances * self.weights[sources] * self.weights[targets], 1)
        if self.sides is not None:
            chances *= self.sides[sources] != self.sides[targets]
        return chances

    def reordered(self, order: IntArray) -> "EdgeLaw":
        weights, sides = (None if values is None else values[order] for values in (self.weights, self.sides))
        return EdgeLaw(self.space, self.points[order], self.link, self.sparsity, weights, sides)


@dataclass(frozen=True, eq=False)
class _Level:
    """The cells at one depth. Cell i holds nodes `starts[i]` onwards, and splits into cells 2i and 2i + 1."""

    starts: IntArray
    sizes: IntArray
    centres: IntArray
    radii: FloatArray
    heaviest: FloatArray


def draw_edges(law: EdgeLaw, rng: Generator) -> tuple[IntArray, IntArray]:
    """Return the ends of the drawn edges. An edge may be listed more than once."""
    chart = law.space.chart(law.points)
    depth = max(0, int(np.log2(len(chart) / 3)))
    order = _tree_order(chart, depth)
    law, chart = law.reordered(order), chart[order]
    first, second = np.zeros(1, np.int32), np.zeros(1, np.int32)
    edges = [np.empty((2, 0), np.int32)]
    with stage("Drawing edges", depth + 1) as advance:
        for height in range(depth + 1):
            level, unsettled = _level(law, chart, height), [np.empty((2, 0), np.int32)]
            for start in range(0, len(first), _BATCH):
                cells = np.stack([first[start : start + _BATCH], second[start : start + _BATCH]])
                bound, waste = _bound(law, level, cells)
                settled = (waste <= _SPLIT_COST) | (height == depth)
                edges.extend(_thin(law, level, cells[:, settled], bound[settled], rng))
                unsettled.append(cells[:, ~settled])
            first, second = _children(np.hstack(unsettled))
            advance(1)
            if not len(first):
                break
    sources, targets = order[np.hstack(edges)]
    return sources, targets


def _cell_bounds(count: int, height: int) -> IntArray:
    return np.arange(2**height + 1) * count >> height


def _tree_order(chart: FloatArray, depth: int) -> IntArray:
    """Order the nodes so that each cell is a run, halving every cell along its widest coordinate."""
    order = np.arange(len(chart), dtype=np.int32)
    for height in range(depth):
        bounds = _cell_bounds(len(chart), height)
        placed, cell = chart.take(order, 0), np.repeat(np.arange(2**height), np.diff(bounds))
        extent = np.maximum.reduceat(placed, bounds[:-1]) - np.minimum.reduceat(placed, bounds[:-1])
        along = placed[np.arange(len(chart)), extent.argmax(1)[cell]]
        order = order[np.argsort(along + cell * (2 * np.ptp(chart) + 1))]
    return order


def _level(law: EdgeLaw, chart: FloatArray, height: int) -> _Level:
    bounds, nodes = _cell_bounds(len(chart), height), np.arange(len(chart))
    starts, sizes = bounds[:-1], np.diff(bounds)
    offsets = chart - np.repeat(np.add.reduceat(chart, starts) / sizes[:, None], sizes, 0)
    off_centre = np.einsum("ij,ij->i", offsets, offsets)
    central = off_centre == np.repeat(np.minimum.reduceat(off_centre, starts), sizes)
    centres = np.maximum.reduceat(nodes * central, starts)
    radii = np.maximum.reduceat(law.distances(nodes, np.repeat(centres, sizes)), starts)
    heaviest = np.ones(len(starts)) if law.weights is None else np.maximum.reduceat(law.weights, starts)
    return _Level(starts, sizes, centres, radii, heaviest)


def _bound(law: EdgeLaw, level: _Level, cells: IntArray) -> tuple[FloatArray, FloatArray]:
    """Return the highest chance between each pair of cells, and about how many candidates splitting could save."""
    apart = law.distances(*level.centres[cells])
    nearest = np.maximum(apart - level.radii[cells].sum(0), 0)
    bound = np.minimum(law.sparsity * level.heaviest[cells].prod(0) * law.link(nearest), 1)
    pairs, typical = level.sizes[cells].prod(0), law.sparsity * law.link(apart)
    tight = (bound <= 1.5 * typical) & (cells[0] != cells[1]) & (pairs <= _BATCH)
    return bound, np.where(tight, 0, pairs * bound)


def _children(cells: IntArray) -> tuple[IntArray, IntArray]:
    first = (2 * cells[0, :, None] + np.array([0, 0, 1, 1], np.int32)).ravel()
    second = (2 * cells[1, :, None] + np.array([0, 1, 0, 1], np.int32)).ravel()
    return first[first <= second], second[first <= second]


def _thin(law: EdgeLaw, level: _Level, cells: IntArray, bound: FloatArray, rng: Generator) -> Iterator[IntArray]:
    """Yield the edges between these pairs of cells, in batches of shape (2, edges)."""
    starts, sizes = level.starts[cells], level.sizes[cells]
    pairs, try_all = sizes.prod(0), bound > _TRY_ALL_ABOVE
    # A pair that takes Poisson(-log(1 - chance)) darts is hit at least once with exactly that chance.
    rate = -np.log1p(-np.minimum(bound, _TRY_ALL_ABOVE))
    counts = np.where(try_all, pairs, rng.poisson(pairs * rate))
    before = np.cumsum(counts) - counts
    for batch in np.split(np.arange(len(counts)), np.flatnonzero(np.diff(before // _BATCH)) + 1):
        owner = np.repeat(batch, counts[batch])
        if not len(owner):
            continue
        in_turn = np.arange(len(owner)) + before[batch[0]] - before[owner]
        slot = np.where(try_all[owner], in_turn, (rng.random(len(owner)) * pairs[owner]).astype(int))
        rows, columns = np.divmod(slot, sizes[1][owner])
        sources, targets = starts[0][owner] + rows, starts[1][owner] + columns
        chances = law.chances(sources, targets, law.distances(sources, targets))
        draws = rng.random(len(owner))
        kept = (np.where(try_all[owner], draws, -np.expm1(-draws * rate[owner])) < chances) & (sources < targets)
        yield np.stack([sources[kept], targets[kept]]).astype(np.int32)
