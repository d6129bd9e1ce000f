"""How badly a model suits a graph, in figures that stay level while the graph changes and the model holds."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_expit

from rgg_graph.core.arrays import BoolArray
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.model.predictor import Pairs, pair_logits, squared_lengths
from rgg_graph.methods.likelihood.selection.score_tests import spare_variance
from rgg_graph.methods.likelihood.solver.parameters import Parameters
from rgg_graph.methods.likelihood.solver.rounds import Round
from rgg_graph.methods.likelihood.solver.weights import level_tails

# So many edges give a share of 5 % to within 0.15 points.
_EDGES_TESTED = 20_000
_RARE = 0.01  # the chance of so extreme a weight


class Misfits(NamedTuple):
    """The shares of the edges that are `too_long` and that have `rare_weights`, and the effects' `spare_variance`."""

    long_edges: float
    rare_weights: float
    spare_variance: float


def misfits_of(fit: Round) -> Misfits:
    whole, parameters, ties = fit.observed, fit.parameters, some_ties(fit.observed)
    long, rare = too_long(whole, parameters, ties), rare_weights(parameters, ties)
    return Misfits(float(long.mean()), float(rare.mean()), spare_variance(fit))


def some_ties(whole: Observed) -> Pairs:
    return whole.ties.part(slice(None, None, 1 + len(whole.ties.sources) // _EDGES_TESTED))


def too_long(whole: Observed, parameters: Parameters, ties: Pairs) -> BoolArray:
    """Return whether the model finds each edge less likely than the degrees of its ends alone would make it."""
    squares = squared_lengths(ties, parameters.points, parameters.scales)
    logits = pair_logits(ties, squares, parameters.effects, parameters.link.lines)
    by_degrees = whole.degrees[ties.sources] * whole.degrees[ties.targets] / (2 * whole.edge_count)
    return log_expit(logits) < np.log(by_degrees / (1 + by_degrees))


def rare_weights(parameters: Parameters, ties: Pairs) -> BoolArray:
    """Return whether each edge's weight is far stronger or weaker than the model expects."""
    if not parameters.levels:
        return np.zeros(len(ties.sources), bool)
    return level_tails(parameters, ties) < _RARE
