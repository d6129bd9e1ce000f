"""First positions, from the graph alone."""

from __future__ import annotations

from dataclasses import dataclass, replace

import igraph
import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.spatial.distance import pdist

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.graph import edge_ends, simple_adjacency
from rgg_graph.methods.likelihood.manifold.interface import Manifold
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.model.predictor import Pairs, squared_lengths
from rgg_graph.methods.likelihood.model.spectrum import Spectrum
from rgg_graph.methods.likelihood.selection.guesses import smoothed
from rgg_graph.methods.likelihood.solver.coarsening import Level
from rgg_graph.methods.mds import landmark_mds
from rgg_graph.methods.simd import WIDE
from rgg_graph.queries.overlap import shared_neighbours
from rgg_graph.queries.search import component_labels, joining_edges, path_lengths, to_igraph

# Enough to average out the zigzag of single paths.
_LANDMARKS = 48
# A backbone keeps this many of each node's shortest edges, and about as many of its ordinary ones.
_SHORTEST_A_NODE, _ORDINARY_A_NODE = 4, 3
# If fewer of those than this share lie in triangles, as between two sides, one that does not is no suspect.
_MOSTLY_IN_TRIANGLES = 0.9
# Among hubs, each node chooses this many, and being chosen is worth this many common neighbours.
_CHOSEN_A_NODE, _WORTH_OF_A_CHOICE = 10, 0.25
# Edges between hubs are long: about as the product of their ends' degrees to this power.
_HUB_LENGTH_POWER = 0.3
# In median edges. It keeps nodes that are given as coincident apart.
_SHORTEST_LENGTH = 1e-3
# A fold or a tear shows in the distances among this many nodes.
_COMPARED = 300
# In median edges. Those that cross the middle of a sound map are up to about 3 long.
_PULLED_APART = 5
# Lengths and directions sharpen the link so fast that it would tear small tangles open. Smoothing undoes them first.
_STEPS_TO_UNTANGLE = 12


@dataclass(frozen=True, eq=False)
class Start:
    """Places in many axes, widest first, whose distances roughly follow the geodesic ones."""

    points: FloatArray

    def on(self, manifold: Manifold) -> FloatArray:
        """Return the places from which to fit `manifold`."""
        return self.points


def is_hinged(start: Start, edges: Pairs) -> bool:
    """Return whether a start has pulled its two halves apart, as when only weak edges cross a barrier."""
    squares, half = squared_lengths(edges, start.points), start.points[:, 0] > 0
    across = half[edges.sources] != half[edges.targets]
    return bool(across.any() and np.median(squares[across]) > _PULLED_APART**2 * np.median(squares))


