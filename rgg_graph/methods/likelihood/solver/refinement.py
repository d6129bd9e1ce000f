"""Move the points and the node effects, round by round, down the sums over each round's pairs and the priors."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import BoolArray, FloatArray
from rgg_graph.core.compiled import in_parallel
from rgg_graph.methods.likelihood.manifold.rigid import Flat
from rgg_graph.methods.likelihood.model.effects import EffectPrior, ReachPrior
from rgg_graph.methods.likelihood.model.family import ORDINAL, bernoulli
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.model.predictor import NO_VALUES, Predictor, add_gradient, folded, squared_lengths
from rgg_graph.methods.likelihood.solver.conformal import conformal_moves, drift_is_felt
from rgg_graph.methods.likelihood.solver.descent import descend
from rgg_graph.methods.likelihood.solver.parameters import Parameters
from rgg_graph.methods.likelihood.solver.preconditioner import Moves
from rgg_graph.methods.likelihood.solver.relocation import relocated
from rgg_graph.methods.likelihood.solver.rounds import SEARCH_RATE, Round, begin_round
from rgg_graph.methods.likelihood.solver.weights import level_predictor
from rgg_graph.methods.simd import lanes_of

# After this many sweeps a new sample and link gain more than another sweep.
_SWEEPS, _SWEEPS_WITH_EFFECTS = 8, 12
# The descent stops when a sweep gains less than this, in nats a node. One nat a node is about one standard error.
_ENOUGH = 2e-3
# At 1 the prior on the places is as wide as the map. That would buckle a strip.
_PRESSURE = 0.5
# Nodes that fell at random have degrees whose variance is their mean, or at least this share of it.
_BY_CHANCE = 0.5
# A sound descent from a converged fit shortens the median edge by a few per cent, and not to this share.
_CLUMPED = 0.7
_STRONGEST_EFFECT, _WIDEST_EFFECTS = 10.0, 4.0  # as far as pairs are counted, and a variance that suits it

# A node's effects: on its edges, on their weights, and its log reach.
_ON_EDGES, _ON_WEIGHTS, _REACH = range(3)
# The least information on each, for an edge. A node that has strayed has none where it is, yet must not leap.
_LEAST_AN_EDGE = np.array([0.5, 0.05, 1], np.float32)


def refine(
    observed: Observed,
    parameters: Parameters,
    rng: Generator,
    rounds: int,
    rate: float = SEARCH_RATE,
    free: BoolArray | None = None,
) -> Parameters:
    """Return the parameters after some rounds. With `free`, only those nodes move."""
    for _ in range(rounds):
        parameters = descended(begin_round(observed, relocated(observed, parameters, rng, free), rng, rate), free)
    return parameters


def descended(fit: Round, free: BoolArray | None = None, sweeps: int | None = None) -> Parameters:
    """Return the parameters after a descent on the seen edges. With `free`, all other nodes stay as they are."""
    observed, parameters, information = fit.observed, fit.fitted, fit.information
    sweeps = sweeps or (_SWEEPS_WITH_EFFECTS if parameters.hubs or observed.marks else _SWEEPS)
    levels, priors = parameters.levels, _priors(fit)
    restraints: dict[int, EffectPrior | ReachPrior] = {**priors}
    if observed.directed:
        restraints[_REACH] = ReachPrior(observed.adjacency, parameters.reaches)
    kinds = list(restraints)
    moves = Moves.of(fit, _effects(parameters)[kinds], _stiffness(fit, restraints)[kinds], free)
    family, link = bernoulli(observed.kept), fit.descent_link
    lanes, parts = lanes_of(parameters.points), len(fit.sample)
    terms = [
        (pairs, link.lines if parameters.hubs else folded(link, slopes), slopes)
        for pairs, slopes in ((fit.sample, family.absent), (fit.edges, family.present))
    ]
    by_point = np.zeros((parts, *parameters.points.shape), np.float32)
    by_effect = np.empty((parts, 3, observed.node_count * bool(kinds)), np.float32)
    pressure = _pressure(fit) if free is None else 0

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
        if pressure:
            by_point[0] += pressure * (points - points.mean(axis=0))
        totals = by_effect.sum(axis=0)
        totals[_ON_EDGES] += np.float32(levels.coupling) * totals[_ON_WEIGHTS] if levels else 0
        for (kind, prior), row in zip(restraints.items(), values, strict=True):
            totals[kind] += prior.gradient(row)
        return moves.pull_back(points, factors, by_point, totals[kinds].reshape(values.shape))

    soft = np.zeros((0, moves.size), np.float32)
    scale_free = observed.directed and (not levels or levels.relative)
    if scale_free and not observed.held_count and free is None and drift_is_felt(parameters.points):
        soft = conformal_moves(moves, fit.settled, observed.ties, information.on_reach)
    points, values, _ = moves.apply(descend(gradient_at, soft, sweeps, _ENOUGH * observed.node_count))
    if len(moves.radii) and not observed.held_count and _has_clumped(observed, parameters.points, points):
        # A radius can overshoot a wide link's steep fall towards the antipodes, and no held-out edge would tell.
        moves = replace(moves, swell_step=0.0)
        points, values, _ = moves.apply(descend(gradient_at, soft, sweeps, _ENOUGH * observed.node_count))
    moved = replace(_with_effects(parameters, dict(zip(kinds, values, strict=True))), points=points)
    if free is not None:
        return moved
    if moved.hubs:
        variance = priors[_ON_EDGES].next_variance(moved.effects, information.on_effect, _WIDEST_EFFECTS)
        moved = replace(moved, effect_variance=variance)
    if moved.levels:
        variance = priors[_ON_WEIGHTS].next_variance(moved.levels.own, information.on_weights)
        moved = replace(moved, levels=replace(moved.levels, variance=variance))
    return moved.rescaled(observed)


def _has_clumped(observed: Observed, before: FloatArray, after: FloatArray) -> bool:
    old, new = (np.median(squared_lengths(observed.some_edges, points)) for points in (before, after))
    return bool(new < _CLUMPED**2 * old)


def _pressure(fit: Round) -> float:
    """Return the precision of a Gaussian prior on the places, where limbs swing on single edges.

    Nodes repel, so such a limb would stick straight out, though it was drawn in a space that the others fill.
    """
    observed, parameters = fit.observed, fit.parameters
    # In the search it would keep folds from opening.
    if not observed.all_short or observed.held_count or not isinstance(parameters.manifold, Flat):
        return 0.0
    if observed.degrees.var() < _BY_CHANCE * observed.degrees.mean():  # a lattice has no limbs
        return 0.0
    return _PRESSURE * parameters.manifold.dimension / float(parameters.points.var(axis=0).sum())


def _priors(fit: Round) -> dict[int, EffectPrior]:
    """Return the prior of each kind of effect whose variance is learned."""
    parameters, priors = fit.fitted, {}
    regions = fit.settled.cells if fit.observed.held_count else None
    if parameters.hubs:
        priors[_ON_EDGES] = EffectPrior(parameters.effect_variance, parameters.points, regions)
    if parameters.levels:
        priors[_ON_WEIGHTS] = EffectPrior(parameters.levels.variance, parameters.points, regions)
    return priors


def _stiffness(fit: Round, priors: dict[int, EffectPrior | ReachPrior]) -> FloatArray:
    information, levels = fit.information, fit.fitted.levels
    stiffness = np.array([information.on_effect, information.on_weights, information.on_reach])
    stiffness = np.maximum(stiffness, _LEAST_AN_EDGE[:, None] * fit.observed.degrees)
    stiffness[_ON_EDGES] += levels.coupling**2 * stiffness[_ON_WEIGHTS] if levels else 0
    for kind, prior in priors.items():
        stiffness[kind] += prior.precision
    return stiffness


def _effects(parameters: Parameters) -> FloatArray:
    none = np.zeros_like(parameters.effects)
    own = parameters.levels.own if parameters.levels else none
    return np.array([parameters.effects, own, parameters.reaches if len(parameters.reaches) else none])


def _with_effects(parameters: Parameters, rows: dict[int, FloatArray]) -> Parameters:
    return replace(
        parameters,
        effects=rows[_ON_EDGES].clip(-_STRONGEST_EFFECT, _STRONGEST_EFFECT) if parameters.hubs else parameters.effects,
        levels=parameters.levels and replace(parameters.levels, own=rows[_ON_WEIGHTS]),
        reaches=rows.get(_REACH, parameters.reaches).clip(-_STRONGEST_EFFECT, _STRONGEST_EFFECT),
    )
