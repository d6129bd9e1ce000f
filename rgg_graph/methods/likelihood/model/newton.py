"""Newton's method for the few coefficients of a spline, whose slopes must not be negative."""

from collections.abc import Callable

import numpy as np

from rgg_graph.core.arrays import BoolArray, FloatArray

# It stops after this many steps, or when one gains fewer nats than this.
_MOST_STEPS, _ENOUGH = 40, 0.02


def minimise(
    loss: Callable[[FloatArray], float],
    derivatives: Callable[[FloatArray], tuple[FloatArray, FloatArray]],
    start: FloatArray,
    bounded: BoolArray,
    enough: float = _ENOUGH,
) -> FloatArray:
    """Return the coefficients of least loss, given its gradient and Hessian. The `bounded` ones stay at 0 or more."""
    coefficients = np.where(bounded, np.maximum(start, 0), start)
    current = loss(coefficients)
    for _ in range(_MOST_STEPS):
        step = _step_within_bounds(coefficients, *derivatives(coefficients), bounded)
        while not (trial := loss(coefficients + step)) <= current and np.abs(step).max() > 1e-6:
            step /= 2
        coefficients, gain, current = coefficients + step, current - trial, trial
        if gain < enough:
            break
    return coefficients


def _step_within_bounds(
    coefficients: FloatArray, gradient: FloatArray, hessian: FloatArray, bounded: BoolArray
) -> FloatArray:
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
