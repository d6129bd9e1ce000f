"""Coarser and coarser graphs, whose nodes are groups of near nodes, and the way back to the fine one."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import blocks, in_parallel, kernel
from rgg_graph.core.graph import simple_adjacency
from rgg_graph.methods.likelihood.model.spectrum import LANES, walk
from rgg_graph.methods.simd import dot, load, minus, padded
from rgg_graph.queries.search import component_labels

# Up to this many nodes, searches from some dozens of landmarks cost less than a round of the fit.
COARSE_NODES = 10_000
# Groups of more nodes than this, on average, are wider than smoothing can spread out.
_LARGE_GROUP = 8
# A group has about four members, which two steps of smoothing spread out.
_SMOOTHING_STEPS = 2
_LEAST_GAP = 1e-6  # so that twins can be divided by


@dataclass(frozen=True, eq=False)
class Level:
    """A graph whose edges have rough lengths: the gaps between the `rows` of their ends, taken from slow modes.

    Attributes:
        adjacency: The number of fine edges between each two groups.
        sizes: The number of fine nodes in each group.
        finer: The level below and each of its nodes' group; None at the finest.
        lengths: The length of each entry of `adjacency`, where it is known better than the `rows` tell.
    """

    adjacency: sparse.csr_array
    rows: FloatArray
    sizes: FloatArray
    finer: tuple[Level, IntArray] | None = None
    lengths: FloatArray | None = None

    @cached_property
    def gaps(self) -> FloatArray:
        """The gap across each entry of `adjacency`."""
        if self.lengths is not None:
            return self.lengths + np.float32(_LEAST_GAP)
        adjacency, gaps = self.adjacency, np.empty(self.adjacency.nnz, np.float32)
        in_parallel(
            lambda nodes: _measure(nodes.start, nodes.stop, adjacency.indptr, adjacency.indices, self.rows, gaps),
            blocks(len(self.rows), 1000),
        )
        return gaps

    @cached_property
    def usual_gaps(self) -> FloatArray:
        """The gap across a usual fine edge, around each node. Roots keep false edges from swaying it."""
        if self.finer:
            return self.means(self.chain[0].usual_gaps)
        degrees = self.adjacency.sum(axis=1)
        own = np.square(np.add.reduceat(self.adjacency.data * np.sqrt(self.gaps), self.adjacency.indptr[:-1]) / degrees)
        return self.adjacency @ own / degrees

    @property
    def chain(self) -> list[Level]:
        """The levels from the finest to this one."""
        return [*self.finer[0].chain, self] if self.finer else [self]

    @property
    def groups(self) -> IntArray:
        """The group of each node of the level below."""
        return self.finer[1] if self.finer else np.arange(len(self.rows))

    def means(self, values: FloatArray) -> FloatArray:
        """Return the mean in each group, given a value for each fine node."""
        for finer, level in pairwise(self.chain):
            values = np.bincount(level.groups, values * finer.sizes) / level.sizes
        return values.astype(np.float32)

    def counting(self, adjacency: sparse.csr_array) -> Level:
        """Return this level with the edges between its groups counted in another fine graph."""
        for level in self.chain[1:]:
            adjacency = contracted(adjacency, level.groups)
        return replace(self, adjacency=adjacency)

    def by_entry(self, values: FloatArray) -> FloatArray:
        """Repeat each node's value for each of its entries in `adjacency`."""
        return np.repeat(values, np.diff(self.adjacency.indptr))

    def coarser(self) -> Level:
        """Join each node to the neighbour with which it makes the tightest group: Borůvka's step on Ward's cost."""
        adjacency, count = self.adjacency, len(self.rows)
        costs = self.gaps
        if self.finer:
            others = self.sizes[adjacency.indices]
            costs = np.square(costs) * others / (others + self.by_entry(self.sizes)) / np.sqrt(adjacency.data)
        cheapest = np.flatnonzero(costs == self.by_entry(np.minimum.reduceat(costs, adjacency.indptr[:-1])))
        partners = adjacency.indices[cheapest[np.searchsorted(cheapest, adjacency.indptr[:-1])]]
        labels = component_labels(simple_adjacency(count, np.arange(count), partners))
        # Numbered by their first members, near groups stay near in memory.
        firsts = np.unique(labels, return_index=True)[1]
        groups = np.argsort(np.argsort(firsts)).astype(np.int32)[labels]
        sizes = np.bincount(groups, self.sizes).astype(np.float32)
        means = sparse.csr_array((self.sizes / sizes[groups], (groups, np.arange(count, dtype=np.int32))))
        return Level(contracted(adjacency, groups), means @ self.rows, sizes, (self, groups))

    @cached_property
    def _ties(self) -> sparse.csr_array:
        """The edges, each discounted by how much longer it is than the shorter ones at its start."""
        adjacency, starts = self.adjacency, self.adjacency.indptr[:-1]
        short = np.add.reduceat(adjacency.data, starts) / np.add.reduceat(adjacency.data / np.sqrt(self.gaps), starts)
        trust = adjacency.data / np.square(1 + np.square(self.gaps / self.by_entry(2 * np.square(short))))
        return sparse.csr_array((trust, adjacency.indices, adjacency.indptr), adjacency.shape)

    def prolong(self, points: FloatArray, steps: int = _SMOOTHING_STEPS) -> FloatArray:
        """Return a place for each fine node, given one for each node of this level. Each level smooths them."""
        points, scales = padded(points), 1 / np.add.reduceat(self._ties.data, self._ties.indptr[:-1])
        for _ in range(steps):
            points = walk(self._ties, scales, points)
        return self.finer[0].prolong(points[self.finer[1]], steps) if self.finer else points


def coarsen(adjacency: sparse.csr_array, rows: FloatArray) -> Level:
    """Return the first level of a connected graph that has no more than COARSE_NODES groups, or large ones."""
    level = Level(adjacency, rows, np.ones(len(rows), np.float32))
    # Groups around hubs can swallow the graph in one step.
    few = max(COARSE_NODES, len(rows) / _LARGE_GROUP)
    while len(level.rows) > few and len((coarser := level.coarser()).rows) > len(LANES):
        level = coarser
    return level


def contracted(adjacency: sparse.csr_array, groups: IntArray) -> sparse.csr_array:
    """Return the number of edges between each two different groups."""
    count = len(groups)
    members = sparse.csr_array((np.ones(count, np.float32), (groups, np.arange(count, dtype=np.int32))))
    by_column = sparse.csr_array((adjacency.data, groups[adjacency.indices], adjacency.indptr), members.shape[::-1])
    between = members @ by_column
    return between - sparse.diags_array(between.diagonal(), format="csr")


@kernel
def _measure(
    start: int, stop: int, offsets: IntArray, neighbours: IntArray, rows: FloatArray, gaps: FloatArray
) -> None:
    for node in range(start, stop):
        here = load(rows, node, LANES)
        for index in range(np.uint64(offsets[node]), np.uint64(offsets[node + 1])):
            difference = minus(here, load(rows, neighbours[index], LANES))
            gaps[index] = np.sqrt(dot(difference, difference)) + np.float32(_LEAST_GAP)
