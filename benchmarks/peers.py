"""What a user would run instead. Each peer yields a distance function for each of its settings, the plainest first."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import eigsh

from rgg_graph.core.graph import edge_ends
from rgg_graph.queries.search import to_igraph

Distance = Callable[[np.ndarray, np.ndarray], np.ndarray]


def _straight(points: np.ndarray) -> Distance:
    return lambda sources, targets: np.linalg.norm(points[sources] - points[targets], axis=1)


def _along(lengths: sparse.csr_array) -> Distance:
    def distance(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        origins, row = np.unique(sources, return_inverse=True)
        found = dijkstra(lengths, directed=False, indices=origins)[row, targets]
        return np.minimum(found, found[np.isfinite(found)].max())  # Isomap's graph can fall apart

    return distance


def _isomap(points: np.ndarray) -> Distance:
    from sklearn.neighbors import kneighbors_graph

    return _along(kneighbors_graph(points, 30, mode="distance"))


def hop_counts(adjacency: sparse.csr_array, dimension: int) -> Iterator[Distance]:
    yield _along(adjacency)


def pivot_mds(adjacency: sparse.csr_array, dimension: int) -> Iterator[Distance]:
    """Brandes and Pich's pivot MDS on a symmetric matrix of lengths, with 200 pivots."""
    squares = dijkstra(adjacency, indices=np.random.default_rng(0).permutation(adjacency.shape[0])[:200]).T ** 2
    squares -= squares.mean(axis=0)
    axes, strengths, _ = np.linalg.svd(squares - squares.mean(axis=1, keepdims=True), full_matrices=False)
    points = axes * np.sqrt(strengths)
    yield _straight(points[:, :dimension])
    for rank in dimension + 1, 2 * dimension:
        yield from (read(points[:, :rank]) for read in (_straight, _isomap))


def spectral(adjacency: sparse.csr_array, dimension: int) -> Iterator[Distance]:
    """Laplacian and adjacency spectral embedding, read directly or through Isomap."""
    start, scales = np.random.default_rng(0).random(adjacency.shape[0]), adjacency.sum(axis=1)[:, None] ** -0.5
    values, vectors = eigsh(adjacency.astype(float), 33, which="LA", v0=start)
    plain = (vectors * np.sqrt(np.abs(values)))[:, ::-1]
    values, vectors = eigsh(sparse.csr_array(adjacency * scales * scales.T).astype(float), 33, which="LA", v0=start)
    walk = (vectors * scales * values)[:, ::-1]
    for rank in sorted({dimension, dimension + 1, 2 * dimension, 8, 16, 32}):
        first = walk[:, : rank + 1]
        yield _straight(first[:, 1:])
        yield from map(_isomap, (first[:, 1:], plain[:, : rank + 1], first / np.linalg.norm(first, axis=1)[:, None]))


def node2vec_umap(adjacency: sparse.csr_array, dimension: int) -> Iterator[Distance]:
    """Ten walks of 40 steps from each node, one epoch of skip-gram, then UMAP or Isomap."""
    from gensim.models import Word2Vec
    from umap import UMAP

    count = adjacency.shape[0]
    graph = to_igraph(count, *edge_ends(adjacency))
    walks = [graph.random_walk(node, 40) for _ in range(10) for node in range(count)]
    vectors = Word2Vec(walks, vector_size=32, window=5, min_count=0, sg=1, epochs=1, workers=2).wv
    points = vectors.vectors[[vectors.key_to_index[node] for node in range(count)]]
    yield _straight(UMAP(n_components=dimension, min_dist=1.0).fit_transform(points))
    yield _isomap(points)


def _read_as_lengths(pattern: sparse.csr_array, values: np.ndarray, dimension: int) -> Iterator[Distance]:
    lengths = sparse.csr_array((values, pattern.indices, pattern.indptr), pattern.shape)
    yield _along(lengths)
    yield from pivot_mds(lengths.maximum(lengths.T), dimension)


def weighted_paths(weights: sparse.csr_array, dimension: int) -> Iterator[Distance]:
    """Paths and pivot MDS, with the weights as lengths, or with inverse powers of them over their ends' totals."""
    totals, (sources, targets) = weights.sum(axis=1), weights.nonzero()
    yield from _read_as_lengths(weights, weights.data, dimension)
    for share, power in product((0, 0.5, 1), (0.25, 0.5)):
        lengths = ((totals[sources] * totals[targets]) ** share / weights.data) ** power
        yield from _read_as_lengths(weights, lengths, dimension)


def weighted_spectral(weights: sparse.csr_array, dimension: int) -> Iterator[Distance]:
    """On the weights, and on their logs."""
    yield from spectral(weights, dimension)
    yield from spectral((weights / np.median(weights.data)).log1p(), dimension)


def rows_umap(weights: sparse.csr_array, dimension: int) -> Iterator[Distance]:
    """UMAP on the cosines between the nodes' rows of log weights."""
    from umap import UMAP

    rows = (weights / np.median(weights.data)).log1p().astype(np.float32)
    rows = sparse.csr_array(rows / np.sqrt(rows.power(2).sum(axis=1))[:, None])
    gaps = (1 - (rows @ rows.T).toarray()).clip(0)
    yield _straight(UMAP(25, dimension, metric="precomputed", min_dist=1.0, random_state=0).fit_transform(gaps))


def random_walk_density(arcs: sparse.csr_array, dimension: int) -> Iterator[Distance]:
    """Hashimoto, Sun and Jaakkola (2015): each node's reach from how often a walk along the directions visits it."""
    steps, visits = (arcs / arcs.sum(axis=1)[:, None]).T.tocsr(), np.ones(arcs.shape[0])
    for _ in range(3000):
        visits = (visits + steps @ visits) / 2
    for found in visits, arcs @ visits:
        reaches = np.maximum(found, 1e-3 * np.median(found)) ** (-1 / (dimension + 2))
        yield from _read_as_lengths(arcs, reaches[arcs.nonzero()[0]], dimension)


PEERS = (hop_counts, pivot_mds, spectral, node2vec_umap)
WEIGHTED_PEERS = (weighted_paths, weighted_spectral, rows_umap)
DIRECTED_PEERS = (random_walk_density,)
