"""Nodes that are joined to others all over the graph. Their edges say nothing about nearness, so no fit sees them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.methods.geometry import Fit, Geometry, mean_edge_length, scaled
from rgg_graph.methods.likelihood.manifold.cells import subsample
from rgg_graph.queries.search import component_labels

# A supernode has this many times the median degree. Up to so many of the largest nodes are examined.
_TIMES_THE_MEDIAN, _MOST_EXAMINED = 10, 32
# How unevenly other nodes are joined to its neighbours, over what chance gives. A hub with a place has 2 or more.
_EVEN = 1.25
# If fewer than this share of the nodes hang together without them, supernodes are the graph's structure, and stay.
_HANGING_TOGETHER = 0.9
# A supernode is put at the most central of this many of its neighbours.
_NEIGHBOURS_TRIED = 64


def ordinary_nodes(adjacency: sparse.csr_array, side: BoolArray | None) -> IntArray:
    """Return all nodes of a connected graph but the supernodes, and those that only they connect."""
    count, degrees = adjacency.shape[0], np.diff(adjacency.indptr)
    large = np.flatnonzero(degrees > _TIMES_THE_MEDIAN * np.median(degrees))
    large = large[np.argsort(-degrees[large], kind="stable")[:_MOST_EXAMINED]]
    counted = np.ones(count, np.float32)
    counted[large] = 0
    others = adjacency @ counted if len(large) else counted

    def is_everywhere(node: int) -> bool:
        joined = adjacency @ (adjacency[[node]].toarray()[0] * counted)
        asked = (counted > 0) if side is None else (counted > 0) & (side == side[node])
        share = joined[asked].sum() / max(others[asked].sum(), 1)
        return np.square(joined - share * others)[asked].sum() <= _EVEN * share * (1 - share) * others[asked].sum()

    supernodes = [node for node in large.tolist() if is_everywhere(node)]
    if supernodes:
        rest = np.delete(np.arange(count), supernodes)
        rest = rest[component_labels(adjacency[rest][:, rest]) == 0]
        if len(rest) > _HANGING_TOGETHER * count:
            return rest
    return np.arange(count)


@dataclass(frozen=True, eq=False)
class Tethered(Geometry):
    """A geometry of the ordinary nodes, and others that lie somewhere around one of those.

    Attributes:
        hosts: Each node's number in `core`: its own, or that of the node that it is tethered to.
        slack: The mean squared distance of each node from its host, in the core's unit; 0 for an ordinary node.
        chances: The chance that a tethered node is joined to any other.
    """

    core: Geometry
    hosts: IntArray
    slack: FloatArray
    chances: FloatArray
    scale: float = 1.0

    def distances(self, sources: IntArray, targets: IntArray) -> FloatArray:
        between = self.core.distances(self.hosts[sources], self.hosts[targets])
        return self.scale * np.sqrt(between**2 + (self.slack[sources] + self.slack[targets]))

    def standard_errors(self, sources: IntArray, targets: IntArray) -> FloatArray:
        errors = self.core.standard_errors(self.hosts[sources], self.hosts[targets])
        return self.scale * np.sqrt(errors**2 + (self.slack[sources] + self.slack[targets]) / 2)

    def probabilities(self, sources: IntArray, targets: IntArray) -> FloatArray:
        tethered = np.maximum(self.chances[sources], self.chances[targets])
        return np.where(tethered > 0, tethered, self.core.probabilities(self.hosts[sources], self.hosts[targets]))

    def weight_chances(self, sources: IntArray, targets: IntArray, strengths: FloatArray) -> FloatArray:
        chances = self.core.weight_chances(self.hosts[sources], self.hosts[targets], strengths)
        return np.where(self.slack[sources] + self.slack[targets] > 0, 1, chances)

    def embedding(self) -> FloatArray:
        return self.scale * np.column_stack([self.core.embedding()[self.hosts], np.sqrt(self.slack)])


def central(geometry: Geometry, nodes: IntArray, rng: Generator) -> tuple[int, float]:
    """Return the most central of some nodes, and their mean squared distance from their middle."""
    nodes = subsample(nodes, _NEIGHBOURS_TRIED, rng)
    squares = geometry.distances(nodes.repeat(len(nodes)), np.tile(nodes, len(nodes))).reshape(len(nodes), -1) ** 2
    return nodes[squares.mean(axis=1).argmin()], squares.mean() / 2 + np.finfo(float).eps


def tethered(adjacency: sparse.csr_array, ordinary: IntArray, fit: Fit, keep_unit: bool) -> Fit:
    """Extend a fit of the `ordinary` nodes to all. Unless `keep_unit`, the mean of all edges then has length 1."""
    count, core, rng = adjacency.shape[0], fit.geometry, np.random.default_rng(0)
    hosts, slack = np.full(count, -1, np.int32), np.zeros(count)
    hosts[ordinary if fit.order is None else ordinary[fit.order]] = np.arange(len(ordinary))
    chances = np.where(hosts < 0, np.diff(adjacency.indptr) / (count - 1), 0)
    for node in np.flatnonzero((hosts < 0) & (adjacency @ (hosts >= 0) > 0)):
        around = adjacency[[node]].indices
        hosts[node], slack[node] = central(core, hosts[around[chances[around] == 0]], rng)
    # Nodes that only supernodes connect could be anywhere.
    widest = slack.argmax()
    slack[hosts < 0], hosts[hosts < 0] = slack[widest], hosts[widest]
    geometry = Tethered(core, hosts, slack, chances)
    if keep_unit:
        return Fit(geometry, fit.finding)
    scale = 1 / mean_edge_length(adjacency, geometry)
    return Fit(replace(geometry, scale=scale), scaled(fit.finding, scale))
