"""Whether stored values are those of this fit. Another processor or release rounds, and so converges, differently."""

from collections.abc import Callable
from enum import Enum, auto

import numpy as np
from scipy.linalg import orthogonal_procrustes

from rgg_graph.core.arrays import BoolArray, FloatArray

# A distance between anchors has no standard error, and still differs by this share between processors.
_ROUNDING = 1e-9
# A gap of up to this many standard errors tells a user nothing.
_NEGLIGIBLE_GAP = 0.25
# On another processor, the same fit's median gap was 0.05 to 0.15 standard errors.
_LARGEST_DRIFT = 0.2
# Fewer gaps than this cannot show that a whole fit has drifted.
_FEWEST_GAPS = 100
# Drift has a long tail, which reached 16 medians on graphs of a few thousand nodes.
_MEDIANS_OF_DRIFT = 20
# In a large graph a few nodes settle in another place altogether: 4 values in 10,000 lay beyond that tail.
_MANY_GAPS, _SHARE_RESETTLED = 10_000, 1e-3
# An update leaves every value within its error, so all but a few that someone has changed since must be.
_LEAST_SHARE_HELD = 0.8


class Rule(Enum):
    """What a write does with a stored value that differs from the new one."""

    FILL = auto()  # stops, unless the two `agree`
    REPLACE = auto()
    FOLLOW = auto()  # replaces it if it is off by more than its error


def gaps_between(stored: FloatArray, new: FloatArray) -> FloatArray:
    """Return how far each row of values is from the other's."""
    gaps = np.abs(stored - new)
    return np.where(gaps < _ROUNDING * np.abs(new), 0, gaps).mean(axis=1)


def within_errors(stored: FloatArray, new: FloatArray, errors: FloatArray) -> BoolArray:
    """Return which stored values, or rows of values, are off by no more than their error. Infinity never is."""
    gaps = gaps_between(*(values.reshape(len(errors), -1 if len(errors) else 1) for values in (stored, new)))
    return np.isfinite(gaps) & (gaps <= errors)


def mostly_within_errors(stored: FloatArray, new: FloatArray, errors: FloatArray) -> bool:
    return bool(within_errors(stored, new, errors).mean() >= _LEAST_SHARE_HELD)


def in_stored_frame(points: FloatArray, stored: FloatArray, standard_errors: Callable[[], FloatArray]) -> FloatArray:
    """Return the points, turned or mirrored to meet the stored ones if need be. A little drift can turn a map."""
    both = np.isfinite(points + stored).all(axis=1)
    if both.sum() < _FEWEST_GAPS or agree(gaps_between(stored, points), standard_errors)[both].all():
        return points
    return points @ orthogonal_procrustes(points[both], stored[both])[0]


def agree(gaps: FloatArray, standard_errors: Callable[[], FloatArray]) -> BoolArray:
    """Return which stored values count as equal, given how far each is from the new one; NaN is never equal."""
    apart = gaps > 0
    if not apart.any():
        return gaps == 0
    with np.errstate(divide="ignore", invalid="ignore"):
        scaled = np.where(apart, gaps / standard_errors(), gaps)
    measured = np.isfinite(scaled)
    drifts = scaled[apart & measured]
    if len(drifts) < _FEWEST_GAPS or (drift := np.median(drifts)) > _LARGEST_DRIFT:
        return scaled <= _NEGLIGIBLE_GAP
    limit = max(_NEGLIGIBLE_GAP, _MEDIANS_OF_DRIFT * drift)
    resettled = len(drifts) >= _MANY_GAPS and np.mean(drifts > limit) <= _SHARE_RESETTLED
    return measured if resettled else scaled <= limit
