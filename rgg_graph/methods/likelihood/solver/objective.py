"""What a round descends: the sums over its pairs and the priors on its node effects, as a function of the moves."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rgg_graph.core.arrays import BoolArray, FloatArray
from rgg_graph.core.compiled import in_parallel
from rgg_graph.methods.likelihood.model.effects import EffectPrior, ReachPrior
from rgg_graph.methods.likelihood.model.family import ORDINAL, bernoulli
from rgg_graph.methods.likelihood.model.predictor import NO_VALUES, Predictor, add_gradient, folded
from rgg_graph.methods.likelihood.solver.conformal import conformal_moves
from rgg_graph.methods.likelihood.solver.descent import descend
from rgg_graph.methods.likelihood.solver.parameters import Parameters
from rgg_graph.methods.likelihood.solver.preconditioner import Moves
from rgg_graph.methods.likelihood.solver.weights import level_predictor
from rgg_graph.methods.simd import lanes_of

if TYPE_CHECKING:
    from rgg_graph.methods.likelihood.solver.rounds import Round

# The descent stops when a sweep gains less than this, in nats a node. One nat a node is about one standard error.
_ENOUGH = 2e-3
_STRONGEST_EFFECT = 10.0  # as far as pairs are counted

# A node's effects: on its edges, on their weights, and its log reach.
_ON_EDGES, _ON_WEIGHTS, _REACH = range(3)


def descended(fit: Round, free: BoolArray | None, sweeps: int) -> Parameters:
    """Return the parameters after a descent on the seen edges. With `free`, all other nodes stay as they are."""
    observed, parameters, information = fit.observed, fit.fitted, fit.information
    levels, priors = parameters.levels, _priors(fit)
    kinds = list(priors)
    values = _effects(parameters)[kinds]
    on_effects = np.array([information.on_effect, information.on_weights, information.on_reach])
    least = np.outer([0.5, 0.05, 1], observed.degrees).astype(np.float32)  # a node that has strayed must not leap
    stiffness = np.maximum(on_effects, least)
    stiffness[_ON_EDGES] += levels.coupling**2 * stiffness[_ON_WEIGHTS] if levels else 0
    stiffness = stiffness[kinds] + np.float32([[prior.precision] for prior in priors.values()]).reshape(-1, 1)
    scales = parameters.scales if observed.directed else 1.0
    moves = Moves.of(
        observed, fit.settled, values, information.on_position + information.from_weights, stiffness, scales, free
    )

    family, link, lanes, parts = (
        bernoulli(observed.kept),
        fit.descent_link,
        lanes_of(parameters.points),
        len(fit.sample),
    )
    terms = [
        (pairs, link.lines if parameters.hubs else folded(link, slopes), slopes)
        for pairs, slopes in ((fit.sample, family.absent), (fit.edges, family.present))
    ]
    by_point = np.zeros((parts, *parameters.points.shape), np.float32)
    by_effect = np.empty((parts, 3, observed.node_count * bool(kinds)), np.float32)

    def gradient_at(vector: FloatArray) -> FloatArray:
        points, values, factors = moves.apply(vector)
        moved = _with_effects(parameters, dict(zip(kinds, values, strict=True)))
        effects, scales = moved.effects if moved.hubs else NO_VALUES, moved.scales
        of_levels = levels and level_predictor(moved)

        def sweep(part: int) -> None:
            by_effect[part] = 0
            on_edges, on_weights, on_reach = by_effect[part]
            for pairs, lines, slopes in terms:
                predictor = Predictor(lines, effects, scales)
                add_gradient(pairs[part], points, predictor, slopes, by_point[part], on_edges, on_reach, lanes)
            if of_levels:
                edges = fit.edges[part]
                add_gradient(edges, points, of_levels, ORDINAL.present, by_point[part], on_weights, on_reach, lanes)

        in_parallel(sweep, range(parts))
        totals = by_effect.sum(axis=0)
        totals[_ON_EDGES] += np.float32(levels.coupling) * totals[_ON_WEIGHTS] if levels else 0
        for kind, row in zip(kinds, values, strict=True):
            totals[kind] += priors[kind].gradient(row)
        return moves.pull_back(points, factors, by_point, totals[kinds].reshape(values.shape))

    soft = np.zeros((0, moves.size), np.float32)
    if observed.directed and not observed.held_count and free is None and (not levels or levels.relative):
        soft = conformal_moves(moves, fit.settled, observed.ties, information.on_reach)
    points, values, _ = moves.apply(descend(gradient_at, soft, sweeps, _ENOUGH * observed.node_count))
    moved = replace(_with_effects(parameters, dict(zip(kinds, values, strict=True))), points=points)
    if free is not None:
        return moved
    if moved.hubs:
        variance = priors[_ON_EDGES].next_variance(moved.effects, information.on_effect)
        moved = replace(moved, effect_variance=variance)
    if moved.levels:
        variance = priors[_ON_WEIGHTS].next_variance(moved.levels.own, information.on_weights)
        moved = replace(moved, levels=replace(moved.levels, variance=variance))
    return moved.rescaled(observed)


def _priors(fit: Round) -> dict[int, EffectPrior]:
    """Return the prior of each kind of effect that the model has."""
    parameters, priors = fit.fitted, {}
    regions = fit.settled.cells if fit.observed.held_count else None
    if parameters.hubs:
        priors[_ON_EDGES] = EffectPrior(parameters.effect_variance, parameters.points, regions)
    if parameters.levels:
        priors[_ON_WEIGHTS] = EffectPrior(parameters.levels.variance, parameters.points, regions)
    if fit.observed.directed:
        priors[_REACH] = ReachPrior()
    return priors


def _effects(parameters: Parameters) -> FloatArray:
    none = np.zeros_like(parameters.effects)
    own = parameters.levels.own if parameters.levels else none
    return np.array([parameters.effects, own, parameters.reaches if len(parameters.reaches) else none])


def _with_effects(parameters: Parameters, rows: dict[int, FloatArray]) -> Parameters:
    return replace(
        parameters,
        effects=rows[_ON_EDGES].clip(-_STRONGEST_EFFECT, _STRONGEST_EFFECT) if parameters.hubs else parameters.effects,
        levels=parameters.levels and replace(parameters.levels, own=rows[_ON_WEIGHTS]),
        reaches=rows.get(_REACH, parameters.reaches),
    )
