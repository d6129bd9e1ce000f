"""Clusters, their edge densities, and Algorithm 1."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import kernel

# Scoring is quadratic in the candidates, so a random subset of this size finds the cluster's core.
_MOST_CANDIDATES = 400
# Witnesses are dropped at random once a candidate has this many edges to them.
_WITNESS_EDGES = 1000


@dataclass(frozen=True, eq=False)
class Cluster:
    """Nodes that lie close to a centre, which is one of them: the paper's pair (U, u)."""

    centre: int
    members: IntArray


@kernel
def _count_edges(indptr: IntArray, indices: IntArray, members: IntArray, counts: IntArray) -> None:
    for member in members:
        for neighbour in indices[indptr[member] : indptr[member + 1]]:
            counts[neighbour] += 1


def edge_counts(adjacency: sparse.csr_array, members: IntArray) -> IntArray:
    """Return each node's number of edges to `members`."""
    counts = np.zeros(adjacency.shape[0], np.int32)
    _count_edges(adjacency.indptr, adjacency.indices, members.astype(np.int32), counts)
    return counts


def edge_density(adjacency: sparse.csr_array, members: IntArray) -> FloatArray:
    """Return the share of the other `members` that each node is joined to: s·N_U(v), an estimate of s·p(distance)."""
    others = np.full(adjacency.shape[0], max(len(members), 1), np.float32)
    others[members] = max(len(members) - 1, 1)
    return edge_counts(adjacency, members).astype(np.float32) / others


def smallest(values: FloatArray, count: int) -> IntArray:
    """Return the positions of the `count` smallest finite values, smallest first."""
    finite = np.flatnonzero(np.isfinite(values))
    if len(finite) > count:
        finite = finite[np.argpartition(values[finite], count - 1)[:count]]
    return finite[np.argsort(values[finite], kind="stable")]


def densest(adjacency: sparse.csr_array, core: Cluster, pool: IntArray, size: int) -> Cluster:
    """Return the centre of `core` with the nodes of `pool` that have the highest edge density to it."""
    density = edge_density(adjacency, core.members)
    density[core.centre] = 2
    return Cluster(core.centre, pool[smallest(np.where(density > 0, -density, np.inf)[pool], size)])


def generate_cluster(
    adjacency: sparse.csr_array, witnesses: IntArray, candidates: IntArray, pool: IntArray, size: int, rng: Generator
) -> Cluster:
    """Algorithm 1 (GenerateCluster): find nodes that lie close together, from their common neighbours.

    Two nodes share the most neighbours when they coincide (Lemma 4.2). The centre is the candidate whose best
    partners share the most with it; its members are chosen once more, by their edge density to those partners.

    Args:
        witnesses: The nodes that count as common neighbours, V_cn.
        candidates: The nodes among which to look, a subset of `pool`.
        pool: The nodes that may be members.
        size: The number of members, m.
    """
    scored = rng.permutation(candidates)[:_MOST_CANDIDATES]
    core_size = max(2, min(size // 2, len(candidates) // 3))
    partners = min(max(2, core_size * len(scored) // len(candidates)), len(scored) - 1)
    rows = adjacency[scored]
    edges_to = np.bincount(rows.indices, minlength=adjacency.shape[0])
    shared = rng.permutation(witnesses[edges_to[witnesses] > 1])
    shared = shared[np.cumsum(edges_to[shared]) <= _WITNESS_EDGES * len(scored)]
    joined = rows[:, shared].toarray()
    common = joined @ joined.T
    np.fill_diagonal(common, -1)
    best = np.argsort(-common, axis=1, kind="stable")[:, :partners]
    winner = np.take_along_axis(common, best, 1).sum(1).argmax()
    centre = int(scored[winner])

    # Every candidate's common neighbours with those partners, beyond what its degree alone would give.
    weights = np.zeros(adjacency.shape[0], np.float32)
    weights[witnesses] = edge_counts(adjacency, scored[np.append(winner, best[winner])])[witnesses]
    weights[witnesses] -= weights[witnesses].mean()
    core = np.union1d(candidates[smallest(-(adjacency[candidates] @ weights), core_size)], [centre])
    return densest(adjacency, Cluster(centre, core), pool, size)
