"""Curvature from the distances within patches.

In constant curvature k, the matrix of cos(sqrt(k) * distance) has rank dimension + 1. Each patch gets the k that comes
nearest to that, by Gauss-Newton steps. Wider patches have less noise, so they grow until the curvature varies in them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.random import Generator
from scipy.special import factorial

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.manifold.landmarks import Field, blend, stratified
from rgg_graph.manifold.regions import Region

# The shares of the nodes that a patch may span. A fitted surface has no finer detail, however many nodes it has, and
# wider patches would meet themselves round a torus.
_SHARES = (0.03, 0.06, 0.12, 0.24)
# Where the curvature is constant, twice the share halves the misfit. Patches grow while it falls at least to this.
_FALL = 0.8
# So many patches average out the luck of which nodes each takes from the sample; more nodes in each gained little.
_MOST_PATCHES, _NODES_A_PATCH, _SAMPLE = 400, 32, 3000
# A small graph gets a patch for this many nodes, which keeps the time below the fit's.
_NODES_A_LANDMARK = 20
_OVERLAP, _STEPS = 5, 3
# The parts of a standard error, fitted to simulations so that 1.96 of them cover about 95 % of the true values.
_NOISE_WEIGHT, _MISFIT_WEIGHT = 0.35, 0.55
# A rigid shape is kept until a curved one leads clearly, so it can hide twice as much.
_RIGID_WEIGHT = 2 * _NOISE_WEIGHT
# (1 - cos(sqrt(x))) / x as a series, which holds for either sign.
_SERIES = (-1.0) ** np.arange(8) / factorial(2 * np.arange(8) + 2)


class Patches(NamedTuple):
    """Each patch's curvature; and how much curvature its misfit amounts to, and the errors of its distances."""

    curvatures: FloatArray
    misfits: FloatArray
    noises: FloatArray

    @property
    def field(self) -> Field:
        return Field(self.curvatures, np.hypot(_NOISE_WEIGHT * self.noises, _MISFIT_WEIGHT * self.misfits))


def measure_curvature(region: Region, rng: Generator) -> Field:
    """Return the curvature at each node. That of a rigid shape is the model's, with the error of the widest patches."""
    sample = region.sample(_SAMPLE, rng)
    centres = sample[stratified(region.points[sample], min(_MOST_PATCHES, len(region.nodes) // _NODES_A_LANDMARK))]
    by_distance = sample[np.argsort(region.distances(centres[:, None], sample), axis=1)]
    sizes = sorted({max(int(share * len(sample)), _NODES_A_PATCH) for share in _SHARES})
    if region.shape == "curved":
        found = _surest(_fitted(region, by_distance[:, :size]) for size in sizes)
    else:
        noises = _fitted(region, by_distance[:, : sizes[-1]]).noises
        found = Field(np.full_like(noises, region.rigid_curvature), _RIGID_WEIGHT * noises)
    weights = blend(region.points, region.points[centres], _OVERLAP)
    return Field(weights @ found.values, weights @ found.errors)


def _surest(ever_wider: Iterator[Patches]) -> Field:
    """Widen all patches while their misfits fall, and keep at each landmark the width with the least error."""
    last = next(ever_wider)
    found = last.field
    for patches in ever_wider:
        if patches.misfits.mean() > _FALL * last.misfits.mean():
            break
        last, found = patches, Field(*np.where(patches.field.errors < found.errors, patches.field, found))
    return found


def _fitted(region: Region, balls: IntArray) -> Patches:
    """Fit some nodes of each ball, which lists its own from the centre outwards."""
    nodes = balls[:, np.linspace(0, balls.shape[1] - 1, _NODES_A_PATCH).astype(int)]
    distances = region.distances(nodes[:, :, None], nodes[:, None])
    curvatures, misfits, leverage = constant_curvatures(distances, region.dimension)
    variances = region.shared_variances(nodes[:, :1], nodes).mean(axis=1) * np.square(distances[:, 0]).mean(axis=1)
    return Patches(curvatures, misfits, np.sqrt(variances) / leverage)


def constant_curvatures(distances: FloatArray, dimension: int) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the curvature that best fits each matrix of distances, and the curvature that the misfit amounts to.

    The third array is how far a unit of curvature moves the entries of the Gram matrix.
    """
    curvatures, most = np.zeros(len(distances)), np.square(np.pi / distances.max(axis=(1, 2)))
    nudge = most * np.sqrt(np.finfo(float).eps)
    for _ in range(_STEPS):
        gram = _gram(distances, curvatures)
        tangents = np.linalg.eigh(gram)[1][:, :, -dimension:]
        across = np.eye(gram.shape[1]) - tangents @ tangents.mT
        slopes = across @ (_gram(distances, curvatures + nudge) - gram) @ across / nudge[:, None, None]
        residuals, leverage = across @ gram @ across, np.sqrt(np.square(slopes).mean(axis=(1, 2)))
        steps = -(residuals * slopes).mean(axis=(1, 2)) / leverage**2
        curvatures = np.clip(curvatures + steps, -most, most)  # a rounder sphere could not hold the patch
    misfits = np.sqrt(np.square(residuals + steps[:, None, None] * slopes).mean(axis=(1, 2))) / leverage
    return curvatures, misfits, leverage


def _gram(distances: FloatArray, curvatures: FloatArray) -> FloatArray:
    """Return inner products in the tangent space at each patch's middle. At curvature 0 this is classical scaling."""
    bend, squares = curvatures[:, None, None], np.square(distances)
    halves = squares * polyval(bend * squares, _SERIES)
    mean = halves.mean(axis=(1, 2), keepdims=True)
    rows = halves.mean(axis=2, keepdims=True) - mean
    return mean + rows + rows.mT - halves - bend * rows * rows.mT / (1 - bend * mean)
