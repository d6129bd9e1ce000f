"""The pairs on which the fit and the graph disagree most."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.graph import pair_keys
from rgg_graph.core.memory import require_memory
from rgg_graph.queries.latent_graph import LatentGraph, Measure

# Hubs are likely to be joined even when far apart, so about this many pairs with the largest are tried too.
_HUB_PAIRS = 1_000_000
# A hub may lie just beyond a shell of ordinary nodes, so a search goes on while pairs are half as likely as needed.
_HUB_MARGIN = 0.5
_BYTES_A_PAIR = 200


class EdgeSet(NamedTuple):
    """The edges of a symmetric matrix, to strike out of the candidates that a search found."""

    adjacency: sparse.csr_array

    def holds(self, sources: IntArray, targets: IntArray) -> BoolArray:
        return self.adjacency[sources, targets] > 0 if len(sources) else np.zeros(0, bool)


def lowest(values: FloatArray, count: int) -> IntArray:
    """Return the positions of the `count` lowest values and of any that tie with them, in no order."""
    if count >= len(values):
        return np.arange(len(values))
    return np.flatnonzero(values <= np.partition(values, count - 1)[count - 1])


def missing_links(
    latent: LatentGraph,
    probabilities: Measure,
    edges: EdgeSet,
    nodes: IntArray,
    hubs: IntArray,
    count: int,
    two_sided: bool,
) -> tuple[IntArray, IntArray]:
    """Return the `count` likeliest pairs that are not edges and start at one of `nodes`, likeliest first.

    `nodes` and `hubs` are both in order of falling degree; `hubs` is empty where degree makes no difference.
    """
    pairs = min(count, latent.candidates(nodes))
    require_memory(_BYTES_A_PAIR * pairs, f"Finding {pairs:,} missing links", "Ask for fewer.")
    margin = _HUB_MARGIN if len(hubs) else 1.0
    ends, chances = np.empty((2, 0), np.int32), np.empty(0)

    def keep_likelier(sources: IntArray, targets: IntArray) -> BoolArray:
        nonlocal ends, chances
        found = probabilities(sources, targets)
        likelier = np.flatnonzero(found > least())
        new = likelier[~edges.holds(sources[likelier], targets[likelier])]
        if len(new):
            ends, chances = np.hstack([ends, [sources[new], targets[new]]]), np.concatenate([chances, found[new]])
            top = lowest(-chances, 3 * count)  # a pair can be met from either end, and as a pair of hubs
            top = top[np.unique(pair_keys(*ends[:, top]), return_index=True)[1]]
            top = top[np.argsort(-chances[top], kind="stable")[:count]]
            ends, chances = ends[:, top], chances[top]
        # Edges count as a reason to go on: in a dense graph the first pair not joined lies beyond many that are.
        return found > margin * least()

    def least() -> float:
        return chances[-1] if len(chances) == count else 0.0

    if len(hubs) and len(nodes):
        near_side = nodes[: int(_HUB_PAIRS**0.5)]
        far_side = hubs[: _HUB_PAIRS // len(near_side)]
        keep_likelier(np.repeat(near_side, len(far_side)), np.tile(far_side, len(near_side)))

    def inspect(rows: IntArray, targets: IntArray, hops: int | None) -> BoolArray:
        # All nodes at an even hop count are on one's own side, and say nothing of those a hop further.
        return keep_likelier(nodes[rows], targets) | (two_sided and hops is not None and hops % 2 == 0)

    latent.explore(nodes, inspect)
    return ends[0], ends[1]