def agreement(first: FloatArray, second: FloatArray) -> float:
    """Return the correlation of the distances in two maps of the same nodes."""
    return float(np.corrcoef([pdist(points[:: 1 + len(points) // _COMPARED]) for points in (first, second)])[0, 1])


def spectral_start(spectrum: Spectrum, dimension: int) -> Start:
    """The modes themselves. Suits wide links, where every pair is two hops apart."""
    modes = spectrum.clear_modes(dimension + 1)[:, :WIDE]
    start = np.zeros((len(modes), WIDE), np.float32)
    start[:, : modes.shape[1]] = modes / np.sqrt(np.maximum(1 - spectrum.values[: modes.shape[1]], 1e-6))
    return Start(start)


def hop_start(observed: Observed, rng: Generator) -> Start:
    """MDS on hop counts. Suits a low degree, where any edge may be the only way across."""
    return Start(_by_hops(observed.node_count, *observed.edges[:2], rng))


def triangle_start(observed: Observed, rng: Generator) -> Start:
    """MDS on hops along edges that lie in triangles, which false edges seldom do. It keeps a curve whole."""
    sources, targets = observed.edges[:2]
    shared = shared_neighbours(observed.adjacency, sources, targets)
    chosen = _connected(observed.node_count, sources, targets, shared >= np.clip(np.median(shared) // 3, 1, 3), -shared)
    return Start(_by_hops(observed.node_count, sources[chosen], targets[chosen], rng))


def backbone_start(level: Level, rng: Generator, reaches: FloatArray | None = None) -> Start:
    """MDS on paths along the edges that are shortest in the slow modes, each measured against those around it.

    An ordinary edge has length 1, or as much as its ends reach, given the logs.
    """
    sources, targets, gaps, votes = _votes(level, _SHORTEST_A_NODE)
    usual = level.usual_gaps
    # Some ordinary edges too: the very shortest alone would zigzag, and cut a curve at every gap.
    ordinary = gaps < np.minimum(usual[sources], usual[targets])
    ordinary &= rng.random(len(gaps), np.float32) < _ORDINARY_A_NODE * len(usual) / (1 + ordinary.sum())
    wanted = (votes > 0) | ordinary
    wanted[wanted] = _supported(level.adjacency, sources[wanted], targets[wanted])
    chosen = _connected(len(usual), sources, targets, wanted, gaps)
    sources, targets = sources[chosen], targets[chosen]
    lengths = gaps[chosen] / np.sqrt(usual[sources] * usual[targets])
    lengths *= 1 if reaches is None else np.exp((reaches[sources] + reaches[targets]) / 2)
    points = _landmark_points(to_igraph(len(usual), sources, targets), lengths, rng, spread=True)
    return Start(level.prolong(points) if reaches is None else level.prolong(points, _STEPS_TO_UNTANGLE))


def length_start(observed: Observed, lengths: FloatArray, rng: Generator) -> Start:
    """MDS on paths along edges of the given `lengths`."""
    graph = to_igraph(observed.node_count, *observed.edges[:2])
    return Start(_landmark_points(graph, lengths + _SHORTEST_LENGTH, rng, spread=True))


def crossed_start(observed: Observed, maps: list[FloatArray], rng: Generator) -> Start:
    """Each fit tears somewhere, but not all in one place. So an edge is as short as any of the `maps` has it."""
    entries = Pairs(*observed.adjacency.nonzero())
    gaps = np.sqrt(np.min([squared_lengths(entries, points) for points in maps], axis=0))
    return mutual_start(Level(observed.adjacency, maps[0], np.ones(observed.node_count, np.float32), None, gaps), rng)


def strongest_start(level: Level, rng: Generator) -> Start:
    """MDS on paths along the ties that both ends count among their strongest, which no weak node can short-circuit."""
    lengths = level.by_entry(level.sizes) * level.sizes[level.adjacency.indices] / level.adjacency.data
    return mutual_start(replace(level, lengths=lengths.astype(np.float32)), rng, least_votes=2)


def mutual_start(level: Level, rng: Generator, least_votes: int = 1) -> Start:
    """MDS on paths along each node's shortest edges, avoiding those whose ends chose unalike. Suits hubs."""
    sources, targets, gaps, votes = _votes(level, _CHOSEN_A_NODE)
    chosen = _connected(len(level.rows), sources, targets, votes >= least_votes, gaps)
    sources, targets = sources[chosen], targets[chosen]
    backbone = simple_adjacency(len(level.rows), sources, targets)
    degrees = np.diff(backbone.indptr).astype(float)
    overlap = shared_neighbours(backbone, sources, targets) + _WORTH_OF_A_CHOICE * (votes[chosen] + 0.5)
    overlap /= np.sqrt(degrees[sources] * degrees[targets])
    lengths = np.maximum(np.median(overlap) / overlap, 1)
    return Start(level.prolong(_landmark_points(to_igraph(len(degrees), sources, targets), lengths, rng, spread=False)))


def hub_path_start(level: Level, rng: Generator) -> Start:
    """MDS on paths through all edges, which avoid hubs. Suits graphs whose long edges join hubs, as airlines' do."""
    sources, targets = edge_ends(level.adjacency)
    degrees = level.adjacency.sum(axis=1)
    lengths = (degrees[sources] * degrees[targets]) ** _HUB_LENGTH_POWER / level.adjacency[sources, targets]
    points = _landmark_points(to_igraph(len(degrees), sources, targets), lengths, rng, spread=False)
    return Start(level.prolong(points))


def _votes(level: Level, kept: int) -> tuple[IntArray, IntArray, FloatArray, IntArray]:
    """Return each edge's ends and gap, and at how many of its ends it is among the `kept` shortest."""
    adjacency, gaps = level.adjacency, level.gaps
    rows = level.by_entry(np.arange(len(level.rows), dtype=np.int32))
    # The bits of positive floats sort as the floats do, so one sort orders every row.
    ordered = np.sort(rows.astype(np.int64) << 32 | gaps.view(np.int32)).astype(np.int32).view(np.float32)
    last = np.minimum(kept, np.ceil(0.7 * np.diff(adjacency.indptr)).astype(int)) - 1  # even few edges lose the longest
    longest, upper = ordered[adjacency.indptr[:-1] + last], rows < adjacency.indices
    sources, targets, gaps = rows[upper], adjacency.indices[upper], gaps[upper]
    return sources, targets, gaps, (gaps <= longest[sources]).astype(np.int8) + (gaps <= longest[targets])


def _supported(adjacency: sparse.csr_array, sources: IntArray, targets: IntArray) -> BoolArray | bool:
    """One false edge is a shortcut for all paths. The slow modes can miss it, but it lies in no triangle."""
    if (adjacency.nnz / adjacency.shape[0]) ** 2 > adjacency.shape[0]:  # any two nodes share a neighbour by chance
        return True
    in_triangle = shared_neighbours(adjacency, sources, targets) > 0
    return in_triangle if in_triangle.mean() > _MOSTLY_IN_TRIANGLES else True


def _connected(count: int, sources: IntArray, targets: IntArray, wanted: FloatArray, costs: FloatArray) -> IntArray:
    """Return the wanted edges, and the cheapest others that reach every node."""
    chosen = np.flatnonzero(wanted)
    pieces = component_labels(simple_adjacency(count, sources[chosen], targets[chosen]))
    return np.r_[chosen, joining_edges(pieces, sources, targets, costs)] if pieces.any() else chosen


def _by_hops(count: int, sources: IntArray, targets: IntArray, rng: Generator) -> FloatArray:
    points = _landmark_points(to_igraph(count, sources, targets), None, rng, spread=True)
    return smoothed(simple_adjacency(count, sources, targets), points)


def _landmark_points(graph: igraph.Graph, lengths: FloatArray | None, rng: Generator, spread: bool) -> FloatArray:
    """With `spread`, half of the landmarks go where others are far. That finds limbs, but also dangling chains."""
    total = min(graph.vcount(), _LANDMARKS)
    landmarks = rng.permutation(graph.vcount())[: total // 2 if spread else total]
    distances = path_lengths(graph, landmarks, lengths)
    while len(landmarks) < total:
        # The farthest node of each of the widest Voronoi cells: a batch of them costs one conversion of the lengths.
        owner, gap = distances.argmin(axis=0), distances.min(axis=0)
        widest = np.zeros(len(landmarks), np.float32)
        np.maximum.at(widest, owner, gap)
        cells = np.argsort(-widest)[: min(1 + total // 8, total - len(landmarks))]
        more = np.array([np.argmax((owner == cell) * gap) for cell in cells])
        landmarks, distances = np.r_[landmarks, more], np.vstack([distances, path_lengths(graph, more, lengths)])
    return landmark_mds(distances, landmarks, WIDE)


def path_places(
    sources: IntArray, targets: IntArray, lengths: FloatArray | None, component: IntArray, axes: int, rng: Generator
) -> FloatArray:
    """MDS on paths in every component at once, each centred on the origin. Without `lengths`, on hop counts."""
    count, sizes = len(component), np.bincount(component)
    lengths = np.ones(len(sources)) if lengths is None else lengths + _SHORTEST_LENGTH
    order = np.lexsort((rng.random(count), component))
    firsts = np.cumsum(sizes) - sizes
    ranks = np.arange(_LANDMARKS if len(sizes) < 100 else _LANDMARKS // 3)
    landmarks = ranks[:, None] % sizes
    # One extra node for each rank reaches that landmark of every component, by an edge too long to be a shortcut.
    entries = np.repeat(count + ranks, len(sizes)), order[firsts + landmarks].ravel()
    graph = to_igraph(count + len(ranks), np.r_[sources, entries[0]], np.r_[targets, entries[1]])
    entry = sizes[0] * lengths.max()
    hops = path_lengths(graph, count + ranks, np.r_[lengths, np.full(landmarks.size, entry)]) - entry
    places = np.empty((count, axes), np.float32)
    for label, nodes in enumerate(np.split(order, firsts[1:])):
        places[nodes] = landmark_mds(hops[:, nodes], landmarks[:, label], axes)
    return places
