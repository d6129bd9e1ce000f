"""The parts of a distance's standard error.

The Fisher information gives the leading terms. The constants are fitted to simulations with known distances, so that
1.96 standard errors cover about 95 % of them.
"""

import numpy as np

from rgg_graph.core.arrays import FloatArray
from rgg_graph.methods.likelihood.inference.surface import NO_SWELLS
from rgg_graph.methods.likelihood.manifold.curved import Curved
from rgg_graph.methods.likelihood.model.predictor import squared_lengths
from rgg_graph.methods.likelihood.solver.conformal import whitening
from rgg_graph.methods.likelihood.solver.preconditioner import cell_stiffness
from rgg_graph.methods.likelihood.solver.rounds import Round
from rgg_graph.methods.simd import WIDE, padded

_CURVED_VARIANCE = 1.1  # the surface under a node is uncertain too
_DRIFT_VARIANCE = 1.4  # for the stiffer modes left out, and for shear
_CERTAINTY_BONUS = 0.6  # where edges are nearly certain, a missing one says much; holding edges out hid that
_LEAST_SCALE_ERROR = 0.003  # what the sample of pairs leaves, however many edges there are
_SOFTER_WHEN_NODES_FOLLOW = 1.4  # than the information on a reach says, which holds every node still
_TREND_SHARE = 0.07  # of the effects' variance from region to region


def information(fit: Round) -> FloatArray:
    """Return the information on each node's place: that of the edges it has, not of those it could expect.

    A node of one or two edges is known about as well as an edge is long, however dense its surroundings.
    """
    manifold, points = fit.parameters.manifold, fit.parameters.points
    on_position, degrees = fit.information.on_position, fit.observed.degrees
    found = on_position * (fit.observed.tie_counts + 0.5) / (fit.information.degrees + 0.5)
    found = found * (1 + _CERTAINTY_BONUS * fit.certainty**4) + fit.information.from_weights
    found /= _CURVED_VARIANCE if isinstance(manifold, Curved) else 1
    usual_edge = np.sqrt(squared_lengths(fit.observed.some_edges, points)).mean()
    if fit.observed.directed:
        usual_edge = np.exp(fit.parameters.reaches)
    return np.maximum(found, np.minimum(degrees, 2) * manifold.dimension / (4 * usual_edge**2)).astype(np.float32)


def drift(fit: Round, by_node: FloatArray) -> FloatArray:
    """Return the softest deformations of the cells, each scaled by its standard error, as seen at each node."""
    stiffness = cell_stiffness(fit.settled.cells, fit.observed.edges, by_node / fit.observed.degrees, fit.tautness)
    blend = fit.settled.cells.matrix()
    scales = (blend.sum(axis=0) + 1e-6) ** -0.5
    values, vectors = np.linalg.eigh(stiffness * scales * scales[:, None] / _DRIFT_VARIANCE)
    softest = slice(1, WIDE + 1)
    modes = scales[:, None] * vectors[:, softest] / np.sqrt(np.maximum(values[softest], 1e-7 * values[-1] + 1e-12))
    return padded(blend @ modes.astype(np.float32))


def swells(fit: Round) -> FloatArray:
    """Return the deformations along which the likelihood is nearly flat: how much each swells the map at each node.

    They keep all angles, and the reaches or the effects make up for them. Each is one standard error long.
    """
    parameters, information, levels = fit.parameters, fit.information, fit.parameters.levels
    if not (parameters.hubs or fit.observed.marks):
        return NO_SWELLS
    fields = parameters.manifold.conformal_fields(parameters.points)[1]
    fields = fields - (fields @ fit.observed.degrees / fit.observed.degrees.sum())[:, None]  # the unit is the mean edge
    if fit.observed.directed and (not levels or levels.relative):
        return _SOFTER_WHEN_NODES_FOLLOW * (whitening(fields, fit.observed.ties, information.on_reach) @ fields).T
    link, effects = fit.leading
    power = max(float(-np.diff(link(np.array([0.5, 2.0])))[0] / np.log(4)), 1.0)
    # Under a link that falls as this power, a swell of 2 / power makes up for an effect of 1.
    inversions = fields[: min(parameters.manifold.dimension + 1, parameters.manifold.axis_count)]
    return (2 / power * _likely_trend(fit, effects) * inversions / inversions.std(axis=1, keepdims=True)).T.astype(
        np.float32
    )


def _likely_trend(fit: Round, effects: FloatArray) -> float:
    """The fit takes the effects to have no trend. By chance they have a little, and more if they differ by region."""
    blend = fit.settled.cells.matrix()
    sizes, centred = blend.sum(axis=0) + 1e-6, effects - effects.mean()
    regional = ((centred @ blend) ** 2 - centred**2 @ blend**2) @ (1 / sizes) / len(effects)
    return float(np.sqrt(effects.var() / len(effects) + _TREND_SHARE * max(regional, 0)))


def scale_error(fit: Round) -> float:
    """The unit rests on the number of edges, which grows as the unit to the power of the dimension."""
    return float(
        np.hypot(_LEAST_SCALE_ERROR, (2 * fit.observed.edge_count) ** -0.5 / fit.parameters.manifold.dimension)
    )
