"""What a pair's log-odds cost, as tables that the predictor's kernels look up."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from rgg_graph.core.arrays import FloatArray
from rgg_graph.core.compiled import kernel

# Tables run from -_RANGE to _RANGE, beyond which float32 holds no difference, in _STEPS steps a unit.
_RANGE, _STEPS = 24, 8
LOGITS = np.arange(-_RANGE * _STEPS, _RANGE * _STEPS + 2) / _STEPS


class Family(NamedTuple):
    """Functions of the log-odds, at each of LOGITS.

    Attributes:
        absent: The slope of the loss that every pair pays, as if it were no edge.
        present: The slope of what an edge pays on top of that.
        information: The Fisher information.
        mean: The number of edges to expect.
    """

    absent: FloatArray
    present: FloatArray
    information: FloatArray
    mean: FloatArray


@cache
def bernoulli(kept: float) -> Family:
    """Each pair is an edge or not, and a share `kept` of the edges is seen. With weights on pairs it is binomial."""
    chance = expit(LOGITS)
    absent = kept * chance * (1 - chance) / (1 - kept * chance)
    return Family(*np.array([absent, chance - 1 - absent, absent * (1 - chance), kept * chance], np.float32))


_CHANCES = expit(LOGITS).astype(np.float32)
# For the level of an edge. The predictor adds these up at the level's two cuts, less at the cut-off.
ORDINAL = Family(0 * _CHANCES, _CHANCES, _CHANCES * (1 - _CHANCES), 0 * _CHANCES)


def absent_loss(logits: FloatArray) -> FloatArray:
    """Return what a pair pays for being no edge. An edge pays that, less its log-odds."""
    return np.logaddexp(0, logits)


@kernel
def look_up(table: FloatArray, logit: np.float32) -> np.float32:
    place = min(max(logit, np.float32(-_RANGE)), np.float32(_RANGE)) * np.float32(_STEPS) + np.float32(_RANGE * _STEPS)
    row = min(np.uint32(np.int32(place)), np.uint32(len(LOGITS) - 2))
    return table[row] + (place - np.float32(np.int32(place))) * (table[row + np.uint32(1)] - table[row])
