"""Give each kind of geometry new nodes, without changing any answer about the old ones."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.arrays import BoolArray, IntArray
from rgg_graph.core.graph import Graph, pair_keys
from rgg_graph.core.ids import ABSENT
from rgg_graph.core.report import Evidence
from rgg_graph.methods.geometry import Geometry
from rgg_graph.methods.likelihood.inference.ensemble import Ensemble
from rgg_graph.methods.likelihood.inference.even_edges import EvenEdges
from rgg_graph.methods.likelihood.inference.hop_counts import HopCounts
from rgg_graph.methods.likelihood.inference.surface import Surface
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.placing import surroundings, with_newcomers
from rgg_graph.methods.likelihood.supernodes import Tethered, central
from rgg_graph.methods.ties.marks import Marks
from rgg_graph.methods.ties.merging import Rows
from rgg_graph.methods.ties.ranking import levels_of
from rgg_graph.methods.waves import hops_from, waves

# Of two nodes, the one that alone chose the other mostly has the longer reach. Edges in any order show half.
_MOSTLY = 0.6


class Growth(NamedTuple):
    """The new nodes of one geometry.

    Attributes:
        graph: All nodes and rows, old and new.
        members: The graph's number for each of the geometry's nodes, and then for each new one.
        links: The edges of the new nodes, in the geometry's numbers.
        side: The side of each of the graph's nodes, if the geometry has two.
        edge_length: The mean length of an edge.
    """

    graph: Graph
    evidence: Evidence
    members: IntArray
    old_count: int
    links: sparse.csr_array
    side: BoolArray | None
    edge_length: float
    rng: Generator

    @property
    def old(self) -> BoolArray:
        return np.arange(len(self.members)) < self.old_count


def grown(geometry: Geometry, growth: Growth) -> Geometry:
    """Return the geometry with the new nodes, numbered after its own."""
    match geometry:
        case Surface():
            return _grown_surface(geometry, growth)
        case Ensemble(members):
            return Ensemble(tuple(_grown_surface(member, growth) for member in members))
        case EvenEdges(surface, keys, length):
            keys = np.union1d(keys, pair_keys(*growth.links.nonzero()))
            return EvenEdges(_grown_surface(surface, growth), keys, length)
        case HopCounts():
            return _with_leaves(geometry, growth)
        case Tethered() if isinstance(geometry.core, Surface | Ensemble | EvenEdges | HopCounts):
            return _grown_core(geometry, growth)
    if not isinstance(geometry, Tethered):
        geometry = Tethered(geometry, np.arange(growth.old_count, dtype=np.int32), *np.zeros((2, growth.old_count)))
    return _tethered(_with_room(geometry, growth), growth, growth.old)


def _grown_surface(surface: Surface, growth: Growth) -> Surface:
    linked = np.flatnonzero(np.diff(growth.links.indptr))
    nodes = np.union1d(surroundings(surface, linked[linked < growth.old_count]), linked)
    among = _among(growth.graph, growth.members[nodes])
    # The solver has no place for a node without edges, and it is on the rim anyway.
    joined = np.diff(among.adjacency.indptr) > 0
    nodes, among = nodes[joined], _among(among, np.flatnonzero(joined))
    rows = np.where(nodes < growth.old_count, nodes, ABSENT)
    side = None if growth.side is None else growth.side[growth.members[nodes]]
    local = Observed(among.adjacency, side=side, marks=_marks(surface, rows, among, growth.evidence))
    return with_newcomers(surface, rows, local, growth.rng)


def _among(graph: Graph, nodes: IntArray) -> Graph:
    """Return the edges among some nodes, numbered in their order. This is the only pass over all the rows."""
    inside, number = np.zeros(graph.node_count, bool), np.empty(graph.node_count, np.int32)
    inside[nodes], number[nodes] = True, np.arange(len(nodes))
    rows = np.flatnonzero(inside[graph.sources])
    rows = rows[inside[graph.targets[rows]] & (True if graph.no_edge is None else ~graph.no_edge[rows])]
    weights = None if graph.weights is None else graph.weights[rows]
    return Graph(np.arange(len(nodes)), number[graph.sources[rows]], number[graph.targets[rows]], weights=weights)


def _marks(surface: Surface, rows: IntArray, among: Graph, evidence: Evidence) -> Marks | None:
    """Read the weights and the directions as the fit did, with the levels that it gave to weights."""
    weights, directed = surface.state and surface.weights, len(surface.reaches) > 0
    if not (weights or directed):
        return None
    merged, tops = Rows.of(among, among.weights), weights.tops if weights else np.empty(0)
    ways, order = merged.counts > 0, None
    if directed:
        ends = rows[[merged.sources, merged.targets]]
        alone = ways.any(axis=0) & ~ways.all(axis=0) & (ends != ABSENT).all(axis=0)
        forwards = (ways[0] == (surface.reaches[ends[0]] > surface.reaches[ends[1]]))[alone]
        if ways.all(axis=0).any() and len(forwards) and not 1 - _MOSTLY < forwards.mean() < _MOSTLY:
            order = slice(None, None, 1 if forwards.mean() > _MOSTLY else -1)
        else:  # the graph was made symmetric, and its weights showed who chose
            ways = (ends == ABSENT) | (ends != ABSENT).all(axis=0)
    values = merged.values(evidence.repeats, each_way=bool(order)) if weights else np.full(1, np.nan)
    levels = levels_of(-values if evidence.weights == "lengths" else values, tops)
    return Marks(merged.matrix((levels * ways)[order or slice(None)] if directed else levels), directed, tops)


def _with_leaves(hops: HopCounts, growth: Growth) -> HopCounts:
    """Hang each new node on one of its edges. A second could be a short cut between old nodes."""
    ends = [np.array([hops.sources, hops.targets])]
    for nodes, owners, around in waves(growth.links, growth.old):
        ends.append(np.array([nodes, around[np.searchsorted(owners, np.arange(len(nodes)))]]))
    sources, targets = np.hstack(ends)
    return replace(hops, node_count=len(growth.members), sources=sources, targets=targets)


def _grown_core(tethered: Tethered, growth: Growth) -> Tethered:
    """Place in the core the new nodes that its own nodes lead to. Edges to a supernode say nothing."""
    ordinary = np.flatnonzero(tethered.slack == 0)
    nodes = np.r_[ordinary[np.argsort(tethered.hosts[ordinary])], growth.old_count : len(growth.members)]
    nodes = nodes[np.isfinite(hops_from(growth.links[nodes][:, nodes], nodes < growth.old_count))]
    tethered, known = _with_room(tethered, growth), growth.old
    if len(nodes) > len(ordinary):
        inner = growth._replace(
            members=growth.members[nodes], old_count=len(ordinary), links=growth.links[nodes][:, nodes]
        )
        tethered = replace(tethered, core=grown(tethered.core, inner))
        tethered.hosts[nodes], known[nodes] = np.arange(len(nodes)), True
    return _tethered(tethered, growth, known)


def _with_room(tethered: Tethered, growth: Growth) -> Tethered:
    room = 0, len(growth.members) - growth.old_count
    hosts, slack, chances = (np.pad(values, room) for values in (tethered.hosts, tethered.slack, tethered.chances))
    return replace(tethered, hosts=hosts, slack=slack, chances=chances)


def _tethered(tethered: Tethered, growth: Growth, known: BoolArray) -> Tethered:
    """Tether each other node amid its neighbours, with a slack of at least theirs and about an edge."""
    hosts, slack = tethered.hosts, tethered.slack
    for nodes, owners, around in waves(growth.links, known):
        for node, neighbours in zip(nodes, np.split(around, np.flatnonzero(np.diff(owners)) + 1), strict=True):
            hosts[node], spread = central(tethered.core, hosts[neighbours], growth.rng)
            slack[node] = (
                max(spread / len(neighbours), growth.edge_length**2 / len(neighbours)) + slack[neighbours].min()
            )
    return tethered
