"""The one graph type that adapters make and methods read."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError


def simple_adjacency(node_count: int, sources: IntArray, targets: IntArray) -> sparse.csr_array:
    """Return the symmetric matrix of ones, with sorted int32 indices, without loops or repeats."""
    proper = sources != targets
    ends = sources[proper].astype(np.int32), targets[proper].astype(np.int32)
    given = sparse.csr_array((np.ones(len(ends[0]), bool), ends), (node_count, node_count))
    adjacency = (given + given.T).astype(np.float32)
    adjacency.sort_indices()
    return adjacency


def edge_ends(adjacency: sparse.csr_array) -> tuple[IntArray, IntArray]:
    """Return each edge of a symmetric matrix once, lower end first, in row order."""
    rows = np.repeat(np.arange(adjacency.shape[0], dtype=np.int32), np.diff(adjacency.indptr))
    upper = rows < adjacency.indices
    return rows[upper], adjacency.indices[upper]


@dataclass(frozen=True, eq=False)
class Graph:
    """Node ids, and the input's edges as node numbers, in the input's order, loops and repeats included.

    Node numbers follow from the set of ids alone, so that the order of the input cannot change a result.
    """

    ids: np.ndarray
    sources: IntArray
    targets: IntArray

    @classmethod
    def from_numbered(cls, ids: Sequence[Hashable] | np.ndarray, sources: IntArray, targets: IntArray) -> Graph:
        """Build a graph from distinct `ids` in any order, and edges given as positions in `ids`."""
        if not isinstance(ids, np.ndarray):
            ids = np.fromiter(ids, object, len(ids))
        if ids.dtype == object:
            order = np.array(sorted(range(len(ids)), key=lambda i: (type(ids[i]).__name__, repr(ids[i]))), int)
        else:
            order = np.argsort(ids)
        number = np.empty(len(ids), np.int32)
        number[order] = np.arange(len(ids))
        return cls(ids[order], number[sources], number[targets])

    @property
    def node_count(self) -> int:
        return len(self.ids)

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """The simple undirected graph that is fitted."""
        return simple_adjacency(self.node_count, self.sources, self.targets)

    @cached_property
    def _number_of(self) -> dict[Hashable, int]:
        return {node: number for number, node in enumerate(self.ids.tolist())}

    def numbers(self, nodes: Iterable[Any]) -> IntArray:
        """Return the node number of each id."""
        try:
            return np.array([self._number_of[node] for node in nodes], np.int32)
        except KeyError as error:
            raise InputError(f"No node {error.args[0]!r} in the graph.") from None
