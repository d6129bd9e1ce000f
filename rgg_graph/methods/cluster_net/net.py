"""Algorithm 2: a net of coarse clusters with orthogonal frames, and the distance proxy ψ that it gives."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.methods.cluster_net.clusters import Cluster, densest, edge_density, generate_cluster, smallest
from rgg_graph.methods.cluster_net.scales import Scales

# The last nodes to be covered are outliers, and would cost a cluster each.
_LEFT_UNCOVERED = 0.01
# ψ places a node well only near the clusters so far, so a new centre is among the closest uncovered nodes.
_FRONTIER_QUANTILE = 0.75
# An axis is reused if each of its distances is within this share of r from the target.
_AXIS_TOLERANCE = 0.15
# The first few clusters are gathered by a ψ over too few others to be round.
_EARLY = 5
# A new axis is clustered from the nodes that fit the target best: so many times m, and fewer if the cluster misses it.
_AXIS_CANDIDATES = (3, 1.5, 0.7)
# Two points mirrored in the axes look alike, so the gate on a frame admits only this many times m nodes.
_GATE = 3


@dataclass(frozen=True, eq=False)
class Roles:
    """Which nodes play which part: V_cn, V_net, V_ortho and V_fine."""

    witnesses: IntArray
    net: IntArray
    axes: IntArray
    fine: IntArray

    @classmethod
    def shared(cls, node_count: int) -> "Roles":
        """Every node plays every part."""
        return cls(*[np.arange(node_count)] * 4)


class CoarseNet:
    """Coarse clusters, and every node's edge density to each.

    Attributes:
        clusters: The clusters of the net and the axis clusters, in the order found.
        frames: For the position in `clusters` of each cluster of the net, the positions of its axes: ax.
        home: For each node, the cluster of the net to which its density is highest: i(w).
        home_density: That density.
    """

    def __init__(self, adjacency: sparse.csr_array, gate_share: float | None) -> None:
        self.clusters: list[Cluster] = []
        self.frames: dict[int, list[int]] = {}
        self.home = np.zeros(adjacency.shape[0], int)
        self.home_density = np.zeros(adjacency.shape[0], np.float32)
        self._adjacency, self._gate_share = adjacency, gate_share
        self._rows = np.empty((16, adjacency.shape[0]), np.float32)
        self._squares = np.zeros(adjacency.shape[0])

    @property
    def densities(self) -> FloatArray:
        """s·N_U(v), shape (clusters, nodes)."""
        return self._rows[: len(self.clusters)]

    @property
    def gated(self) -> bool:
        """Whether ψ is the paper's, over the axes of one frame."""
        return self._gate_share is not None

    def add(self, cluster: Cluster, in_net: bool) -> int:
        """Add a cluster of the net, or an axis, and return its position."""
        position, density = len(self.clusters), edge_density(self._adjacency, cluster.members)
        if position == len(self._rows):
            self._rows = np.concatenate([self._rows, np.empty_like(self._rows[: position // 2])])
        self._rows[position] = density
        self._squares += density**2
        self.clusters.append(cluster)
        if in_net:
            self.frames[position] = []
            self.home[density > self.home_density] = position
            np.maximum(self.home_density, density, out=self.home_density)
        return position

    def psi(self, node: int, pool: IntArray) -> FloatArray:
        """Return ψ² from `node` to each node of `pool`: infinite outside the gate, and lowest at `node` itself.

        ψ compares two nodes' densities to the same clusters, so the clusters' radii cancel (Proposition 6.1).
        """
        if self._gate_share is None:
            seen = np.flatnonzero(self.densities[:, node])
            rows = self.densities if len(seen) == len(self.clusters) else self.densities[seen]
            inner = (rows[:, node] @ rows)[pool]
            squares = np.where(inner > 0, np.maximum(self._squares[pool] + self._squares[node] - 2 * inner, 0), np.inf)
        else:
            axes, gate = self.densities[self.frames[self.home[node]]], self.densities[self.home[node], pool]
            passing = (gate >= min(np.quantile(gate, 1 - self._gate_share), self.home_density[node])) & (gate > 0)
            squares = np.where(passing, np.square(axes[:, pool] - axes[:, [node]]).sum(0), np.inf)
        squares[pool == node] = -1
        return squares


def build_net(
    adjacency: sparse.csr_array, scales: Scales, roles: Roles, rng: Generator, *, gated: bool = False
) -> CoarseNet:
    """Algorithm 2 (cluster-net): cover the manifold with coarse clusters, and give each an orthogonal frame.

    Algorithm 1 finds the first cluster. Each later one gathers the nodes nearest in ψ to a node just outside those
    so far. A frame is d clusters at distance r from its centre and √2·r from each other.

    Args:
        gated: Whether ψ is the paper's, over the d axes of one frame, or runs over all clusters.
    """
    size = scales.coarse_size(len(roles.net))
    net = CoarseNet(adjacency, min(1, _GATE * size / len(roles.net)) if gated else None)
    # The neighbours of one node are a dense set (Definition 4.4), however short the link.
    seed = roles.net[np.argsort(np.diff(adjacency.indptr)[roles.net])[len(roles.net) * 3 // 4]]
    around = densest(adjacency, Cluster(seed, np.array([seed])), roles.net, len(roles.net)).members
    cluster = generate_cluster(adjacency, roles.witnesses, around, roles.net, size, rng)
    uncovered = np.zeros(adjacency.shape[0], bool)
    uncovered[roles.net] = True
    while True:
        inner = cluster.members[: size // 3**scales.dimension]  # within a third of its radius
        # An early cluster can miss nodes right beside its centre, and none of those may become a centre too.
        if np.isin([net.clusters[early].centre for early in list(net.frames)[:_EARLY]], inner).any():
            uncovered[cluster.centre] = False
        else:
            position = net.add(cluster, in_net=True)
            while len(net.frames[position]) < scales.dimension:
                net.frames[position].append(_next_axis(adjacency, net, position, scales, roles, rng))
            uncovered[cluster.members] = False
        frontier = np.flatnonzero(uncovered & (net.home_density > 0))
        unseen = len(frontier) < uncovered.sum()
        if not len(frontier) or (len(frontier) <= _LEFT_UNCOVERED * len(roles.net) and not unseen):
            return net
        closeness = net.home_density[frontier]
        centre = int(rng.choice(frontier[closeness >= np.quantile(closeness, _FRONTIER_QUANTILE)]))
        cluster = Cluster(centre, roles.net[smallest(net.psi(centre, roles.net), size)])


def _next_axis(
    adjacency: sparse.csr_array, net: CoarseNet, position: int, scales: Scales, roles: Roles, rng: Generator
) -> int:
    """Find, or else make, a cluster at right angles to the axes so far (Proposition 5.2)."""
    anchors = np.array([position, *net.frames[position]])
    targets = scales.frame_radius * np.array([1] + [2**0.5] * (len(anchors) - 1))[:, None]

    def misfits(clusters: list[Cluster]) -> FloatArray:
        between = np.transpose([net.densities[np.ix_(anchors, cluster.members)].mean(1) for cluster in clusters])
        return np.abs(scales.distance_at(between) - targets).max(0) / scales.frame_radius

    near = np.flatnonzero(net.densities[:, net.clusters[position].centre])
    if known := [int(index) for index in near if index not in net.frames and index not in anchors]:
        misfit = misfits([net.clusters[index] for index in known])
        if misfit.min() <= _AXIS_TOLERANCE:
            return known[misfit.argmin()]
    size = scales.coarse_size(len(roles.axes))
    pool = roles.axes[net.densities[position, roles.axes] > 0]
    pool = pool if len(pool) else roles.axes
    off_target = np.square(scales.distance_at(net.densities[np.ix_(anchors, pool)]) - targets).sum(0)
    tried = []
    for share in _AXIS_CANDIDATES:
        candidates = pool[smallest(off_target, max(3, int(share * size)))]
        tried.append(generate_cluster(adjacency, roles.witnesses, candidates, roles.axes, size, rng))
        if misfits(tried[-1:]) <= _AXIS_TOLERANCE:
            break
    return net.add(tried[misfits(tried).argmin()], in_net=False)
