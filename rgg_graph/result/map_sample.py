"""Choose the nodes and edges that a map holds, and find each one's nearest."""

from collections.abc import Sequence

import numpy as np

from rgg_graph.core.arrays import BoolArray, IntArray
from rgg_graph.queries.latent_graph import LatentGraph
from rgg_graph.queries.links import lowest
from rgg_graph.queries.neighbours import Neighbours, nearest
from rgg_graph.result.searches import Searches

# With these, a page is small enough to mail, and opens in a second or two.
MOST_NODES = 20_000
MOST_EDGES = 200_000
NEAREST = 10
# People look for the best-joined nodes first. This share of a sample is too small to distort it.
_HUB_SHARE = 0.02


def sampled_nodes(searches: Searches, focus: IntArray, wanted: Sequence[IntArray]) -> IntArray:
    """Return rising node numbers: the `focus`, those `wanted`, the focus' neighbours, hubs, and others at random."""
    count = searches.graph.node_count
    if count <= MOST_NODES:
        return np.arange(count, dtype=np.int32)
    hubs = np.argsort(-searches.degrees, kind="stable")[: int(_HUB_SHARE * MOST_NODES)]
    rank = np.random.default_rng(0).random(count)
    for tier, nodes in enumerate((hubs, searches.graph.adjacency[focus].indices, *reversed(wanted), focus), 1):
        rank[nodes] = rank[nodes] % 1 - tier
    return np.sort(lowest(rank, MOST_NODES)).astype(np.int32)


def sampled_edges(searches: Searches, touching: IntArray, is_held: BoolArray, focus: IntArray) -> IntArray:
    """Return some of the edges `touching` the nodes held: those of the `focus`, and about as many for each other."""
    sources, targets = (ends[touching] for ends in searches.edges)
    crowding = np.where(is_held, searches.degrees, np.inf)
    rank = np.random.default_rng(0).random(len(touching))
    is_focal = np.isin(sources, focus) | np.isin(targets, focus)
    rank *= np.where(is_focal, -1, np.minimum(crowding[sources], crowding[targets]))
    return touching[lowest(rank, MOST_EDGES)]


def nearest_among(searches: Searches, nodes: IntArray, edges: tuple[IntArray, IntArray]) -> Neighbours:
    """Return the nearest of each fitted node among `nodes`. The answer and the `edges` are in positions among them."""
    geometry = searches.geometry
    if len(nodes) == searches.graph.node_count:
        return nearest(searches.latent_graph, nodes[geometry.fitted], NEAREST)
    # Hop counts would cost a search of the whole graph for each node, and there the nearest are the edges' ends.
    asked = np.flatnonzero(geometry.fitted[nodes] & (geometry.hop_lengths[nodes] == 0)).astype(np.int32)
    if len(asked) < 2:
        return Neighbours(asked[:0], asked[:0], np.empty(0), asked[:0])
    kept, numbers = np.isin(edges[0], asked), nodes[asked]
    latent = LatentGraph(
        geometry.embedding()[numbers],
        geometry.component[numbers],
        np.zeros(len(asked)),
        (np.searchsorted(asked, edges[0][kept]), np.searchsorted(asked, edges[1][kept])),
        lambda sources, targets: searches.measures.distances(numbers[sources], numbers[targets]),
    )
    found = nearest(latent, np.arange(len(asked), dtype=np.int32), NEAREST)
    return found._replace(sources=asked[found.sources], targets=asked[found.targets])
