"""Weights as levels on an ordered scale. Only their order counts, so no change of unit changes a level."""

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from rgg_graph.core.arrays import FloatArray, IntArray

# A level is a byte. 0 is no edge, as in any sparse matrix.
UNKNOWN, WEAKEST, LEVELS = 1, 2, 256
# Levels are evenly spaced in the log-odds of a weaker edge, so they are finest at the ends, where the weights spread.
_SHARES = expit(np.linspace(-7, 7, LEVELS - WEAKEST - 1))
# This many weights place even the outermost levels.
_MOST_SORTED = 200_000
# For a start, about so many of a node's strongest edges count alike: fewer would fall apart into clumps. The others
# fade as this power of their rank, so that however many there are, they do not outweigh those.
_STRONGEST_A_NODE, _POWER = 8, 1.5


def tops_of(strengths: FloatArray) -> FloatArray:
    """Return the greatest strength at each level but the last."""
    known = strengths[~np.isnan(strengths)]
    some = np.sort(known[:: 1 + len(known) // _MOST_SORTED])
    return np.unique(some[(_SHARES * len(some)).astype(int)]) if len(some) else some


def levels_of(strengths: FloatArray, tops: FloatArray | None = None) -> IntArray:
    """Return the level of each strength, UNKNOWN for NaN. Equal strengths have one level."""
    tops = tops_of(strengths) if tops is None else tops
    return np.where(np.isnan(strengths), UNKNOWN, WEAKEST + np.searchsorted(tops, strengths)).astype(np.uint8)


def lengths_of(levels: IntArray, values: FloatArray) -> FloatArray | None:
    """Return the mean of the values at each level, over the median; None if they cannot be lengths."""
    known = np.isfinite(values)
    levels, values = levels[known], values[known]
    if values.min() < 0 or not (unit := np.median(values)):
        return None
    lengths = np.bincount(levels, values / unit, LEVELS) / np.maximum(np.bincount(levels, minlength=LEVELS), 1)
    lengths[UNKNOWN] = 1
    return lengths.astype(np.float32)


def shares_below(levels: IntArray) -> FloatArray:
    """Return the share of the known weights that are below each level, and below the one past the last."""
    counts = np.bincount(levels, minlength=LEVELS) * (np.arange(LEVELS) >= WEAKEST)
    return np.r_[0, np.cumsum(counts)] / max(counts.sum(), 1)


def scores_of(shares: FloatArray) -> FloatArray:
    """Return the log-odds that another edge is weaker than one of each level; 0 for an unknown weight."""
    return np.where(np.diff(shares) > 0, logit((shares[:-1] + shares[1:]) / 2), 0).astype(np.float32)


def as_strengths(levels: sparse.csr_array) -> sparse.csr_array:
    """Count each edge by a power of its rank, with a mean of 1."""
    stronger = expit(-scores_of(shares_below(levels.data)))
    strengths = (stronger + _STRONGEST_A_NODE * levels.shape[0] / levels.nnz) ** -_POWER
    strengths = strengths.astype(np.float32)[levels.data]
    return sparse.csr_array((strengths / strengths.mean(), levels.indices, levels.indptr), levels.shape)
