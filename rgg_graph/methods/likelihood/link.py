"""The learned link: the log-odds of an edge as a falling spline of distance."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from rgg_graph.core.arrays import FloatArray
from rgg_graph.core.compiled import kernel

# The link is tabulated on the float32 numbers with four bits of mantissa, so a squared distance finds its bin by a
# shift. With a typical edge of length 1, the bins are about 2 % wide and reach from 0.016 to 4,000.
BINS = 512
_OFFSET = np.float32(2.0**-8)
_SHIFT = 19
_FIRST = int(_OFFSET.view(np.int32)) >> _SHIFT
SQUARES = ((np.arange(BINS + 1, dtype=np.int32) + _FIRST) << _SHIFT).view(np.float32) - _OFFSET
DISTANCES = np.sqrt(SQUARES.astype(float))
FARTHEST_SQUARE = np.float32(SQUARES[-1] * 0.999)

# The spline's knots, as quantiles of the edges' lengths.
_KNOT_QUANTILES = (0.03, 0.12, 0.3, 0.5, 0.7, 0.85, 0.94, 0.98, 0.995)
# Prior precision of the change in slope from knot to knot: with no data, the link goes on as a power law.
_STIFFNESS = 0.02
LOWEST_LOGIT, HIGHEST_LOGIT = -30.0, 12.0


@kernel
def bin_of(square: np.float32) -> np.uint32:
    """Return the bin of a squared distance. Even NaN gets one, so that no kernel reads outside a table."""
    return min(np.uint32((np.float32(square + _OFFSET).view(np.int32) >> _SHIFT) - _FIRST), np.uint32(BINS - 1))


@dataclass(frozen=True, eq=False)
class LearnedLink:
    """Log-odds at each of DISTANCES, for two nodes of no special pull."""

    logits: FloatArray

    def __call__(self, distances: FloatArray) -> FloatArray:
        return np.interp(distances, DISTANCES, self.logits)

    @cached_property
    def lines(self) -> FloatArray:
        """Each bin's intercept and slope in the squared distance, for kernels."""
        slopes = np.diff(self.logits) / np.diff(SQUARES)
        return np.column_stack([self.logits[:-1] - slopes * SQUARES[:-1], slopes]).astype(np.float32)


def fit_link(
    bins: FloatArray, offsets: FloatArray, edges: FloatArray, pairs: FloatArray, start: LearnedLink
) -> LearnedLink:
    """Logistic regression of `edges` among `pairs`, counted in cells that each have a distance bin and an offset."""
    basis = _basis(np.bincount(bins, edges, BINS + 1))
    design = basis[bins]
    change = np.diff(np.eye(basis.shape[1])[1:], axis=0)
    prior = _STIFFNESS * change.T @ change + 1e-4 * np.eye(basis.shape[1])
    prior[0, 0] = 0.05

    def loss(coefficients: FloatArray) -> float:
        logits = design @ coefficients + offsets
        return pairs @ np.logaddexp(0, logits) - edges @ logits + coefficients @ prior @ coefficients / 2

    weighted = design.T * (edges + 1e-3)
    coefficients = np.linalg.solve(weighted @ design + prior, weighted @ start.logits[bins])
    coefficients[1:] = np.maximum(coefficients[1:], 0)
    current = loss(coefficients)
    for _ in range(40):
        chance = expit(design @ coefficients + offsets)
        gradient = design.T @ (pairs * chance - edges) + prior @ coefficients
        hessian = (design.T * (pairs * chance * (1 - chance))) @ design + prior
        step = _step_keeping_slopes(coefficients, gradient, hessian)
        while (trial := loss(coefficients + step)) > current and np.abs(step).max() > 1e-6:
            step /= 2
        coefficients, gain, current = coefficients + step, current - trial, trial
        if gain < 0.02:
            break
    return LearnedLink(np.clip(basis @ coefficients, LOWEST_LOGIT, HIGHEST_LOGIT))


def _basis(edges_by_bin: FloatArray) -> FloatArray:
    """Return a constant, then falling curves whose slopes in log distance are hat functions."""
    share = np.cumsum(edges_by_bin) / edges_by_bin.sum()
    median = max(DISTANCES[np.searchsorted(share, 0.5)], DISTANCES[2])
    axis = np.log1p(DISTANCES / (0.5 * median))
    knots = np.unique(np.r_[0, axis[np.searchsorted(share, _KNOT_QUANTILES)]])
    knots = np.r_[knots, knots[-1] + 0.4, knots[-1] + 1.2]
    middles = (axis[1:] + axis[:-1]) / 2
    hats = np.column_stack([np.interp(middles, knots, row) for row in np.eye(len(knots))])
    falls = np.vstack([np.zeros(len(knots)), np.cumsum(hats * np.diff(axis)[:, None], axis=0)])
    return np.column_stack([np.ones(len(axis)), -falls])


def _step_keeping_slopes(coefficients: FloatArray, gradient: FloatArray, hessian: FloatArray) -> FloatArray:
    """Return a Newton step that leaves no slope negative."""
    bounded = np.arange(len(gradient)) > 0
    held = bounded & (coefficients <= 0) & (gradient > 0)
    while True:
        step = np.where(held, -coefficients, 0)
        free = ~held
        step[free] = -np.linalg.solve(hessian[np.ix_(free, free)], (gradient + hessian @ step)[free])
        crossing = bounded & free & (coefficients + step < 0)
        if not crossing.any():
            return step
        room = np.where(crossing, coefficients / np.maximum(-step, 1e-300), np.inf)
        held[room.argmin()] = True
