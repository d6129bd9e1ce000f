"""Searches on a sparse matrix, run by igraph's C core."""

from itertools import chain

import igraph
import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.graph import edge_ends

# igraph returns Python lists at 32 bytes an entry, so ask for this many entries at a time.
_ENTRIES_A_CALL = 2_000_000
_EDGES_A_CHUNK = 1 << 16
# Listing the nodes at one hop count costs about as much as searching this many edges, for each node listed.
_LISTING_COST = 30


def to_igraph(node_count: int, sources: IntArray, targets: IntArray, *, directed: bool = False) -> igraph.Graph:
    """Return the igraph graph with these edges, in this order."""
    chunks = (slice(start, start + _EDGES_A_CHUNK) for start in range(0, len(sources), _EDGES_A_CHUNK))
    graph = igraph.Graph(node_count, directed=directed)
    # Tuples of Python integers load faster than an array does.
    graph.add_edges(chain.from_iterable(zip(sources[at].tolist(), targets[at].tolist(), strict=True) for at in chunks))
    return graph


def _few_edges(adjacency: sparse.csr_array) -> igraph.Graph:
    """Return each node's first and last edge. They settle most questions at a fraction of the cost of all edges."""
    nodes = np.flatnonzero(np.diff(adjacency.indptr))
    ends = adjacency.indices[np.r_[adjacency.indptr[nodes], adjacency.indptr[nodes + 1] - 1]]
    return to_igraph(adjacency.shape[0], np.tile(nodes, 2), ends)


def membership(graph: igraph.Graph) -> IntArray:
    """Return each vertex's strongly connected component.

    The base class gives the plain list, which `Graph` would wrap at several times the cost of the search.
    """
    return np.array(igraph.GraphBase.connected_components(graph), np.int32)


def neighbourly_order(adjacency: sparse.csr_array) -> IntArray:
    """Return an order of the nodes in which neighbours are near each other: breadth first, along a few edges."""
    graph, count = _few_edges(adjacency), adjacency.shape[0]
    reached = np.array(graph.bfs(int(np.diff(adjacency.indptr).argmax()))[0])
    rank = np.full(count, count, np.int32)
    rank[reached] = np.arange(len(reached))
    # The other nodes go beside their first neighbour that was reached.
    beside = np.minimum.reduceat(rank[adjacency.indices], adjacency.indptr[:-1])
    return np.argsort(np.where(rank < count, rank, beside), kind="stable").astype(np.int32)


def component_labels(adjacency: sparse.csr_array) -> IntArray:
    """Return each node's connected component, numbered from the largest."""
    labels = membership(_few_edges(adjacency))
    if labels.any():
        sources, targets = (labels[end] for end in edge_ends(adjacency))
        across, count = sources != targets, int(labels.max()) + 1
        joins = sparse.csr_array((np.ones(across.sum(), bool), (sources[across], targets[across])), (count, count))
        labels = membership(to_igraph(count, *joins.nonzero()))[labels]
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable")).astype(np.int32)[labels]


def nearest_pairs(points: FloatArray, count: int) -> tuple[IntArray, IntArray]:
    """Return, once each, the pairs in which one point is among the `count` nearest to the other."""
    graph = igraph.Graph.Nearest_Neighbor_Graph(points.astype(float), min(count, len(points) - 1))
    sources, targets = np.array(graph.get_edgelist(), np.int32).reshape(-1, 2).T
    return sources, targets


def joining_edges(labels: IntArray, sources: IntArray, targets: IntArray, costs: FloatArray) -> IntArray:
    """Return the positions of the cheapest edges that join the groups in `labels` as far as they can be joined."""
    across = np.flatnonzero(labels[sources] != labels[targets])
    graph = to_igraph(int(labels.max()) + 1, labels[sources[across]], labels[targets[across]])
    return across[np.array(graph.spanning_tree(costs[across].tolist(), return_tree=False), int)]


def path_lengths(graph: igraph.Graph, sources: IntArray, weights: FloatArray | None = None) -> FloatArray:
    """Return shortest-path lengths, shape (sources, nodes), as float32; hop counts without `weights`."""
    lengths = np.empty((len(sources), graph.vcount()), np.float32)
    step = max(1, _ENTRIES_A_CALL // graph.vcount())
    listed = None if weights is None else weights.tolist()
    for start in range(0, len(sources), step):
        lengths[start : start + step] = graph.distances(sources[start : start + step].tolist(), weights=listed)
    return lengths


def hop_counts(graph: igraph.Graph, sources: IntArray, targets: IntArray, most: int | None = None) -> FloatArray:
    """Return the hop count of each pair. Near pairs cost their neighbourhood; far ones a search for each source.

    With `most`, pairs further apart are left at infinity.
    """
    count, hops = graph.vcount(), np.where(sources == targets, 0.0, np.inf)
    order, ring_size = 0, 1.0
    while len(waiting := np.flatnonzero(np.isinf(hops))) and (
        order < most if most else _LISTING_COST * ring_size * (order + 1) ** 2 < graph.ecount()
    ):
        order += 1
        origins = np.unique(sources[waiting]).astype(np.int64)
        rings = graph.neighborhood(origins.tolist(), order=order, mindist=order)
        reached = np.repeat(origins * count, list(map(len, rings))) + np.fromiter(chain.from_iterable(rings), np.int64)
        found = np.isin(sources[waiting].astype(np.int64) * count + targets[waiting], reached)
        hops[waiting[found]], ring_size = order, (len(reached) / len(origins)) ** (1 + 1 / order)
        if not found.any() and order > 2 and not most:
            break
    if most:
        return hops
    waiting = np.flatnonzero(np.isinf(hops))
    waiting = waiting[np.argsort(sources[waiting], kind="stable")]
    for group in np.split(waiting, np.flatnonzero(np.diff(sources[waiting])) + 1) if len(waiting) else []:
        ends, place = np.unique(targets[group], return_inverse=True)
        hops[group] = np.array(graph.distances(int(sources[group[0]]), ends.tolist())[0])[place]
    return hops
