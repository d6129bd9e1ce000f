"""Curvature from the distances within patches.

In constant curvature k, the matrix of cos(sqrt(k) * distance) has rank dimension + 1. Each patch gets the k that comes
nearest to that, by Gauss-Newton steps.
"""

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray
from rgg_graph.manifold.landmarks import Field, blend, stratified
from rgg_graph.manifold.regions import Region
from rgg_graph.methods.likelihood.manifold.cells import subsample

_PATCH_SHARE = 0.05
_PATCHES, _NODES_A_PATCH, _OVERLAP, _STEPS = 200, 40, 6, 3
_SAMPLE = 1500


def measure_curvature(region: Region, rng: Generator) -> Field:
    count = len(region.nodes)
    sample = subsample(np.arange(count), _SAMPLE, rng)
    centres = sample[stratified(region.points[sample], _PATCHES)]
    order = np.argsort(region.distances(centres[:, None], sample), axis=1)
    size = max(_NODES_A_PATCH, int(_PATCH_SHARE * len(sample)))
    patches = sample[order[:, np.linspace(0, size - 1, _NODES_A_PATCH).astype(int)]]
    distances = region.distances(patches[:, :, None], patches[:, None])
    values = best_curvatures(distances, region.dimension)
    shared = region.shared_variances(patches[:, :1], patches).mean(axis=1)
    errors = 6 * np.sqrt(shared) / np.square(distances[:, 0]).mean(axis=1) ** 1.5
    if region.shape in ("flat", "torus"):
        values[:] = 0
    weights = blend(region.points, region.points[patches].mean(axis=1), _OVERLAP)
    return Field(weights @ values, weights @ errors)


def best_curvatures(distances: FloatArray, dimension: int) -> FloatArray:
    curvatures = np.zeros(len(distances))
    widest = distances.max(axis=(1, 2))
    for _ in range(_STEPS):
        gram = _gram(distances, curvatures)
        step = 1e-4 / widest**2
        slope = (_gram(distances, curvatures + step) - gram) / step[:, None, None]
        tangents = np.linalg.eigh(gram)[1][:, :, -dimension:]
        across = np.eye(gram.shape[1]) - tangents @ tangents.mT
        residual, slope = across @ gram @ across, across @ slope @ across
        curvatures -= (residual * slope).sum(axis=(1, 2)) / np.square(slope).sum(axis=(1, 2))
        curvatures = np.clip(curvatures, -((np.pi / widest) ** 2) * 4, (np.pi / widest) ** 2)
    return curvatures


def _gram(distances: FloatArray, curvatures: FloatArray) -> FloatArray:
    k = curvatures[:, None, None]
    halves = np.square(distances * np.sinc(np.sqrt(k + 0j) * distances / (2 * np.pi)).real) / 2
    mean = halves.mean(axis=(1, 2), keepdims=True)
    rows = halves.mean(axis=2, keepdims=True) - mean
    return mean + rows + rows.mT - halves - k * rows * rows.mT / (1 - k * mean)
