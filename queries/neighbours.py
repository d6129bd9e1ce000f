"""The nodes nearest to given ones: candidates from igraph, ranked by estimated distance."""

from typing import NamedTuple

import numpy as np

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.memory import require_memory
from rgg_graph.queries.latent_graph import LatentGraph, ranks_within
from rgg_graph.queries.shortlist import BYTES_A_PAIR, Shortlist, in_order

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


def nearest(latent: LatentGraph, nodes: IntArray, k: int, among: BoolArray | None = None) -> Neighbours:
    """Return the `k` nearest of each node, of all or of those marked in `among`, or as many as its component holds."""
    require_memory(
        BYTES_A_PAIR * len(nodes) * k,
        f"The {k:,} nearest of {len(nodes):,} nodes",
        "Choose a smaller k, or fewer nodes at a time.",
    )
    among = None if among is None or among.all() else among
    best, by_hops = Shortlist(len(nodes), k), latent.hop_length[nodes] > 0
    unmet = latent.others(nodes, among)

    def keep_nearer(rows: IntArray, targets: IntArray, hops: int | None) -> BoolArray:
        found = latent.distances(nodes[rows], targets, hops)
        nearer = kept = found < best.limits[rows]
        if among is not None:
            kept = nearer & among[targets]
            np.subtract.at(unmet, rows[among[targets]], 1)
        best.add(rows[kept], targets[kept], found[kept])
        # Hop counts only grow from shell to shell, so the first k are the nearest.
        return nearer & ~(by_hops[rows] & best.is_full(rows)) & (unmet[rows] > 0)

    latent.explore(nodes, keep_nearer, enough=k if among is None else None)
    rows, *found = best.entries(np.arange(len(nodes)))
    return Neighbours(nodes[rows], *found)


def within(latent: LatentGraph, nodes: IntArray, radius: float) -> Neighbours:
    """Return every other node within `radius` of each node."""
    pairs = 0
    if len(nodes) > _SAMPLE and not latent.is_exhaustive(nodes):
        sample = np.random.default_rng(0).choice(nodes, _SAMPLE, replace=False)
        pairs = len(within(latent, sample, radius).targets) * len(nodes) // _SAMPLE
        require_memory(
            BYTES_A_PAIR * pairs,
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
    rows, targets, found = in_order(*map(np.concatenate, zip(*kept, strict=True)))
    return Neighbours(nodes[rows], targets, found, ranks_within(rows) + 1)
