"""First positions, from the graph alone."""

from typing import NamedTuple

import igraph
import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import blocks, chunks, in_parallel, kernel
from rgg_graph.core.graph import simple_adjacency
from rgg_graph.methods.lanes import dot, load, minus
from rgg_graph.methods.likelihood.cells import k_means
from rgg_graph.methods.likelihood.guesses import smoothed
from rgg_graph.methods.likelihood.observed import Observed
from rgg_graph.methods.mds import landmark_mds
from rgg_graph.methods.spectral import LANES, Spectrum
from rgg_graph.queries.search import component_labels, joining_edges, path_lengths, to_igraph

AXES = 16
_LANDMARKS = 40
# By the power of ten of the nodes. Each search takes more than linear time, and large graphs give it less noise.
_LANDMARKS_BY_SIZE = ((3.5, 4, 5, 6), (80, 40, 40, 24))
_ORDINARY_A_NODE, _STRONG_TIES = 3, 3


class Backbone(NamedTuple):
    """Which edges to trust as short.

    Attributes:
        kept: How many of its nearest neighbours each node chooses.
        one_sided: The length of an edge that only one end chose, where a mutual one has length 1. With None,
            edges are measured against the others at their ends instead, which keeps uneven density.
    """

    kept: int
    one_sided: float | None


def spectral_start(spectrum: Spectrum, dimension: int) -> FloatArray:
    """The modes themselves. Suits wide links, where every pair is two hops apart."""
    modes = spectrum.clear_modes(dimension + 1)[:, :AXES]
    start = np.zeros((len(modes), AXES), np.float32)
    start[:, : modes.shape[1]] = modes / np.sqrt(np.maximum(1 - spectrum.values[: modes.shape[1]], 1e-6))
    return start


def path_start(observed: Observed, hub_cost: float, rng: Generator) -> FloatArray:
    """MDS on paths through all edges, each as long as its ends' degrees multiplied, to the power `hub_cost`.

    Suits thin graphs, and with a cost those whose long edges join hubs.
    """
    (sources, targets, *_), degrees = observed.edges, observed.degrees
    lengths = (degrees[sources] * degrees[targets]) ** hub_cost if hub_cost else None
    points = _embed(to_igraph(observed.node_count, sources, targets), lengths, not hub_cost, rng)
    return smoothed(observed.adjacency, points, degrees ** (-2 * hub_cost))


def backbone_start(observed: Observed, rows: FloatArray, backbone: Backbone, rng: Generator) -> FloatArray:
    """MDS on paths through the edges that are shortest in `rows`. Suits hubs and false long edges."""
    adjacency, (sources, targets, *_) = observed.adjacency, observed.edges
    gaps, limits = np.empty(adjacency.nnz, np.float32), np.empty((observed.node_count, 2), np.float32)
    in_parallel(
        lambda nodes: _rank_edges(
            nodes.start, nodes.stop, adjacency.indptr, adjacency.indices, rows, backbone.kept, gaps, limits
        ),
        blocks(observed.node_count, 1000),
    )
    gaps = gaps[
        np.repeat(np.arange(observed.node_count, dtype=np.int32), np.diff(adjacency.indptr)) < adjacency.indices
    ]
    longest = np.ascontiguousarray(limits[:, 0])
    votes = (gaps <= longest[sources]).astype(np.int8) + (gaps <= longest[targets])
    usual = smoothed(adjacency, limits[:, 1:])[:, 0]
    if backbone.one_sided is None:
        # Some ordinary edges too: the very shortest alone would zigzag, and cut a curve at every gap.
        ordinary = gaps < np.minimum(usual[sources], usual[targets])
        votes += ordinary & (rng.random(len(gaps), np.float32) < _ORDINARY_A_NODE * len(usual) / (1 + ordinary.sum()))
    chosen = _connected(observed, np.flatnonzero(votes), gaps)
    if backbone.one_sided is None:
        lengths = gaps[chosen] / np.sqrt(usual[sources[chosen]] * usual[targets[chosen]])
    else:
        lengths = np.where(votes[chosen] == 2, 1, backbone.one_sided)
    return _embed_edges(observed, chosen, lengths, backbone.one_sided is None, rng)


def cluster_start(observed: Observed, rows: FloatArray, count: int, rng: Generator) -> FloatArray:
    """MDS on paths between `count` clusters of `rows`. False edges, which mislead single nodes, average out."""
    labels, worth = k_means(rows, count, rng), observed.degrees**-0.5
    members = sparse.csr_array((worth, (np.arange(len(labels)), labels)))
    between = (members.T @ observed.adjacency @ members).toarray()
    ties = between / np.sqrt(np.outer(between.sum(axis=0), between.sum(axis=0)))
    np.fill_diagonal(ties, 0)
    strong = ties >= np.sort(ties, axis=1)[:, -min(_STRONG_TIES, len(ties)), None]
    sources, targets = np.nonzero(np.triu(ties))
    lengths = np.where((strong | strong.T)[sources, targets], 1, 20) / np.sqrt(ties[sources, targets])
    clusters = np.arange(len(ties))
    points = landmark_mds(path_lengths(to_igraph(len(ties), sources, targets), clusters, lengths), clusters, AXES)[
        labels
    ]
    return (points + smoothed(observed.adjacency, points, worth)) / 2


