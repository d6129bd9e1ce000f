"""Gaussian-process regression from one layout of the nodes to the anchors' positions."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from rgg_graph.anchors.cells import some_of
from rgg_graph.core.arrays import FloatArray

# The reach of the warp, in median distances from the layout's middle. Shorter and longer ones added nothing.
_REACHES = (1.0, 4.0)
# The variance of a linear trend beside the warp: none where the layout only tells what is near, or a large one.
_TRENDS = (0.0, 3.0)
# The variance of an anchor's own error, from a map that is exact to one that is mostly noise.
_NUGGETS = np.geomspace(1e-7, 3, 18)
# The variance of the map's offset, which is as good as free.
_OFFSET = 100.0
# Real errors have heavier tails than the likelihood's, so it counts for this share.
_TRUST = 0.35
# A choice with less than this share of the best one's weight is not worth computing at every node.
NEGLIGIBLE = 0.02
# This many nodes tell a layout's middle and size.
_SAMPLE = 4096


def standardised(layout: FloatArray) -> FloatArray:
    """Return a layout whose middle is at 0, and whose median distance from there is 1."""
    some = layout[some_of(len(layout), _SAMPLE)].astype(float)
    middle = np.median(some, axis=0)
    spreads = np.linalg.norm(some - middle, axis=1)
    # Where most nodes nearly coincide, the median alone would put the others beyond any reach.
    return (layout - middle) / (max(np.median(spreads), 0.01 * spreads.mean()) or 1.0)


def _warp(gaps: FloatArray, reach: float) -> FloatArray:
    """The Matérn 3/2 kernel, scaled so that its slopes are alike for every reach."""
    steps = gaps * (-np.sqrt(3) / reach)
    values = np.exp(steps)
    values *= np.subtract(1, steps, out=steps)
    values *= 1 + reach**2 / 3
    return values


class _Kernel(NamedTuple):
    """A kernel, solved for every nugget. Arrays other than `axes` have the nuggets first.

    Attributes:
        axes: The eigenvectors of the kernel among the anchors.
        precisions: The inverse eigenvalues, nugget included.
        loads: The weight of each anchor's kernel in a prediction.
        variance: The factor that takes the kernel to the anchors' unit, squared.
    """

    reach: float
    trend: float
    axes: FloatArray
    precisions: FloatArray
    loads: FloatArray
    variance: FloatArray
    evidence: FloatArray

    @classmethod
    def solve(cls, sites: FloatArray, offsets: FloatArray, dimension: int, reach: float, trend: float) -> _Kernel:
        strengths, axes = np.linalg.eigh(_warp(cdist(sites, sites), reach) + trend * sites @ sites.T + _OFFSET)
        precisions, turned = 1 / (np.maximum(strengths, 0) + _NUGGETS[:, None]), axes.T @ offsets
        freedom = dimension * (len(sites) - 1)
        variance = precisions @ np.square(turned).sum(axis=1) / freedom + np.finfo(float).tiny
        evidence = (dimension * np.log(precisions).sum(axis=1) - freedom * np.log(variance)) / 2
        return cls(reach, trend, axes, precisions, axes @ (precisions[:, :, None] * turned), variance, evidence)

    @property
    def left_out_variances(self) -> FloatArray:
        return 1 / (self.precisions @ np.square(self.axes).T)


@dataclass(frozen=True, eq=False)
class Process:
    """The mean over kernels and nuggets, weighted by their marginal likelihood.

    Attributes:
        sites: The anchors in the layout.
        middle: The mean of their true points.
        loads: For each reach, the weight of each anchor's warp.
        slope: The linear part.
        residuals: Each anchor's true point, less where the others put it.
        likeliest: The likeliest kernel, which alone gives the variances.
        nugget: The number of its likeliest nugget.
    """

    sites: FloatArray
    middle: FloatArray
    loads: dict[float, FloatArray]
    slope: FloatArray
    residuals: FloatArray
    likeliest: _Kernel
    nugget: int

    @classmethod
    def fit(cls, sites: FloatArray, points: FloatArray, dimension: int) -> Process:
        """`points` may have more axes than their `dimension`, as the Earth's have."""
        middle = points.mean(axis=0)
        kernels = [_Kernel.solve(sites, points - middle, dimension, *each) for each in product(_REACHES, _TRENDS)]
        evidence = np.array([kernel.evidence for kernel in kernels])
        weights = np.exp(_TRUST * (evidence - evidence.max()))
        weights[weights.sum(axis=1) < NEGLIGIBLE * weights.sum(axis=1).max()] = 0
        loads: dict[float, FloatArray] = {}
        slope, residuals = np.zeros((sites.shape[1], points.shape[1])), np.zeros_like(points)
        for kernel, shares in zip(kernels, weights / weights.sum(), strict=True):
            if shares.any():
                load = np.tensordot(shares, kernel.loads, 1)
                loads[kernel.reach] = loads.get(kernel.reach, 0) + load
                slope += kernel.trend * sites.T @ load
                middle = middle + _OFFSET * load.sum(axis=0)
                residuals += np.tensordot(shares, kernel.loads * kernel.left_out_variances[:, :, None], 1)
        best, nugget = np.unravel_index(weights.argmax(), weights.shape)
        return cls(sites, middle, loads, slope, residuals, kernels[best], int(nugget))

    @property
    def own_variance(self) -> float:
        """The variance along an axis that each node has by itself, whatever is known of those around it."""
        return float(self.likeliest.variance[self.nugget] * _NUGGETS[self.nugget])

    @property
    def left_out_variances(self) -> FloatArray:
        """The variance that `predict` would give each anchor, if it were none."""
        return self.likeliest.variance[self.nugget] * self.likeliest.left_out_variances[self.nugget]

    @cached_property
    def usual_variance(self) -> float:
        return float(np.median(self.left_out_variances))

    def predict(self, layout: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the points of some nodes, and the variance of each one's error along an axis."""
        gaps, kernel = cdist(layout, self.sites), self.likeliest
        warps = {reach: _warp(gaps, reach) for reach in self.loads}
        means = self.middle + layout @ self.slope + sum(warps[reach] @ load for reach, load in self.loads.items())
        across = warps[kernel.reach] + (kernel.trend * layout @ self.sites.T + _OFFSET)
        prior = _warp(np.zeros(1), kernel.reach) + kernel.trend * np.square(layout).sum(axis=1) + _OFFSET
        unexplained = prior - np.square(across @ kernel.axes) @ kernel.precisions[self.nugget]
        return means, kernel.variance[self.nugget] * np.maximum(unexplained, 0) + self.own_variance
