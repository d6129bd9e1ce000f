"""Searches on a sparse matrix, run by igraph's C core."""

import igraph
import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.graph import edge_ends

# igraph returns Python lists at 32 bytes an entry, so ask for this many entries at a time.
_ENTRIES_A_CALL = 2_000_000


def to_igraph(node_count: int, sources: IntArray, targets: IntArray) -> igraph.Graph:
    """Return the undirected igraph graph with these edges, in this order."""
    graph = igraph.Graph(node_count)
    graph.add_edges(np.column_stack([sources, targets]).astype(np.int64))
    return graph


def component_labels(adjacency: sparse.csr_array) -> IntArray:
    """Return each node's connected component, numbered from the largest."""
    graph = to_igraph(adjacency.shape[0], *edge_ends(adjacency))
    labels = np.array(graph.connected_components().membership, np.int32)
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable")).astype(np.int32)[labels]


def path_lengths(graph: igraph.Graph, sources: IntArray, weights: FloatArray | None = None) -> FloatArray:
    """Return shortest-path lengths, shape (sources, nodes), as float32; hop counts without `weights`."""
    lengths = np.empty((len(sources), graph.vcount()), np.float32)
    step = max(1, _ENTRIES_A_CALL // graph.vcount())
    listed = None if weights is None else weights.tolist()
    for start in range(0, len(sources), step):
        lengths[start : start + step] = graph.distances(sources[start : start + step].tolist(), weights=listed)
    return lengths
