"""How many nodes a unit of volume holds, and the volume that they fill.

Around a landmark, the nearest nodes are laid out flat. Given their convex hull, the number strictly inside it is
Poisson, with a mean of the density times the hull's volume. Unlike a count in a ball, that also holds at a boundary.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial import ConvexHull, cKDTree

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.manifold.landmarks import Field, bearings, blend, stratified
from rgg_graph.manifold.regions import NEIGHBOURHOOD, Region

# By dimension, the hulls that take about a second. A larger graph is thinned to suit them.
_MOST_HULLS = {1: 4000, 2: 4000, 3: 1000, 4: 200, 5: 50}
# By dimension, the fewest nodes in a hull that leave about ten inside.
_SMALL_HULL = {1: 12, 2: 18, 3: 32, 4: 72, 5: 128}
# Each node lies in about this many hulls, and takes its density from this many.
_COVERS, _OVERLAP = 4, 5
# A hull over more of a closed space than this does not lie flat.
_WIDEST_SHARE = 1 / 8
# Enough far pairs for the error that all distances share.
_FAR_PAIRS = 1000


class Estimate(NamedTuple):
    value: float
    error: float


class Hulls(NamedTuple):
    """The nodes of each hull, nearest its landmark first; the room that one node has there; and how many lie inside."""

    members: IntArray
    rooms: FloatArray
    inside: IntArray


def measure_density(region: Region, rng: Generator) -> Field:
    """Return the density at each node. Where near landmarks differ by more than chance, that sets the error."""
    members, rooms, inside = _hulls(region, NEIGHBOURHOOD[region.dimension], rng)
    shown = region.points if region.positions is None else region.positions
    weights = blend(shown, region.points[members[:, 0]], _OVERLAP)
    room = weights @ rooms
    counting = np.maximum(weights @ (1 / inside), _OVERLAP * (weights @ rooms**2 / room**2 - 1) / 2)
    stretching = weights @ _volume_variances(region, members[:, :1], members[:, members.shape[1] // 2 :])
    return Field(1 / room, np.sqrt(counting + stretching) / room)


def measure_volume(region: Region, rng: Generator) -> Estimate:
    """Return the sum of the room that each node has.

    Large hulls read low where the density changes fast. Small ones read high on evenly spaced nodes, such as a
    lattice's, so they count only as far as they scatter like a Poisson sample. Half their difference is error.
    """
    count, dimension = len(region.nodes), region.dimension
    small, large = (_hulls(region, sizes[dimension], rng) for sizes in (_SMALL_HULL, NEIGHBOURHOOD))
    trust = 0 if region.is_clustered else min(np.log(small.rooms).var() * small.inside.mean(), 1)
    difference = small.rooms.mean() - large.rooms.mean()
    room = large.rooms.mean() + trust * difference
    unit = _volume_variances(region, *rng.integers(count, size=(2, _FAR_PAIRS)))
    variance = unit * room**2 + small.rooms.var() / len(small.rooms) + (difference / 2) ** 2
    return Estimate(count * float(room), count * float(np.sqrt(variance)))


def _hulls(region: Region, size: int, rng: Generator) -> Hulls:
    dimension = region.dimension
    sample = region.sample(_MOST_HULLS[dimension] * size // _COVERS, rng)
    size = int(np.clip(_WIDEST_SHARE * len(sample), _SMALL_HULL[dimension], size))
    points = region.points[sample]
    members = sample[cKDTree(points).query(points[stratified(points, _COVERS * len(sample) // size)], size)[1]]
    radii = region.distances(members[:, :1], members)
    apart = radii[:, size // 2] > 0  # a crowd at one place has no hull
    members, radii = members[apart], radii[apart]
    radii *= 1 - (dimension - 1) / (6 * (dimension + 2)) * region.rigid_curvature * radii**2  # keeps a ball's volume
    charts = radii[:, :, None] * bearings(region.points[members], dimension)
    volumes, inside = np.array([_hull(chart) for chart in charts]).T
    return Hulls(members, volumes / inside * len(sample) / len(region.nodes), inside)


def _hull(points: FloatArray) -> tuple[float, int]:
    """Return the volume of the convex hull, and the number of points inside it, at least 1."""
    if points.shape[1] == 1:
        return float(np.ptp(points)), len(points) - 2
    hull = ConvexHull(points, qhull_options="QJ")  # joggled, since the points of a lattice lie in rows
    return hull.volume, max(len(points) - len(hull.vertices), 1)


def _volume_variances(region: Region, first: IntArray, second: IntArray) -> FloatArray:
    """Return the squared relative error of volumes that the pairs along the last axis span.

    It takes medians, since a few loose nodes would swamp a mean.
    """
    variances, squares = region.shared_variances(first, second), np.square(region.distances(first, second))
    return region.dimension**2 * np.median(variances, axis=-1) / np.median(squares, axis=-1)
