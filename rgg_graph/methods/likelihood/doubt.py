"""The parts of a distance's standard error.

The Fisher information gives the leading terms. The constants are fitted to simulations with known distances, so that
1.96 standard errors cover about 95 % of them.
"""

import numpy as np

from rgg_graph.core.arrays import FloatArray
from rgg_graph.methods.lanes import WIDE, padded
from rgg_graph.methods.likelihood.geodesics import Detours
from rgg_graph.methods.likelihood.moves import cell_stiffness
from rgg_graph.methods.likelihood.rounds import Round

_CURVED_VARIANCE = 1.1  # the surface under a node is uncertain too
_DRIFT_VARIANCE = 1.4  # for the stiffer modes left out, and for shear
_CERTAINTY_BONUS = 0.6
_LEAST_SCALE_ERROR = 0.003
_LEAST_DETOUR_ERROR, _ERROR_A_LANDMARK_SPACING = 0.06, 0.45


def information(fit: Round) -> FloatArray:
    """Return the information on each node's place: that of the edges it has, not of those it could expect.

    A node of one or two edges is known about as well as an edge is long, however dense its surroundings.
    """
    on_position, degrees = fit.information[0], fit.observed.degrees
    found = on_position * (degrees + 0.5) / (fit.expected_degrees + 0.5)
    # Where edges are nearly certain, a missing one says much. Holding edges out hid that from the link.
    found *= (1 + _CERTAINTY_BONUS * fit.certainty**4) / (_CURVED_VARIANCE if fit.layout.shape == "curved" else 1)
    usual_edge = np.mean([np.sqrt(measured.squares).mean() for measured in fit.edges])
    return np.maximum(found, np.minimum(degrees, 2) * fit.layout.dimension / (4 * usual_edge**2)).astype(np.float32)


def drift(fit: Round, by_node: FloatArray) -> FloatArray:
    """Return the softest deformations of the cells, each scaled by its standard error, as seen at each node."""
    stiffness = cell_stiffness(fit.cells, fit.observed.edges, by_node / fit.observed.degrees)
    blend = fit.cells.matrix()
    scales = (blend.sum(axis=0) + 1e-6) ** -0.5
    values, vectors = np.linalg.eigh(stiffness * scales * scales[:, None] / _DRIFT_VARIANCE)
    softest = slice(1, WIDE + 1)
    modes = scales[:, None] * vectors[:, softest] / np.sqrt(np.maximum(values[softest], 1e-7 * values[-1] + 1e-12))
    return padded(blend @ modes.astype(np.float32))


def scale_error(fit: Round) -> float:
    """The unit rests on the number of edges, which grows as the unit to the power of the dimension."""
    return float(np.hypot(_LEAST_SCALE_ERROR, (2 * fit.observed.edge_count) ** -0.5 / fit.layout.dimension))


def detour_error(detours: Detours | None, dimension: int) -> float:
    if detours is None:
        return 0.0
    return float(np.hypot(_LEAST_DETOUR_ERROR, _ERROR_A_LANDMARK_SPACING * len(detours.ratios) ** (-1 / dimension)))
