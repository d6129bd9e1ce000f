"""The nodes nearest to given ones: candidates from igraph, ranked by estimated distance."""

from typing import NamedTuple

import numpy as np

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.memory import require_memory
from rgg_graph.queries.latent_graph import LatentGraph, ranks_within

# A pair in an answer, with its share of sorting and of the data frame.
_BYTES_A_PAIR = 100
# The size of a radius query's answer is judged from this many of its nodes.
_SAMPLE = 32
# The embedding is trusted to within 2 %, which also keeps rounding out of the count of nodes within a chord.
_CHORD_SHARE = 0.98


class Neighbours(NamedTuple):
    """Pairs in the order of the asked nodes, nearest first; `ranks` count from 1."""

    sources: IntArray
    targets: IntArray
    distances: FloatArray
    ranks: IntArray


def nearest(latent: LatentGraph, nodes: IntArray, k: int) -> Neighbours:
    """Return the `k` nearest of each node, or as many as its component holds."""
    require_memory(
        _BYTES_A_PAIR * len(nodes) * k,
        f"The {k:,} nearest of {len(nodes):,} nodes",
        "Choose a smaller k, or fewer nodes at a time.",
    )
    best, lengths = np.zeros((len(nodes), k), np.int32), np.full((len(nodes), k), np.inf)
    by_hops = latent.hop_length[nodes] > 0

    def keep_nearer(rows: IntArray, targets: IntArray, hops: int | None) -> BoolArray:
        found = latent.distances(nodes[rows], targets, hops)
        nearer = found < lengths[rows, -1]
        changed = np.unique(rows[nearer])
        old_rows, old_ranks = np.nonzero(lengths[changed] < np.inf)
        old = changed[old_rows], old_ranks
        owners, targets, found = _sorted(
            np.concatenate([old[0], rows[nearer]]),
            np.concatenate([best[old], targets[nearer]]),
            np.concatenate([lengths[old], found[nearer]]),
        )
        ranks = ranks_within(owners)
        top = ranks < k
        best[owners[top], ranks[top]], lengths[owners[top], ranks[top]] = targets[top], found[top]
        # Hop counts only grow from shell to shell, so the first k are the nearest.
        return nearer & ~(by_hops[rows] & (lengths[rows, -1] < np.inf))

    latent.explore(nodes, keep_nearer, enough=k)
    rows, ranks = np.nonzero(lengths < np.inf)
    return Neighbours(nodes[rows], best[rows, ranks], lengths[rows, ranks], ranks + 1)


def within(latent: LatentGraph, nodes: IntArray, radius: float) -> Neighbours:
    """Return every other node within `radius` of each node."""
    pairs = 0
    if len(nodes) > _SAMPLE and not latent.is_exhaustive(nodes):
        sample = np.random.default_rng(0).choice(nodes, _SAMPLE, replace=False)
        pairs = len(within(latent, sample, radius).targets) * len(nodes) // _SAMPLE
        require_memory(
            _BYTES_A_PAIR * pairs,
            f"About {pairs:,} pairs are within {radius:g}, which",
            "Choose a smaller radius, or fewer nodes at a time.",
        )
    # An empty shell does not end the search while the embedding shows nodes beyond a gap.
    chord = _CHORD_SHARE * radius
    is_witness, awaited = latent.witnesses(nodes, chord, pairs)
    # Hop counts need no shell beyond the radius; a hop is taken a little short, against rounding.
    hop_length = 0.999 * latent.hop_length[nodes]
    kept = [(np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0))]

    def keep_inside(rows: IntArray, targets: IntArray, hops: int | None) -> BoolArray:
        found = latent.distances(nodes[rows], targets, hops)
        inside = found <= radius
        kept.append((rows[inside], targets[inside], found[inside]))
        open_ = np.flatnonzero((awaited[rows] > 0) & is_witness[targets])
        np.subtract.at(awaited, rows[open_[latent.chords(nodes[rows[open_]], targets[open_]) <= chord]], 1)
        return (found + hop_length[rows] <= radius) | (awaited[rows] > 0)

    latent.explore(nodes, keep_inside)
    rows, targets, found = _sorted(*map(np.concatenate, zip(*kept, strict=True)))
    return Neighbours(nodes[rows], targets, found, ranks_within(rows) + 1)


def _sorted(rows: IntArray, targets: IntArray, lengths: FloatArray) -> tuple[IntArray, IntArray, FloatArray]:
    """Sort by row, then length, then target."""
    # Two plain sorts take a third of the time of a lexsort, which only ties need.
    distinct, places = np.unique(lengths, return_inverse=True)
    keys = rows * len(distinct) + places
    order = np.argsort(keys)
    if not np.diff(keys[order]).all():
        order = order[np.lexsort((targets[order], keys[order]))]
    return rows[order], targets[order], lengths[order]
