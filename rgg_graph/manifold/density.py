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
# Each node lies in about this many hulls, and takes its value from this many.
_COVERS, _OVERLAP = 4, 5
# A hull over more of a closed space than this does not lie flat.
_WIDEST_SHARE = 1 / 8
# Enough far pairs for the error that all distances share.
_FAR_PAIRS = 1000


class Estimate(NamedTuple):
    value: float
    error: float


def measure_density(region: Region, rng: Generator) -> tuple[Field, Estimate]:
    """Return the density at each node of the region, and its volume."""
    count, dimension, size = len(region.nodes), region.dimension, NEIGHBOURHOOD[region.dimension]
    sample = region.sample(_MOST_HULLS[dimension] * size // _COVERS, rng)
    size = int(np.clip(_WIDEST_SHARE * len(sample), size // 2, size))
    centres = sample[stratified(region.points[sample], _COVERS * len(sample) // size)]
    around = sample[cKDTree(region.points[sample]).query(region.points[centres], size)[1]]
    charts = _charts(region, around)
    volumes, inside = np.array([_hull(chart) for chart in charts]).T

    weights = blend(region.points, region.points[centres], _OVERLAP)
    room = weights @ (volumes / inside) * len(sample) / count
    stretches = _relative_variances(region, around[:, :1], around[:, size // 2 :])
    relative_errors = np.sqrt(weights @ (1 / inside + dimension**2 * stretches))

    volume, unit = room.sum(), _relative_variances(region, *rng.integers(count, size=(2, _FAR_PAIRS)))
    variance = (dimension * volume) ** 2 * unit + np.square(room).sum() * count / len(sample)
    return Field(1 / room, relative_errors / room), Estimate(float(volume), float(np.sqrt(variance)))


def _charts(region: Region, around: IntArray) -> FloatArray:
    """Return each neighbourhood laid out flat about its first node, so as to keep the volumes of balls."""
    dimension, radii = region.dimension, region.distances(around[:, :1], around)
    radii *= 1 - (dimension - 1) / (6 * (dimension + 2)) * region.rigid_curvature * radii**2
    return radii[:, :, None] * bearings(region.points[around], dimension)


def _hull(points: FloatArray) -> tuple[float, int]:
    """Return the volume of the convex hull, and the number of points inside it, at least 1."""
    if points.shape[1] == 1:
        return float(np.ptp(points)), len(points) - 2
    hull = ConvexHull(points, qhull_options="QJ")  # joggled, since the points of a lattice lie in rows
    return hull.volume, max(len(points) - len(hull.vertices), 1)


def _relative_variances(region: Region, first: IntArray, second: IntArray) -> FloatArray:
    """Return the squared relative error that the distances along the last axis share."""
    return region.shared_variances(first, second).sum(axis=-1) / np.square(region.distances(first, second)).sum(axis=-1)