def triangle_start(observed: Observed, rng: Generator) -> FloatArray:
    """MDS on hops along edges that lie in triangles. Unlike a backbone, it keeps a curve whole at its weak spots."""
    adjacency, (sources, targets, *_) = observed.adjacency, observed.edges
    shared = np.concatenate(
        [(adjacency[sources[at]] * adjacency[targets[at]]).sum(axis=1) for at in chunks(len(sources), 20_000)]
    )
    chosen = _connected(observed, np.flatnonzero(shared >= np.clip(np.median(shared) // 3, 1, 3)), -shared)
    return _embed_edges(observed, chosen, None, True, rng)


def _connected(observed: Observed, chosen: IntArray, costs: FloatArray) -> IntArray:
    """Add to the chosen edges the cheapest others that reach every node."""
    sources, targets, *_ = observed.edges
    pieces = component_labels(simple_adjacency(observed.node_count, sources[chosen], targets[chosen]))
    return np.r_[chosen, joining_edges(pieces, sources, targets, costs)] if pieces.any() else chosen


def _embed_edges(
    observed: Observed, chosen: IntArray, lengths: FloatArray | None, spread: bool, rng: Generator
) -> FloatArray:
    ends = observed.edges.sources[chosen], observed.edges.targets[chosen]
    points = _embed(to_igraph(observed.node_count, *ends), lengths, spread, rng)
    return smoothed(simple_adjacency(observed.node_count, *ends), points)


def _embed(graph: igraph.Graph, lengths: FloatArray | None, spread: bool, rng: Generator) -> FloatArray:
    """With `spread`, some landmarks go where others are far. That finds limbs, but also dangling chains."""
    count = graph.vcount()
    total = int(min(count, np.interp(np.log10(count), *_LANDMARKS_BY_SIZE)))
    landmarks = rng.permutation(count)[: total // 2 if spread else total]
    distances = path_lengths(graph, landmarks, lengths)
    while len(landmarks) < total:
        # The farthest node of each of the widest Voronoi cells: a batch of them costs one conversion of the lengths.
        owner, gap = distances.argmin(axis=0), distances.min(axis=0)
        widest = np.zeros(len(landmarks), np.float32)
        np.maximum.at(widest, owner, gap)
        cells = np.argsort(-widest)[: min(5, total - len(landmarks))]
        more = np.array([np.argmax((owner == cell) * gap) for cell in cells])
        landmarks, distances = np.r_[landmarks, more], np.vstack([distances, path_lengths(graph, more, lengths)])
    return landmark_mds(distances, landmarks, AXES)


@kernel
def _rank_edges(
    start: int,
    stop: int,
    offsets: IntArray,
    neighbours: IntArray,
    rows: FloatArray,
    kept: int,
    gaps: FloatArray,
    limits: FloatArray,
) -> None:
    """Measure each edge, and give each node the length of the longest edge it keeps and of a usual one."""
    shortest = np.empty(kept, np.float32)
    for node in range(start, stop):
        here, degree, roots = load(rows, node, LANES), offsets[node + 1] - offsets[node], 0.0
        last = min(kept, (7 * degree + 9) // 10) - 1  # even a node of few edges drops its longest
        for rank in range(kept):
            shortest[rank] = 3e38
        for index in range(offsets[node], offsets[node + 1]):
            difference = minus(here, load(rows, neighbours[index], LANES))
            gaps[index] = gap = np.sqrt(dot(difference, difference)) + np.float32(1e-6)
            roots += np.sqrt(gap)
            if gap < shortest[last]:
                rank = last
                while rank and shortest[rank - 1] > gap:
                    shortest[rank] = shortest[rank - 1]
                    rank -= 1
                shortest[rank] = gap
        limits[node, 0], limits[node, 1] = shortest[last], (roots / degree) ** 2


def hop_places(sources: IntArray, targets: IntArray, component: IntArray, axes: int, rng: Generator) -> FloatArray:
    """MDS on hop counts in every component at once, each centred on the origin."""
    count, sizes = len(component), np.bincount(component)
    order = np.lexsort((rng.random(count), component))
    firsts = np.cumsum(sizes) - sizes
    ranks = np.arange(_LANDMARKS if len(sizes) < 100 else _LANDMARKS // 3)
    landmarks = ranks[:, None] % sizes
    # One extra node for each rank reaches that landmark of every component, by an edge too long to be a shortcut.
    entries = np.repeat(count + ranks, len(sizes)), order[firsts + landmarks].ravel()
    graph = to_igraph(count + len(ranks), np.r_[sources, entries[0]], np.r_[targets, entries[1]])
    hops = (
        path_lengths(graph, count + ranks, np.r_[np.ones(len(sources)), np.full(landmarks.size, sizes[0])]) - sizes[0]
    )
    places = np.empty((count, axes), np.float32)
    for label, nodes in enumerate(np.split(order, firsts[1:])):
        places[nodes] = landmark_mds(hops[:, nodes], landmarks[:, label], axes)
    return places
