"""Whether an id names the same node at the start of an edge as at the end of one.

If it does, two ids that lead to the same nodes are also reached from the same nodes. So the similarity of ids as starts
is correlated with their similarity as ends. Split halves of the neighbours show how high that correlation could be.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray

# The ids that are compared with all others. Fewer than the least give no standard error.
_MOST_IDS, _FEWEST_IDS = 500, 8
# Fewer ids are taken if they would have more two-step paths than this, which cost some 50 ms.
_MOST_PATHS = 2_000_000
# In standard errors. Chance passes it about once in 30,000 graphs.
_SIGNIFICANT = 4.0
# The correlation, as a share of what it could be. Two kinds of node give 0, one kind about 1, and a food web 0.4.
_UNRELATED = 0.3


class _Similarity(NamedTuple):
    """Of some ids to all: `shared` neighbours, less those that degrees explain, `outer(here, there)`."""

    shared: sparse.csr_array
    here: FloatArray
    there: FloatArray


def ids_are_unrelated(node_count: int, sources: IntArray, targets: IntArray) -> bool:
    """Return whether the edges show that an id at a start has nothing to do with the same id at an end."""
    rng = np.random.default_rng(0)
    forward = sparse.csr_array((sources != targets, (sources, targets)), (node_count, node_count))
    forward.eliminate_zeros()
    backward = forward.T.tocsr()
    leaving, entering = np.diff(forward.indptr), np.diff(backward.indptr)
    in_both = np.minimum(leaving, entering) >= 2
    tried = rng.permutation(np.flatnonzero(in_both))[:_MOST_IDS]
    paths = np.cumsum(forward[tried] @ entering + backward[tried] @ leaving)
    tried = tried[: max(4 * _FEWEST_IDS, int(np.searchsorted(paths, _MOST_PATHS)))]
    if len(tried) < _FEWEST_IDS:
        return False
    as_starts = _similarities(forward, backward, tried, rng)
    as_ends = _similarities(backward, forward, tried, rng)

    def mean_and_error(values: FloatArray) -> tuple[float, float]:
        # Where all ids are tried, each pair counts twice.
        return values.mean(), values.std(ddof=1) * np.sqrt(1 / len(values) + 1 / in_both.sum())

    # Measured against all the ids of a kind, since those in both may be few.
    reliable = [
        mean_and_error(_products(first, second, tried, degrees >= 2) * in_both.sum() / (degrees >= 2).sum())
        for (first, second), degrees in ((as_starts, leaving), (as_ends, entering))
    ]
    crossed = [_products(one, other, tried, in_both) for one in as_starts for other in as_ends]
    agreement, error = mean_and_error(np.mean(crossed, axis=0))
    if any(mean <= _SIGNIFICANT * spread for mean, spread in reliable):
        return False
    return bool(agreement + error < _UNRELATED * np.sqrt(reliable[0][0] * reliable[1][0]))


def _similarities(out: sparse.csr_array, back: sparse.csr_array, tried: IntArray, rng: Generator) -> list[_Similarity]:
    """Return the similarity by each of two halves of the neighbours: two steps of a walk, made symmetric."""
    degrees, neighbours_degrees = np.diff(out.indptr), np.diff(back.indptr)
    scales = 1 / np.sqrt(degrees.clip(1))
    first_half = rng.random(len(degrees)) < 0.5
    halves = []
    for half in (first_half, ~first_half):
        steps = out[tried].astype(float)
        steps.data = (half / neighbours_degrees.clip(1))[steps.indices]
        shared = sparse.csr_array((steps @ back) * scales[tried, None] * scales)
        sizes = scales * (out @ half.astype(np.float32))
        halves.append(_Similarity(shared, sizes[tried] / max(half @ neighbours_degrees, 1), sizes))
    return halves


def _products(one: _Similarity, other: _Similarity, tried: IntArray, among: BoolArray) -> FloatArray:
    """Return each tried id's sum, over the other ids `among`, of the product of two similarities."""
    total = (one.shared * other.shared) @ among + one.here * other.here * (one.there @ (among * other.there))
    total -= one.here * (other.shared @ (among * one.there)) + other.here * (one.shared @ (among * other.there))
    to_itself = [kind.shared[np.arange(len(tried)), tried] - kind.here * kind.there[tried] for kind in (one, other)]
    return total - to_itself[0] * to_itself[1]
