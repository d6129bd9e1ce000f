"""The learned link: the log-odds of an edge as a falling spline of distance."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from rgg_graph.core.arrays import FloatArray
from rgg_graph.core.compiled import kernel
from rgg_graph.methods.likelihood.model.family import absent_loss
from rgg_graph.methods.likelihood.model.newton import minimise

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
# Prior precision of the log-odds at distance 0, which a hard cutoff would send to infinity.
_LEVEL_PRECISION = 0.05
# An edge is stretched if it is beyond the second of these quantiles by this many times the gap between them.
_LONG_EDGES, _FENCE = (0.7, 0.9), 2.0
# In nats a median edge, growing as the square of the stretch up to this. Much more would make the descent unsteady.
_PULL, _MOST_TAUT = 16.0, 2.0
# Higher odds change no fit. There is no lowest: a link that went flat would let go of an edge that is stretched.
_HIGHEST_LOGIT = 12.0


@kernel
def bin_of(square: np.float32) -> np.uint32:
    """Return the bin of a squared distance. Even NaN gets one, so that no kernel reads outside a table."""
    return min(np.uint32((np.float32(square + _OFFSET).view(np.int32) >> _SHIFT) - _FIRST), np.uint32(BINS - 1))


@dataclass(frozen=True, eq=False)
class LearnedLink:
    """Log-odds at each of DISTANCES, for two nodes of no effect."""

    logits: FloatArray

    def __call__(self, distances: FloatArray) -> FloatArray:
        return np.interp(distances, DISTANCES, self.logits)

    def slopes(self, distances: FloatArray) -> FloatArray:
        """Return the slope over the next quarter of each distance, which evens out the spline's knots."""
        return (self(1.25 * distances) - self(distances)) / (0.25 * distances)

    def rescaled(self, unit: float, shift: float) -> LearnedLink:
        """Return the link for distances in this unit, and for effects that are each less by `shift`."""
        return LearnedLink(self(DISTANCES * unit) + 2 * shift)

    def without_tail(self, lengths: FloatArray) -> LearnedLink:
        """Return the link that falls steeply beyond the usual `lengths` of edges, and so pulls a stretched one in."""
        long, longer = np.quantile(lengths, _LONG_EDGES)
        stretch = DISTANCES[1:] / (longer + _FENCE * (longer - long))
        # Under a steady pull, one edge would take up all of a strain.
        falls = np.minimum(
            np.diff(self.logits), -_PULL * (stretch > 1) * stretch.clip(max=_MOST_TAUT) ** 2 * np.diff(DISTANCES)
        )
        return LearnedLink(self.logits[0] + np.r_[0, np.cumsum(falls)])

    @cached_property
    def lines(self) -> FloatArray:
        """Each bin's intercept and slope in the squared distance, for kernels."""
        slopes = np.diff(self.logits) / np.diff(SQUARES)
        return np.column_stack([self.logits[:-1] - slopes * SQUARES[:-1], slopes]).astype(np.float32)


def fit_link(edge_counts: FloatArray, pair_counts: FloatArray, offsets: FloatArray, start: LearnedLink) -> LearnedLink:
    """Logistic regression of edges among pairs, both counted by each of DISTANCES and each of `offsets`."""
    bins, columns = np.nonzero((pair_counts > 0) | (edge_counts > 0))
    pairs, offsets = np.maximum(pair_counts, edge_counts)[bins, columns], offsets[columns]
    edges = edge_counts.sum(axis=1)
    basis = falling_basis(edges)
    prior = 1e-4 * np.eye(basis.shape[1])
    prior[1:, 1:] += _STIFFNESS * smoothness(len(prior) - 1)
    prior[0, 0] = _LEVEL_PRECISION

    def loss(coefficients: FloatArray) -> float:
        logits = basis @ coefficients
        return pairs @ absent_loss(logits[bins] + offsets) - edges @ logits + coefficients @ prior @ coefficients / 2

    def derivatives(coefficients: FloatArray) -> tuple[FloatArray, FloatArray]:
        chance = expit((basis @ coefficients)[bins] + offsets)
        means, variances = (np.bincount(bins, pairs * share, len(basis)) for share in (chance, chance * (1 - chance)))
        return basis.T @ (means - edges) + prior @ coefficients, (basis.T * variances) @ basis + prior

    weighted = basis.T * (edges + 1e-3 * (np.bincount(bins, minlength=len(basis)) > 0))
    first = np.linalg.solve(weighted @ basis + prior, weighted @ start.logits)
    coefficients = minimise(loss, derivatives, first, np.arange(len(first)) > 0)
    return LearnedLink(np.minimum(basis @ coefficients, _HIGHEST_LOGIT))


def smoothness(count: int) -> FloatArray:
    """Return the quadratic form that sums the squared changes from each of some slopes to the next."""
    changes = np.diff(np.eye(count), axis=0)
    return changes.T @ changes


def falling_basis(edges_by_bin: FloatArray) -> FloatArray:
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
