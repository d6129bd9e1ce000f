"""The edges that a fit sees, and those held out to judge it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.compiled import BLOCKS
from rgg_graph.core.graph import edge_ends, simple_adjacency
from rgg_graph.methods.likelihood.model.growth import grows_as_in_space
from rgg_graph.methods.likelihood.model.levels import Scale
from rgg_graph.methods.likelihood.model.predictor import NO_PAIRS, Pairs
from rgg_graph.methods.ties.marks import Marks
from rgg_graph.methods.ties.ranking import as_strengths
from rgg_graph.queries.search import component_labels, hop_counts, joining_edges, to_igraph

# Below this mean degree a geometric graph has holes, and its slow modes are too noisy to rank edges by.
_LOW_DEGREE = 14
# The variance of degrees over their mean: 1 by chance, and more than this among hubs, whose edges may well be long.
_MOST_DISPERSION = 3
# In hops. Around nine edges in ten there is a shorter way, even at a mean degree of 6.
_LONG_WAY_ROUND = 6
# Enough edges to learn the link on, at a cost of 7 % in the error of the search.
_HELD_SHARE = 1 / 8
# This many edges give a typical length to 1 %.
_TYPICAL_EDGES = 20_000
# A thread needs about this many edges to repay handing them over.
_EDGES_A_PART = 4000


@dataclass(frozen=True, eq=False)
class Observed:
    """A graph, thinned at random.

    Attributes:
        adjacency: The edges that the fit sees: ones, or at a coarse level the number between two groups.
        held: The other edges.
        side: Each node's side in a two-sided graph, or None.
        sizes: At a coarse level, how many nodes each one stands for; otherwise None.
        all_short: Whether the graph is known to have no long edges, true or false.
        marks: The weights and directions of all edges, seen or not, if any inform.
    """

    adjacency: sparse.csr_array
    held: Pairs = NO_PAIRS
    side: BoolArray | None = None
    sizes: FloatArray | None = None
    all_short: bool = False
    marks: Marks | None = None

    def among(self, nodes: IntArray) -> Observed:
        """Return the part of the graph among these nodes, numbered in their order."""
        number = np.full(self.node_count, -1, np.int32)
        number[nodes] = np.arange(len(nodes))
        ends = number[self.held.sources], number[self.held.targets]
        inside = np.minimum(*ends) >= 0

        def part(matrix: sparse.csr_array) -> sparse.csr_array:
            rows = matrix[nodes]
            if len(nodes) < self.node_count:
                return rows[:, nodes]
            rows = sparse.csr_array((rows.data, number[rows.indices], rows.indptr), rows.shape)
            rows.sort_indices()
            return rows

        return replace(
            self,
            adjacency=part(self.adjacency),
            held=Pairs(ends[0][inside], ends[1][inside]),
            side=None if self.side is None else self.side[nodes],
            marks=self.marks and self.marks.part(part),
        )

    def seeing(self, positions: IntArray) -> Observed:
        """Return the graph with the held-out edges at these positions put back."""
        if not len(positions):
            return self
        adjacency = self.adjacency + simple_adjacency(self.node_count, *(end[positions] for end in self.held[:2]))
        return replace(self, adjacency=adjacency, held=Pairs(*(np.delete(end, positions) for end in self.held[:2])))

    @cached_property
    def whole(self) -> Observed:
        """The same graph with no edge held out."""
        return self.seeing(np.arange(self.held_count))

    @property
    def held_count(self) -> int:
        return len(self.held.sources)

    @property
    def node_count(self) -> int:
        return int(self.adjacency.shape[0])

    @property
    def edge_count(self) -> int:
        return int(self.adjacency.nnz // 2)

    @property
    def low_degree(self) -> bool:
        return 2 * (self.edge_count + self.held_count) < _LOW_DEGREE * self.node_count

    @property
    def density(self) -> float:
        """The share of the pairs that could be edges that are."""
        count = self.node_count
        pairs = count * (count - 1) / 2 if self.side is None else int(self.side.sum()) * int((~self.side).sum())
        return min((self.edge_count + self.held_count) / pairs, 1)

    @property
    def kept(self) -> float:
        """The share of the edges that the fit sees. Never quite 1, which bounds the cost of one missing edge."""
        return min(self.edge_count / (self.edge_count + self.held_count), 0.999)

    @cached_property
    def degrees(self) -> FloatArray:
        return (np.diff(self.adjacency.indptr) if self.sizes is None else self.adjacency.sum(axis=1)).astype(np.float32)

    @property
    def whole_degrees(self) -> FloatArray:
        """The degrees with the held-out edges, without building that graph."""
        return self.degrees + np.bincount(np.concatenate(self.held[:2]), minlength=self.node_count)

    @cached_property
    def edges(self) -> Pairs:
        ends = edge_ends(self.adjacency)
        return Pairs(*ends) if self.sizes is None else Pairs(*ends, self.adjacency[ends].astype(np.float32))

    @cached_property
    def ties(self) -> Pairs:
        """What the likelihood sums over: the seen edges with their levels, in each direction that they have."""
        return _marked(self.adjacency, self.marks) if self.marks else self.edges

    @cached_property
    def held_ties(self) -> Pairs:
        return _marked(simple_adjacency(self.node_count, *self.held[:2]), self.marks) if self.marks else self.held

    @cached_property
    def tie_counts(self) -> FloatArray:
        """The degrees, with an edge that points both ways counted twice."""
        if not self.directed:
            return self.degrees
        return np.bincount(np.concatenate(self.ties[:2]), minlength=self.node_count).astype(np.float32)

    @property
    def directed(self) -> bool:
        return bool(self.marks and self.marks.directed)

    @property
    def lengths(self) -> FloatArray | None:
        """The length of each of `edges`, where the weights are lengths."""
        if not self.marks or self.marks.lengths is None:
            return None
        return self.marks.lengths[self.marks.both_ways[self.edges[:2]] if self.directed else self.ties.levels]

    @cached_property
    def scale(self) -> Scale | None:
        """The ordered scale of the weights; None without them."""
        return Scale.of(self.marks.levels.data) if self.marks else None

    @property
    def strengths(self) -> sparse.csr_array:
        """The seen edges, each counted by how strong it is, for starts to go by."""
        return (
            as_strengths(_along(self.adjacency, self.marks.both_ways)) if self.marks and self.scale else self.adjacency
        )

    @cached_property
    def some_edges(self) -> Pairs:
        """Enough edges to measure a typical length."""
        return self.edges.part(slice(None, None, 1 + self.edge_count // _TYPICAL_EDGES))

    @property
    def parts(self) -> int:
        """How many lists to cut the pairs into. Each list needs its own gradient, which must be worth adding up."""
        worthwhile = min(self.edge_count // _EDGES_A_PART, self.edge_count // (3 * self.node_count) + 2, BLOCKS)
        return 1 << max(0, worthwhile.bit_length() - 1)


def _along(adjacency: sparse.csr_array, levels: sparse.csr_array) -> sparse.csr_array:
    ones = sparse.csr_array((np.ones(adjacency.nnz, np.uint8), adjacency.indices, adjacency.indptr), adjacency.shape)
    return levels * ones


def _marked(adjacency: sparse.csr_array, marks: Marks) -> Pairs:
    entries = _along(adjacency, marks.levels).tocoo(copy=False)
    listed = slice(None) if marks.directed else entries.row < entries.col
    return Pairs(entries.row[listed], entries.col[listed], levels=entries.data[listed])


def hold_out(whole: Observed, keys: IntArray, rng: Generator) -> Observed:
    """Hold out about one edge in eight, sparing any that are needed to keep a component whole.

    The choice goes by a hash of the two ends' `keys`, so an edge stays held out when the graph around it changes.
    """
    sources, targets = edge_ends(whole.adjacency)
    # Multiply-shift hashing: the product's high bits are even, whatever the keys.
    first, second = rng.integers(2**64, size=2, dtype=np.uint64) | np.uint64(1)
    mixed = (keys.astype(np.uint64) + second) * first
    mixed = (mixed ^ (mixed >> np.uint64(32))) * second | np.uint64(1)
    draws = (mixed[sources] * mixed[targets]) >> np.uint64(40)
    # In a dense graph without weights the missing edges are the evidence, and hidden edges must not outnumber them.
    held = np.flatnonzero(draws < 2**24 * _HELD_SHARE * (1 if whole.scale else min(1, 2 * (1 - whole.density))))
    if whole.side is not None:  # the model is of pairs across the sides, and is judged on those alone
        held = held[whole.side[sources[held]] != whole.side[targets[held]]]
    sources, targets = sources[held], targets[held]
    seen = whole.adjacency - simple_adjacency(whole.node_count, sources, targets)
    spared = joining_edges(component_labels(seen), sources, targets, -draws[held].astype(float))
    observed = replace(whole, adjacency=seen, held=Pairs(sources, targets)).seeing(spared)
    even = whole.degrees.var() < _MOST_DISPERSION * whole.degrees.mean()
    if observed.held_count and whole.low_degree and even and grows_as_in_space(whole.adjacency, rng):
        # Without false edges, an edge with no short way round is the only way across, and hiding it would tear the map.
        hops = hop_counts(to_igraph(whole.node_count, *observed.edges[:2]), *observed.held[:2], _LONG_WAY_ROUND)
        observed = replace(observed, all_short=True).seeing(np.flatnonzero(np.isinf(hops)))
    return observed
