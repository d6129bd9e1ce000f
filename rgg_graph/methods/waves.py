"""New nodes in the order in which their edges reach them from the old ones."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import BoolArray, IntArray
from rgg_graph.queries.search import path_lengths, to_igraph


def hops_from(adjacency: sparse.csr_array, known: BoolArray) -> np.ndarray:
    """Return each node's hop count from the nearest that is `known`; infinite if there is no way."""
    others = np.flatnonzero(~known)
    number = np.cumsum(~known) * ~known  # the known nodes are merged into vertex 0
    rows, ends = adjacency[others].nonzero()
    merged = sparse.csr_array((np.ones(len(rows), bool), (rows + 1, number[ends])), (len(others) + 1,) * 2)
    return path_lengths(to_igraph(len(others) + 1, *sparse.tril(merged).nonzero()), np.zeros(1, int))[0][number]


def waves(adjacency: sparse.csr_array, known: BoolArray) -> Iterator[tuple[IntArray, IntArray, IntArray]]:
    """Yield the nodes at each hop count in turn, and their edges back: a rising position among them, and a node."""
    hops = hops_from(adjacency, known)
    order = np.flatnonzero(~known & np.isfinite(hops)).astype(np.int32)
    order = order[np.argsort(hops[order], kind="stable")]
    for nodes in np.split(order, np.flatnonzero(np.diff(hops[order])) + 1) if len(order) else []:
        owners, ends = adjacency[nodes].nonzero()
        back = hops[ends] < hops[nodes[0]]
        yield nodes, owners[back], ends[back].astype(np.int32)
