"""Algorithm 5: from the edge densities between fine clusters to distances."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import in_parallel
from rgg_graph.methods.cluster_net.clusters import Cluster, edge_counts
from rgg_graph.methods.cluster_net.fine import FineNet, refine_fine, refine_fine_net
from rgg_graph.methods.cluster_net.net import CoarseNet
from rgg_graph.methods.cluster_net.scales import Scales
from rgg_graph.queries.search import path_lengths, to_igraph

# ψ sees a node's edges only through coarse clusters, which multiplies the variance of its place by this.
_PSI_INEFFICIENCY = 2.3
# Where the link is flat at its top, short hops read as long as a cluster is wide. The error is this share of that.
_SMEAR = 0.245
# ξ is the radius of a fine cluster plus this many times the noise of ψ.
_RADIUS_SIGMAS = 2.0


@dataclass(frozen=True, eq=False)
class NetDistances:
    """The distances that one run finds between the centres of its fine net.

    Attributes:
        cover: Each node's centre, or -1 if the node is not in this run's V_fine.
        table: Distances between centres. The diagonal is the distance between two nodes of one cover.
        variances: For each centre, the variance of its nodes' places along one direction.
        padding: What was added to each hop: 2ξ, or 0.
    """

    cover: IntArray
    table: FloatArray
    variances: FloatArray
    padding: float


def cluster_densities(adjacency: sparse.csr_array, clusters: list[Cluster]) -> FloatArray:
    """Return the share of the pairs between each two clusters that are edges."""
    sizes = np.array([len(cluster.members) for cluster in clusters])
    members = np.concatenate([cluster.members for cluster in clusters])
    membership = sparse.csr_array(
        (np.ones(len(members), np.float32), members, np.append(0, sizes.cumsum())), (len(clusters), adjacency.shape[0])
    )
    densities = np.array(in_parallel(lambda c: membership @ edge_counts(adjacency, c.members).astype("f"), clusters))
    pairs = np.outer(sizes.astype("f"), sizes.astype("f"))
    pairs -= (membership @ membership.T).toarray()  # a node is no pair with itself
    densities /= np.maximum(pairs, 1, out=pairs)
    return densities


def shortest_paths(lengths: FloatArray, scales: Scales, padding: float, rng: Generator) -> FloatArray:
    """Return distances along hops of at most `scales.longest_hop`, each longer by `padding`, by igraph's Dijkstra.

    `lengths` is symmetric, and infinite where no edge joins two clusters. A spanning tree of longer hops is added.
    """
    count = len(lengths)
    first, second = np.nonzero(np.triu(np.isfinite(lengths), 1))
    weights = lengths[first, second] + padding
    short = weights <= scales.longest_hop + padding
    hops = np.bincount(np.append(first[short], second[short]), minlength=count)
    used = short & (rng.random(len(first)) * np.minimum(hops[first], hops[second]) < scales.hops_a_centre)
    used[to_igraph(count, first, second).spanning_tree(weights.tolist(), return_tree=False)] = True
    table = path_lengths(to_igraph(count, first[used], second[used]), np.arange(count), weights[used])
    first, second = first[short], second[short]
    table[first, second] = np.minimum(table[first, second], weights[short])
    return np.minimum(table, table.T)


def fine_distance(
    adjacency: sparse.csr_array,
    net: CoarseNet,
    scales: Scales,
    pool: IntArray,
    rng: Generator,
    *,
    padding: bool = False,
) -> NetDistances:
    """Algorithm 5 (fine distance), for one choice of V_fine: invert the link between fine clusters, then run Dijkstra.

    Args:
        pool: The nodes to find distances for, V_fine.
        padding: Whether to add 2ξ to every hop, which makes the distances upper bounds.
    """
    size = scales.fine_size(len(pool))
    fine = refine_fine_net(net, pool, scales.cover_size(len(pool)), rng)
    densities = cluster_densities(adjacency, refine_fine(net, fine.centres, pool, size))
    lengths = np.array([np.where(row > 0, scales.distance_at(row), np.inf).astype("f") for row in densities])
    del densities
    spacing, noise = _resolution(lengths, fine, net, scales)
    dimension, covered = scales.dimension, np.bincount(fine.cover)
    variances = np.square(spacing * covered ** (1 / dimension)) / (dimension + 2) + noise
    radius = np.quantile(spacing * size ** (1 / dimension) + _RADIUS_SIGMAS * np.sqrt(dimension * noise), 0.9)
    added = 2 * float(radius) if padding else 0.0
    table = shortest_paths(lengths, scales, added, rng)
    # Two nodes with one centre are still apart, by about the doubt in their places.
    least = (np.sqrt(dimension * variances) + added).astype("f")
    np.maximum(table, np.minimum.outer(least, least), out=table)
    smear = _SMEAR * np.median(np.minimum(lengths.diagonal(), scales.longest_hop))
    cover = np.full(adjacency.shape[0], -1, np.int32)
    cover[pool] = fine.cover
    return NetDistances(cover, table, np.maximum(variances, smear**2), added)


def _resolution(lengths: FloatArray, fine: FineNet, net: CoarseNet, scales: Scales) -> tuple[FloatArray, FloatArray]:
    """Return, for each centre, the radius of a ball that holds one node, and the variance of a place read from ψ."""
    covered, step = np.bincount(fine.cover), scales.edge_length / 10
    informants = len(np.unique(np.concatenate([cluster.members for cluster in net.clusters])))
    spacing, noise = np.empty((2, len(lengths)))
    for centre, row in enumerate(lengths):
        near = row <= scales.edge_length
        spacing[centre] = scales.edge_length * max(covered[near].sum(), 1) ** (-1 / scales.dimension)
        if net.gated:  # one axis measures each direction
            reached, nodes = np.array([scales.frame_radius]), scales.dimension * len(net.clusters[0].members)
        else:
            reached, nodes = row[np.isfinite(row)], covered[np.isfinite(row)] * informants / len(fine.cover)
        chances = scales.chances(reached)
        weights = np.square((scales.chances(np.abs(reached - step)) - scales.chances(reached + step)) / (2 * step))
        # The variance of a least-squares fit of one place to a node's edges.
        spread, information = np.sum(nodes * weights * chances * (1 - chances)), np.sum(nodes * weights)
        noise[centre] = scales.dimension * spread / information**2 if information > 0 else np.inf
    return spacing, np.minimum(_PSI_INEFFICIENCY * noise, scales.edge_length**2)
