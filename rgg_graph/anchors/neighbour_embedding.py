"""Relax a map so that linked points attract and all others repel, as t-SNE and UMAP do. It keeps only what is near."""

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import kernel

# A fitted map is so good a start that these steps settle it. In each, a point is repelled by this many others.
_STEPS, _OTHERS = 150, 24
# In median links, squared: the range of both forces, and the core that keeps the repulsion finite.
_RANGE, _CORE = 4.0, 0.1
# Against the links' pull. UMAP's usual five negative samples, in this unit.
_REPULSION = 5 * _RANGE
_LONGEST_STEP = 2.0


def relaxed(points: FloatArray, links: sparse.csr_array) -> FloatArray:
    """Return the points, which are in a random order, after both forces have acted. `links` has weights both ways."""
    sources, targets = links.nonzero()
    points = points / (np.median(np.linalg.norm(points[sources] - points[targets], axis=1)) or 1.0)
    shares = links.data / links.sum(axis=1).repeat(np.diff(links.indptr))
    shifts = np.random.default_rng(0).integers(len(points), size=(_STEPS, _OTHERS))
    for step, others in enumerate(shifts):
        forces = _forces(points, links.indptr, links.indices, shares, others)
        points = points + (1 - step / _STEPS) * forces.clip(-_LONGEST_STEP, _LONGEST_STEP)
    return points


@kernel
def _forces(
    points: FloatArray, offsets: IntArray, linked: IntArray, shares: FloatArray, shifts: IntArray
) -> FloatArray:
    count, axes = points.shape
    forces = np.zeros_like(points)
    for point in range(count):
        for entry in range(offsets[point] - len(shifts), offsets[point + 1]):
            repels = entry < offsets[point]
            other = (point + shifts[entry - offsets[point]]) % count if repels else linked[entry]
            square = 0.0
            for axis in range(axes):
                square += (points[other, axis] - points[point, axis]) ** 2
            pull = -_REPULSION / len(shifts) / (_CORE + square) if repels else shares[entry]
            pull /= 1 + square / _RANGE
            for axis in range(axes):
                forces[point, axis] += pull * (points[other, axis] - points[point, axis])
    return forces
