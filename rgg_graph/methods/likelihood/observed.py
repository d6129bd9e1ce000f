"""The edges that a fit sees, and those held out to judge it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.compiled import BLOCKS
from rgg_graph.core.graph import edge_ends, simple_adjacency
from rgg_graph.methods.holdout import Split
from rgg_graph.methods.likelihood.pairs import Pairs


@dataclass(frozen=True, eq=False)
class Observed:
    """A connected graph, thinned at random.

    Attributes:
        adjacency: The edges that the fit sees.
        held: The other edges.
        side: Each node's side in a bipartite graph, or None.
    """

    adjacency: sparse.csr_array
    held: Pairs
    side: BoolArray | None

    @classmethod
    def of(cls, split: Split) -> Observed:
        return cls(split.seen, Pairs(split.sources, split.targets), split.side)

    @classmethod
    def in_full(cls, adjacency: sparse.csr_array, side: BoolArray | None) -> Observed:
        return cls(adjacency, Pairs(np.empty(0, np.int32), np.empty(0, np.int32)), side)

    def among(self, nodes: IntArray) -> Observed:
        """Return the part of the graph among these nodes, numbered in their order."""
        held = simple_adjacency(self.node_count, self.held.sources, self.held.targets)[nodes][:, nodes]
        seen = self.adjacency[nodes][:, nodes]
        seen.sort_indices()
        return Observed(seen, Pairs(*edge_ends(held)), None if self.side is None else self.side[nodes])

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
    def kept(self) -> float:
        """The share of the edges that the fit sees. Never quite 1, which bounds the cost of one missing edge."""
        return min(self.edge_count / (self.edge_count + self.held_count), 0.999)

    @cached_property
    def degrees(self) -> FloatArray:
        return np.diff(self.adjacency.indptr).astype(np.float32)

    @cached_property
    def edges(self) -> Pairs:
        return Pairs(*edge_ends(self.adjacency))

    @cached_property
    def some_edges(self) -> Pairs:
        """Enough edges to measure a typical length."""
        return self.edges.part(slice(None, None, 1 + self.edge_count // 20_000))

    @property
    def parts(self) -> int:
        """How many lists to cut the pairs into. Each list needs its own gradient, which must be worth adding up."""
        worthwhile = min(self.edge_count // 4000, self.edge_count // (3 * self.node_count) + 2, BLOCKS)
        return 1 << max(0, worthwhile.bit_length() - 1)
