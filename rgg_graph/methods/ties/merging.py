"""One value for each edge, from rows that may repeat it or give it in both directions."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.graph import Graph, edge_ends

# If this share of the edges that run both ways have the same weight each way, one way only mirrors the other.
_MIRRORED = 0.9
# Sums are rounded to this many bits, so that 0.1 + 0.2 ties with 0.3, as it would in another unit.
_BITS = 36


class Rows(NamedTuple):
    """What the rows say of each edge of `edge_ends`, forwards and backwards; each array has shape (2, edges).

    Attributes:
        counts: The number of rows.
        sums: The sum of their weights; without weights, their number.
        known: The number that have a weight.
    """

    node_count: int
    sources: IntArray
    targets: IntArray
    counts: IntArray
    sums: FloatArray
    known: IntArray

    @classmethod
    def of(cls, graph: Graph, weights: FloatArray | None) -> Rows:
        (sources, targets), ends = graph.joined, edge_ends(graph.adjacency)
        count = len(ends[0])
        numbers = sparse.csr_array((np.arange(1, count + 1, dtype=np.int32), ends), graph.adjacency.shape)
        # A loop finds no number, and is counted at 0.
        places = numbers[np.minimum(sources, targets), np.maximum(sources, targets)] + count * (sources > targets)

        def add_up(values: np.ndarray | None) -> np.ndarray:
            return np.bincount(places, values, 2 * count + 1)[1:].reshape(2, count)

        counts = add_up(None).astype(np.int32)
        if weights is None:
            return cls(graph.node_count, *ends, counts, counts, counts)
        weights = weights if graph.no_edge is None else weights[~graph.no_edge]
        if not (missing := np.isnan(weights)).any():
            return cls(graph.node_count, *ends, counts, add_up(weights), counts)
        return cls(graph.node_count, *ends, counts, add_up(np.where(missing, 0, weights)), add_up(~missing))

    @property
    def mirrored(self) -> bool:
        both = self.known.all(axis=0)
        return bool(
            np.count_nonzero(both & np.isclose(self.sums[0], self.sums[1], atol=0))
            >= _MIRRORED * np.count_nonzero(both)
        )

    @property
    def repeated(self) -> bool:
        """Whether adding up an edge's rows differs from taking their mean."""
        return bool(self.known.max(initial=0) > 1) or not self.mirrored

    @property
    def vary(self) -> bool:
        """Whether some edges have other weights than others."""
        return any(np.fmin.reduce(row) < np.fmax.reduce(row) for row in map(self.values, {False, self.repeated}))

    def values(self, added: bool, each_way: bool = False) -> FloatArray:
        """Return each edge's weight, as the sum or the mean of its rows; NaN if none has one."""
        sums, known = (column if each_way else column.sum(axis=0) for column in (self.sums, self.known))
        copies = np.count_nonzero(self.known, axis=0) if added and not each_way and self.mirrored else known > 0
        with np.errstate(invalid="ignore"):
            fractions, exponents = np.frexp(sums / (copies if added else known))
        return np.ldexp(np.rint(fractions * 2**_BITS), exponents - _BITS)

    def by_node(self, values: np.ndarray | float) -> FloatArray:
        """Add up a value for each edge at both its ends, or one for each way at the end where it starts."""
        forwards, backwards = np.broadcast_to(values, self.counts.shape)
        return np.bincount(self.sources, forwards, self.node_count) + np.bincount(
            self.targets, backwards, self.node_count
        )

    def matrix(self, levels: IntArray) -> sparse.csr_array:
        """Return a level for each edge, or for each way, as a matrix. Level 0 is left out."""
        shape = self.node_count, self.node_count
        forwards, backwards = (
            sparse.csr_array((way, (self.sources, self.targets)), shape)
            for way in np.broadcast_to(levels, self.counts.shape)
        )
        return forwards + backwards.T
