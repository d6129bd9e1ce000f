"""Fit the chosen model to all the edges, and turn it into a geometry."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from rgg_graph.core.arrays import FloatArray
from rgg_graph.core.progress import stage
from rgg_graph.methods.likelihood.inference import standard_errors
from rgg_graph.methods.likelihood.inference.misfits import misfits_of
from rgg_graph.methods.likelihood.inference.strays import hedged
from rgg_graph.methods.likelihood.inference.surface import State, Surface, Weights
from rgg_graph.methods.likelihood.model.link import LearnedLink
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.model.predictor import OFFSETS
from rgg_graph.methods.likelihood.solver.parameters import Parameters
from rgg_graph.methods.likelihood.solver.refinement import descended, refine
from rgg_graph.methods.likelihood.solver.relocation import relocated, shrunk
from rgg_graph.methods.likelihood.solver.rounds import Round, begin_round

# The last round has this many sampled pairs for each edge, which add about 1 % to the error, and this many sweeps.
_LAST_RATE, _LAST_SWEEPS = 8.0, 14
# Rounds before it that settle how the density varies across the map, which takes long descents.
_ROUNDS_WITH_REACHES, _SWEEPS_WITH_REACHES = 1, 30
# Rounds before it on a slow graph, where effects and places stand in for each other or regions hang on single edges.
_SLOW_ROUNDS = 8
# Between these mean chances of an edge, the link passes from the held-out one to that of the seen edges.
_NEARLY_CERTAIN = (0.65, 0.85)


class Final(NamedTuple):
    """The fit of all edges, and the variance of each node's coordinates that its information does not show."""

    fit: Round
    doubts: FloatArray


def refine_on_all_edges(whole: Observed, parameters: Parameters, slow: bool, rng: Generator) -> Final:
    """Return the final fit, with each node moved from its likeliest place towards its mean one."""
    with stage("Fitting all edges"):
        parameters = refine(whole, parameters, rng, _SLOW_ROUNDS if slow else int(parameters.hubs))
        for _ in range(_ROUNDS_WITH_REACHES * whole.directed):
            parameters = descended(begin_round(whole, parameters, rng, _LAST_RATE), sweeps=_SWEEPS_WITH_REACHES)
        return last_round(whole, parameters, rng)


def last_round(
    whole: Observed, parameters: Parameters, rng: Generator, rate: float = _LAST_RATE, sweeps: int = _LAST_SWEEPS
) -> Final:
    last = begin_round(whole, relocated(whole, parameters, rng), rng, rate)
    parameters, doubts = hedged(last, shrunk(whole, descended(last, sweeps=sweeps)))
    return Final(begin_round(whole, parameters.rescaled(whole), rng, drawn=last.sample), doubts)


def measure(final: Final, rng: Generator) -> Surface:
    """Return the fit as a geometry, in its own unit."""
    fit, doubts = final
    with stage("Measuring geodesics"):
        information = standard_errors.information(fit)
        return Surface(
            manifold=fit.parameters.manifold.measured(fit.settled, fit.observed.edge_count, rng),
            points=fit.parameters.points,
            effects=fit.parameters.effects,
            link=_predictive_link(fit),
            variances=1 / information + doubts,
            drift=standard_errors.drift(fit, information),
            scale_error=standard_errors.scale_error(fit),
            swells=standard_errors.swells(fit),
            reaches=fit.parameters.reaches,
            weights=_weights(fit),
            state=_state(fit),
        )


def _state(fit: Round) -> State:
    whole, parameters = fit.observed, fit.parameters
    state = State(parameters.link, parameters.effect_variance, whole.all_short, misfits_of(fit))
    if not (parameters.levels and whole.scale):
        return state
    levels = parameters.levels
    return state._replace(coupling=levels.coupling, weight_variance=levels.variance, shares=whole.scale.shares)


def _weights(fit: Round) -> Weights | None:
    levels, marks = fit.parameters.levels, fit.observed.marks
    if not (levels and marks):
        return None
    return Weights(levels.link, levels.effects(fit.parameters.effects), levels.cuts, levels.relative, marks.tops)


def _predictive_link(fit: Round) -> LearnedLink:
    """Return the link for probabilities, which gives the right number of edges.

    The held-out link allows for the uncertainty of positions. Under a sharp cutoff it allows too much, since nearly
    all of that came from holding edges out.
    """
    (edges, pairs), logits = fit.seen_counts, fit.link.logits
    if trust := float(np.interp(fit.certainty, _NEARLY_CERTAIN, (0, 1))):
        logits = logits + trust * (fit.seen_link.logits - logits)
    bins, columns = np.nonzero(pairs + edges)
    pairs = np.maximum(pairs, edges)[bins, columns]
    for _ in range(4):
        logits = logits + np.log(edges.sum() / (pairs @ expit(logits[bins] + OFFSETS[columns])))
    return LearnedLink(logits)
