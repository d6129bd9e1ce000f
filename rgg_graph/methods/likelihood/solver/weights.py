"""The weights' model at a fit's places: learn it, and predict with it."""

from dataclasses import replace

import numpy as np

from rgg_graph.core.arrays import FloatArray
from rgg_graph.methods.likelihood.model.levels import (
    LevelModel,
    enough_to_learn_on,
    fit_levels,
    log_chances,
    two_sided_tails,
)
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.model.predictor import NO_VALUES, Pairs, Predictor, pair_logits, squared_lengths
from rgg_graph.methods.likelihood.solver.parameters import Parameters


def learned_levels(observed: Observed, parameters: Parameters, edges: Pairs) -> LevelModel | None:
    """Return the model that best predicts the levels of `edges`; None without weights."""
    if not (parameters.levels and observed.scale):
        return None
    edges = edges.part(enough_to_learn_on(len(edges.sources), float(observed.degrees.mean())))
    sums = np.column_stack(
        [effects[edges.sources] + effects[edges.targets] for effects in (parameters.effects, parameters.levels.own)]
    )
    fits = []
    for relative in (False, True)[: 1 + observed.directed]:
        lengths = np.sqrt(squared_lengths(edges, parameters.points, parameters.scales if relative else NO_VALUES))
        fits.append(
            fit_levels(observed.scale, edges.levels, lengths, sums, replace(parameters.levels, relative=relative))
        )
    return max(fits, key=lambda levels: level_chances(replace(parameters, levels=levels), edges).sum())


def level_predictor(parameters: Parameters) -> Predictor:
    levels = parameters.levels
    assert levels
    scales = parameters.scales if levels.relative else NO_VALUES
    return Predictor(levels.link.lines, levels.effects(parameters.effects), scales, levels.cuts)


def level_chances(parameters: Parameters, edges: Pairs) -> FloatArray:
    """Return the log-probability of each edge's level."""
    return log_chances(*_predicted(parameters, edges), edges.levels)


def level_tails(parameters: Parameters, edges: Pairs) -> FloatArray:
    """Return the chance of a level at least as extreme as each edge's, either way."""
    return two_sided_tails(*_predicted(parameters, edges), edges.levels)


def _predicted(parameters: Parameters, edges: Pairs) -> tuple[FloatArray, FloatArray]:
    """Return each edge's predictor, and the cuts."""
    lines, effects, scales, cuts = level_predictor(parameters)
    return pair_logits(edges, squared_lengths(edges, parameters.points, scales), effects, lines), cuts
