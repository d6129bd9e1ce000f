"""Counts on maps that break the model as real networks do."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from benchmarks.cases import Case, largest
from rgg_graph.simulation.spaces import Box

_NODES, _DEGREE = 1200, 40


def _flows(points: np.ndarray, felt: np.ndarray, masses: np.ndarray, rng: np.random.Generator) -> Case:
    """Draw counts that fall as the fourth power of the `felt` distance, beyond that to a near neighbour."""
    masses = masses * rng.lognormal(0, 0.6, len(points))
    near = np.median(np.sort(felt)[:, 8])
    means = np.triu(np.outer(masses, masses) / (1 + (felt / near) ** 2) ** 2 * rng.lognormal(0, 0.5, felt.shape), 1)
    size = 1.0
    for _ in range(12):
        size *= _DEGREE * len(points) / 2 / -np.expm1(-size * means).sum()
    counts = sparse.csr_array(rng.poisson(size * means).astype(float))
    return largest(Case(counts + counts.T, points, Box(2), {}))


def _trend(rng: np.random.Generator) -> Case:
    points = rng.random((_NODES, 2))
    return _flows(points, cdist(points, points), np.exp(2 * points[:, 0]), rng)


def _reach(rng: np.random.Generator) -> Case:
    towns = rng.uniform(0.2, 0.8, (4, 2))[rng.integers(4, size=_NODES // 2)]
    points = np.vstack([rng.random((_NODES // 2, 2)), rng.normal(towns, 0.04)])
    gaps = cdist(points, points)
    reaches = np.sqrt(np.sort(gaps)[:, 30])  # halfway to a nearest-neighbour graph
    return _flows(points, gaps / np.sqrt(np.outer(reaches, reaches)), np.ones(_NODES), rng)


def _corridors(rng: np.random.Generator) -> Case:
    along, across, upright = rng.random(_NODES), 0.06 * rng.random(_NODES), rng.random((_NODES, 1)) < 0.5
    points = np.where(upright, np.column_stack([across, along]), np.column_stack([along, across]))
    return _flows(points, cdist(points, points, "cityblock"), np.ones(_NODES), rng)


def _barrier(rng: np.random.Generator) -> Case:
    points = rng.random((_NODES, 2))
    bank = points[:, 0] < 0.5
    return _flows(points, cdist(points, points) + 0.1 * (bank[:, None] != bank), np.ones(_NODES), rng)


MISFITS: dict[str, Callable[[np.random.Generator], Case]] = {
    "Popularity that trends across the map": _trend,
    "Reach that follows the density": _reach,
    "Two corridors": _corridors,
    "A barrier": _barrier,
}
