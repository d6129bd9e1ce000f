"""Limited-memory BFGS that needs gradients only."""

from collections import deque
from collections.abc import Callable

import numpy as np

from rgg_graph.core.arrays import FloatArray

_MEMORY = 5  # steps remembered: more gain nothing within a round
# In standard errors. The trapezoid rule can be fooled by a step far beyond where the pairs were sampled.
_LONGEST_STEP = 60.0
_LONGER_IF_SOFT = 5  # a soft move takes nodes far, but their neighbours with them


def descend(
    gradient_at: Callable[[FloatArray], FloatArray], soft: FloatArray, sweeps: int, enough: float
) -> FloatArray:
    """Descend from zero, in coordinates scaled so that the Hessian is near the identity, but for the `soft` rows.

    Stops after `sweeps` gradients, or once two steps in a row gain less than `enough` each. Gains come from the
    trapezoid rule, which costs nothing, while a float32 sum of the loss itself would be slow and too coarse.
    """
    place: FloatArray = np.zeros(soft.shape[1], np.float32)
    idle = 0
    gradient = gradient_at(place)
    history: deque[tuple[FloatArray, FloatArray, float]] = deque(maxlen=_MEMORY)
    step = -0.5 * _preconditioned(gradient, soft)
    for _ in range(sweeps - 1):
        step *= min(1.0, _LONGEST_STEP * (_LONGER_IF_SOFT if len(soft) else 1) / max(float(np.abs(step).max()), 1e-30))
        trial = gradient_at(place + step)
        before, after = float(gradient @ step), float(trial @ step)
        if before >= 0:
            break
        if not after < -0.8 * before:
            step *= max(0.1, before / (before - after)) if np.isfinite(after) else 0.1
            continue
        if after - before > -0.05 * before:
            history.append((step, trial - gradient, after - before))
        gain = -(before + after) / 2
        place, gradient, idle = place + step, trial, idle + 1 if gain < enough else 0
        if idle == 2:
            break
        step = _direction(gradient, history, soft)
    return place


def _preconditioned(vector: FloatArray, soft: FloatArray) -> FloatArray:
    return vector + (soft @ vector) @ soft if len(soft) else vector


def _direction(
    gradient: FloatArray, history: deque[tuple[FloatArray, FloatArray, float]], soft: FloatArray
) -> FloatArray:
    direction, shares = -gradient, []
    for step, change, curvature in reversed(history):
        shares.append(float(step @ direction) / curvature)
        direction -= shares[-1] * change
    direction = _preconditioned(direction, soft)
    if history:
        _, change, curvature = history[-1]
        direction *= curvature / float(change @ _preconditioned(change, soft))
    for step, change, curvature in history:
        direction += (shares.pop() - float(change @ direction) / curvature) * step
    return direction
