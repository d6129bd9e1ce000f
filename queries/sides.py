"""Find the two sides of a graph whose edges all, or nearly all, run between them."""

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import BoolArray, IntArray
from rgg_graph.core.graph import edge_ends, simple_adjacency
from rgg_graph.queries.overlap import shared_neighbours
from rgg_graph.queries.search import component_labels

# Edges within a side, as a share of the independent cycles. Graphs without sides reach 0.25 to 0.5.
_ODD_SHARE = 0.1
# A cycle is even by chance half of the time, so fewer than this show nothing.
_FEWEST_CYCLES = 4
# If more than this share of some edges lie in triangles, there is no need to look for sides.
_PROBES, _TRIANGLE_SHARE = 64, 0.75
_VOTING_PASSES = 4


def find_sides(adjacency: sparse.csr_array, fewest_cycles: int = _FEWEST_CYCLES) -> BoolArray | None:
    """Return each node's side, or None if the graph is not nearly bipartite or has too few cycles to tell."""
    if not adjacency.nnz or _mostly_triangles(adjacency):
        return None
    side, component_count = _join_by_majority(adjacency)
    for _ in range(_VOTING_PASSES):
        spin = np.where(side, np.float32(1), np.float32(-1))
        side = side ^ (spin * (adjacency @ spin) > 0)
    cycles = adjacency.nnz // 2 - adjacency.shape[0] + component_count
    return side if cycles >= fewest_cycles and edges_within(adjacency, side) <= _ODD_SHARE * cycles else None


def edges_within(adjacency: sparse.csr_array, side: BoolArray) -> int:
    """Count the edges whose ends are on the same side."""
    to_second = adjacency @ side.astype(np.float32)
    return int(np.where(side, to_second, np.diff(adjacency.indptr) - to_second).sum(dtype=float)) // 2


def _mostly_triangles(adjacency: sparse.csr_array) -> bool:
    entries = np.linspace(0, adjacency.nnz - 1, _PROBES).astype(int)
    here, there = np.searchsorted(adjacency.indptr, entries, "right") - 1, adjacency.indices[entries]
    return bool(np.mean(shared_neighbours(adjacency, here, there) > 0) > _TRIANGLE_SHARE)


def _join_by_majority(adjacency: sparse.csr_array) -> tuple[BoolArray, int]:
    """Borůvka's algorithm on signed ties: each group joins the one that it has most edges to, turned to suit them.

    A search would follow one odd edge and colour all beyond it wrongly. Here the other edges outvote it.
    Returns the sides and the number of components.
    """
    count = adjacency.shape[0]
    side, group = np.zeros(count, bool), np.arange(count)
    sources, targets = edge_ends(adjacency)
    votes = np.ones(len(sources))  # for turning one of the two groups against the other
    noise = np.random.default_rng(0)
    while len(sources):
        strengths = np.abs(votes) + noise.random(len(votes)) / 2  # without ties, the choices form a forest
        strongest = np.zeros(count)
        np.maximum.at(strongest, sources, strengths)
        np.maximum.at(strongest, targets, strengths)
        chosen = np.flatnonzero((strengths == strongest[sources]) | (strengths == strongest[targets]))
        merged, turned = _signed_components(count, sources[chosen], targets[chosen], votes[chosen] > 0)
        side, group, count = side ^ turned[group], merged[group], int(merged.max()) + 1
        votes = np.where(turned[sources] != turned[targets], -votes, votes)
        sources, targets = merged[sources], merged[targets]
        across = sources != targets
        ends = np.minimum(sources, targets)[across], np.maximum(sources, targets)[across]
        ties = sparse.csr_array((votes[across], ends), (count, count)).tocoo()
        sources, targets, votes = ties.row, ties.col, ties.data
    return side, count


def _signed_components(count: int, sources: IntArray, targets: IntArray, turn: BoolArray) -> tuple[IntArray, BoolArray]:
    """Return each node's tree in a forest, and whether an odd number of turns lead to it, from the double cover."""
    starts, ends = np.r_[sources, sources + count], np.r_[targets + count * turn, targets + count * ~turn]
    upright, turned = np.split(component_labels(simple_adjacency(2 * count, starts, ends)), 2)
    return np.unique(np.minimum(upright, turned), return_inverse=True)[1].astype(np.int32), turned < upright
