"""The sizes and radii of every stage, from the graph and the link alone.

The paper sets radii from bounds on the manifold. Here each cluster is a number of nodes instead, a share of those
within reach of the link, so no ball's mass need be known and radii follow an uneven density.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rgg_graph.core.arrays import FloatArray, Link
from rgg_graph.core.links import invert_link

# A coarse cluster holds this share of the nodes in reach, which is a radius near a sixth of the link's range.
COARSE_SHARE = 0.07
# It grows, up to the larger share, until a node inside it has this many edges to it.
COARSE_EDGES, COARSE_MOST_SHARE = 30, 0.35
# The constant in the size that balances a fine cluster's radius against the noise of its edge density.
FINE_FACTOR = 2.6
FINE_MOST_SHARE = 0.4
# Each centre of the fine net covers this share of its cluster.
COVER_SHARE = 0.15
# The net's table of distances is quadratic, so covers grow, up to the larger share, to keep to about so many centres.
COVER_MOST_SHARE, CENTRES = 0.6, 4000
# Greedy covers overlap, so that each node lies in about this many.
COVER_OVERLAP = 2
# The distance of an axis from its centre, in typical edge lengths.
FRAME_RADIUS = 0.65
# Paths of short hops zigzag and read long; long hops are noisy, and Dijkstra picks those that read short. The two
# balance where the link is down to this level to the power d / 2.
HOP_LEVEL, HOP_LOWEST_LEVEL = 0.18, 0.02
# With a long tail they go farther: past this share of the edges that lie above a fraction of that level.
HOP_SHARE, HOP_TAIL = 0.86, 0.45
# Dijkstra gets about so many hops from each centre, drawn at random, in 1, 2 and more dimensions: more would leave
# the paths no straighter, and only offer more noise to pick from.
HOPS_A_CENTRE = (8, 200, 300)


def distance_at_level(link: Link, level: float) -> float:
    """Return the distance at which this share of the link's whole fall is still to come."""
    top, floor = link(np.array([0, 1e15]))
    return float(invert_link(link, floor + level * (top - floor)))


@dataclass(frozen=True, eq=False)
class Scales:
    """What the algorithms are told.

    Attributes:
        link: p.
        sparsity: s.
        dimension: d.
        density: The share of all pairs that are edges.
        edge_length: The distance at which the link takes its mean value over edges.
    """

    link: Link
    sparsity: float
    dimension: int
    density: float
    edge_length: float

    @cached_property
    def peak(self) -> float:
        """The chance of an edge at distance 0."""
        return self.sparsity * float(self.link(np.zeros(1))[0])

    @property
    def frame_radius(self) -> float:
        """r."""
        return FRAME_RADIUS * self.edge_length

    @cached_property
    def longest_hop(self) -> float:
        """Stands in for r_G in Algorithm 5."""
        level = max(HOP_LEVEL ** (self.dimension / 2), HOP_LOWEST_LEVEL)
        lengths = np.linspace(0, distance_at_level(self.link, HOP_TAIL * level), 1000)
        chances = self.link(lengths) - self.link(np.array([1e15]))
        shorter = np.cumsum(np.linspace(0, 1, 1000) ** (self.dimension - 1) * chances)  # edges, if the space is flat
        return max(float(np.interp(HOP_SHARE * shorter[-1], shorter, lengths)), distance_at_level(self.link, level))

    @property
    def hops_a_centre(self) -> int:
        return HOPS_A_CENTRE[min(self.dimension, len(HOPS_A_CENTRE)) - 1]

    def reach(self, nodes: int) -> float:
        """How many of so many nodes a node's link reaches, each weighted by p(distance) / p(0)."""
        return nodes * min(self.density / self.peak, 1)

    def coarse_size(self, nodes: int) -> int:
        """m: the size of a coarse cluster drawn from so many nodes."""
        reach = self.reach(nodes)
        return max(3, round(np.clip(COARSE_EDGES / self.peak, COARSE_SHARE * reach, COARSE_MOST_SHARE * reach)))

    def fine_size(self, nodes: int) -> int:
        """The size of a fine cluster. Its radius ξ falls as (sn)^(-1/(d+2)), as in equation (54)."""
        reach = self.reach(nodes)
        share = FINE_FACTOR * (self.peak * reach) ** (-self.dimension / (self.dimension + 2))
        return max(3, round(min(share, FINE_MOST_SHARE) * reach))

    def cover_size(self, nodes: int) -> int:
        """The number of nodes that a centre of the fine net covers; stands in for ζ."""
        size = self.fine_size(nodes)
        return max(3, round(np.clip(COVER_OVERLAP * nodes / CENTRES, COVER_SHARE * size, COVER_MOST_SHARE * size)))

    def centres(self, nodes: int) -> int:
        """About how many centres the fine net will have."""
        return COVER_OVERLAP * nodes // self.cover_size(nodes)

    def chances(self, distances: FloatArray) -> FloatArray:
        """Return s·p(distance)."""
        return self.sparsity * self.link(distances)

    @cached_property
    def _inverse(self) -> tuple[FloatArray, FloatArray]:
        levels = np.union1d(np.linspace(0, 1, 1001)[1:], np.geomspace(1e-6, 1e-3, 30)) * self.peak
        distances = invert_link(self.link, levels / self.sparsity)
        return levels[np.isfinite(distances)], distances[np.isfinite(distances)]

    def distance_at(self, densities: FloatArray) -> FloatArray:
        """Return p⁻¹(density / s), clipped to the link's range."""
        return np.interp(densities, *self._inverse)
