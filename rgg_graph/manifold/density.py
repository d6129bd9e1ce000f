"""How many nodes a unit of volume holds, and the volume that they fill.

Around a landmark, the nearest nodes are laid out flat. Given their convex hull, the number strictly inside it is Poisson
with a mean of the density times the hull's volume. Unlike a count in a ball, that also holds at a boundary.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial import ConvexHull, cKDTree

from rgg_graph.core.arrays import FloatArray
from rgg_graph.manifold.landmarks import Field, blend, stratified
from rgg_graph.manifold.regions import Region
from rgg_graph.methods.likelihood.manifold.cells import subsample

# By dimension, the nodes in a hull: enough that some dozens lie inside. And the most hulls, which soon grow dear.
_HULL_SIZES = {1: 48, 2: 64, 3: 96, 4: 128, 5: 160}
_MOST_HULLS = {1: 4000, 2: 4000, 3: 1000, 4: 200, 5: 50}
MOST_DIMENSIONS = max(_HULL_SIZES)
# Each node lies in about this many hulls, and takes its value from this many.
_COVERS, _OVERLAP = 4, 5


class Estimate(NamedTuple):
    value: float
    error: float


def measure_density(region: Region, rng: Generator) -> tuple[Field, Estimate]:
    """Return the density at each node of the region, and its volume."""
    count, dimension = len(region.nodes), region.dimension
    size = min(_HULL_SIZES[dimension], count // 2)
    sample = subsample(np.arange(count), _MOST_HULLS[dimension] * size // _COVERS, rng)
    points = region.points[sample]
    centres = stratified(points, _COVERS * len(sample) // size)
    around = cKDTree(points).query(points[centres], size)[1]
    volumes, inside = np.array([_hull(chart) for chart in _flattened(points[around], dimension)]).T
    weights = blend(region.points, points[centres], _OVERLAP)
    room = weights @ (volumes / np.maximum(inside, 1)) * len(sample) / count
    rim = sample[around[:, size // 2 :]], sample[centres, None]
    stretch = region.shared_variances(*rim).mean(axis=1) / np.square(region.distances(*rim)).mean(axis=1)
    relative = np.sqrt(weights @ (1 / np.maximum(inside, 1) + dimension**2 * stretch))
    far = rng.integers(count, size=(2, 1000))
    unit = region.shared_variances(*far).sum() / np.square(region.distances(*far)).sum()
    volume = float(room.sum())
    return Field(1 / room, relative / room), Estimate(
        volume, volume * float(np.sqrt(dimension**2 * unit + 1 / len(sample)))
    )


def _flattened(patches: FloatArray, dimension: int) -> FloatArray:
    """Return each patch in its tangent space, with every point as far from the first as it was."""
    offsets = patches - patches[:, :1]
    centred = offsets - offsets.mean(axis=1, keepdims=True)
    flat = offsets @ np.linalg.eigh(centred.mT @ centred)[1][:, :, -dimension:]
    lengths, shadows = (np.linalg.norm(rows, axis=2, keepdims=True) for rows in (offsets, flat))
    return flat * np.divide(lengths, shadows, out=np.ones_like(lengths), where=shadows > 0)


def _hull(points: FloatArray) -> tuple[float, int]:
    """Return the volume of the convex hull, and the number of points inside it."""
    if points.shape[1] == 1:
        return float(np.ptp(points)), len(points) - 2
    hull = ConvexHull(points, qhull_options="QJ")
    return hull.volume, len(points) - len(hull.vertices)
