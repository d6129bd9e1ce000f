"""Geodesics of the cigar surface, dr² + tanh²(r) dθ².

With Clairaut's constant c, k = sqrt(1 - c²) and arc length s counted from the point nearest the tip, a geodesic is
cosh r = cosh(ks) / k, θ = cs + arctan(k tanh(ks) / c). The curvature falls away from the tip, so the one geodesic that
joins two points while turning by less than π is the shortest.
"""

import math

import numpy as np

from rgg_graph.core.arrays import FloatArray
from rgg_graph.core.compiled import kernel

# What is left of the turn is added to first order, so the error in the length is near the square of this.
_TURN_TOLERANCE = 1e-7


@kernel
def cigar_distances(inner: FloatArray, outer: FloatArray, turns: FloatArray) -> FloatArray:
    """Return the distance between points at radii `inner <= outer` whose angles differ by `turns`, in [0, π]."""
    distances = outer - inner
    for pair in range(len(distances)):
        if inner[pair] == 0 or turns[pair] == 0:
            continue
        sinh, cosh = math.sinh(inner[pair]), math.cosh(inner[pair])
        rise = math.sinh(outer[pair] - inner[pair]) * math.sinh(outer[pair] + inner[pair])  # of cosh² r
        # Newton's method on the heading at the inner point (0 is outwards), bisecting when it leaves the bracket.
        low, high = 0.0, math.pi
        heading = math.atan2(turns[pair] * sinh / cosh, outer[pair] - inner[pair]) + turns[pair] / (2 * cosh * cosh)
        for _ in range(100):
            if not low < heading < high:
                heading = (low + high) / 2
            along = math.cos(heading)
            c = math.sin(heading) * sinh / cosh
            k = math.sqrt(1 + (sinh * along) ** 2) / cosh
            start = sinh * along  # sinh(ks) at each end
            end = math.sqrt(start * start + k * k * rise)
            start_tanh, end_tanh = start / (k * cosh), end / math.sqrt(1 + end * end)
            length = (math.asinh(end) - math.asinh(start)) / k
            bend = math.atan2(k * c * (end_tanh - start_tanh), c * c + k * k * start_tanh * end_tanh)
            missing = turns[pair] - c * length - bend
            distances[pair] = length + c * missing
            if abs(missing) < _TURN_TOLERANCE * turns[pair]:
                break
            low, high = (heading, high) if missing > 0 else (low, heading)
            # d(turn)/dc = [s - 1 / (k tanh ks)] / k² between the ends, and dc/d(heading) = k tanh(ks) at the start.
            heading += (
                missing * k * k * end_tanh / (k * start_tanh * end_tanh * length - start_tanh + end_tanh + 1e-300)
            )
    return np.maximum(distances, 0)
