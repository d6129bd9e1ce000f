"""The prior on node effects. They are independent of position, or they would take over the geometry's work."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import FloatArray
from rgg_graph.methods.likelihood.manifold.cells import Cells

# Under a power-law link, an inversion of the map and a trend in the effects cancel exactly, so the edges cannot choose.
_TREND_WEIGHT = 60.0
# During the search, a misplaced region could also make up for its place with effects, and stay there.
_REGION_WEIGHT = 12.0
# From this the variance can still grow again.
_LEAST_VARIANCE = 1e-3
# A log reach is free within this of its neighbours' mean, and beyond it meets this precision.
_FREE_REACH, _REACH_PRECISION = 0.5, 25.0


class EffectPrior:
    """A Gaussian with extra weight on the mean in each cell or, without cells, on a trend across the map."""

    def __init__(self, variance: float, points: FloatArray, cells: Cells | None) -> None:
        self.precision = 1 / variance
        if cells:
            blend = cells.matrix()
            self._patterns = sparse.csr_array(blend * np.sqrt(_REGION_WEIGHT / (blend.sum(axis=0) + np.float32(1e-6))))
        else:
            centred = (points - points.mean(axis=0)).astype(float)
            spread, axes = np.linalg.eigh(centred.T @ centred)
            used = spread > 1e-6 * spread[-1]
            self._patterns = (centred @ (axes[:, used] * np.sqrt(_TREND_WEIGHT / spread[used]))).astype(np.float32)

    def gradient(self, effects: FloatArray) -> FloatArray:
        centred = effects - effects.mean()
        return self.precision * (centred + self._patterns @ (centred @ self._patterns))

    def next_variance(self, effects: FloatArray, information: FloatArray, most: float = np.inf) -> float:
        """MacKay's update: the spread of the effects over the share of them that the data determine."""
        return float(
            np.clip(effects.var() / (information / (information + self.precision)).mean(), _LEAST_VARIANCE, most)
        )


class ReachPrior:
    """Keeps a reach from running off where few pairs were drawn. To smooth them all would even out the density."""

    precision = _REACH_PRECISION

    def __init__(self, adjacency: sparse.csr_array, reaches: FloatArray) -> None:
        self._around = adjacency @ reaches / np.diff(adjacency.indptr).astype(np.float32)

    def gradient(self, reaches: FloatArray) -> FloatArray:
        excess = reaches - self._around
        return self.precision * (excess - excess.clip(-_FREE_REACH, _FREE_REACH))
