"""Turn a fitted surface back into parameters, for a graph that has some nodes that it never saw."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.ids import ABSENT
from rgg_graph.methods.likelihood.inference.surface import Surface
from rgg_graph.methods.likelihood.model.levels import LevelModel
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.model.predictor import NO_VALUES, Pairs, squared_lengths
from rgg_graph.methods.likelihood.solver.parameters import Parameters
from rgg_graph.methods.likelihood.solver.weights import level_tails
from rgg_graph.methods.waves import waves

# A newcomer starts among those of its neighbours that are near the best of this many that it trusts most.
_PLACES_TRIED = 5
# In median edges, squared. Neighbours further apart than this hardly count as being in one place.
_NEAR_SQUARE = 4.0
# In median edges. A node with one neighbour would start on top of it, where no gradient could part them.
_JITTER = 0.05
# Precise weights wall a node in among its neighbours, so it also tries so many steps of up to this many median edges.
_STEPS_TRIED, _LONGEST_STEP = 24, 0.7


def resumed_parameters(surface: Surface, rows: IntArray, whole: Observed, rng: Generator) -> Parameters:
    """Return parameters for `whole`, whose nodes have these `rows` in the surface. Those ABSENT start by neighbours."""
    known, state = rows != ABSENT, surface.state
    effects = surface.effects[rows]
    parameters = Parameters(
        surface.manifold.with_cells(len(rows)),
        surface.points[rows],
        effects,
        state.effect_variance if state else float(surface.effects.var()),
        state.link if state else surface.link,
        surface.reaches[rows] if whole.directed else NO_VALUES,
    )
    if state and surface.weights and whole.marks:
        link, total, cuts, relative, _ = surface.weights
        own = known * (total[rows] - np.float32(state.coupling) * effects)
        parameters = replace(
            parameters, levels=LevelModel(link, NO_VALUES, cuts, state.coupling, own, state.weight_variance, relative)
        )
    strengths = whole.strengths
    for nodes, owners, around in waves(whole.adjacency, known):
        # A hub may be far from its neighbours, and so may the other end of a weak edge.
        trust = strengths[nodes[owners], around] * np.exp(-effects[around] / 2)
        order = np.lexsort((-trust, owners))
        _start(parameters, whole.degrees, nodes, owners, around[order], trust[order], rng)
        if parameters.levels and whole.marks and not whole.directed:
            ties = Pairs(nodes[owners].astype(np.int32), around, levels=whole.marks.levels[nodes[owners], around])
            _step_by_weights(parameters, nodes, owners, ties, rng)
    return parameters


def _step_by_weights(parameters: Parameters, nodes: IntArray, owners: IntArray, ties: Pairs, rng: Generator) -> None:
    """Move each of `nodes` by random steps, wherever the weights of its `ties` are less extreme."""
    points, axes = parameters.points, parameters.manifold.axis_count

    def scores() -> FloatArray:
        return np.bincount(owners, np.log(level_tails(parameters, ties) + np.finfo(np.float32).tiny))

    best = scores()
    for length in np.linspace(_LONGEST_STEP, _JITTER, _STEPS_TRIED):
        before = points[nodes]
        points[nodes, :axes] += length * rng.standard_normal((len(nodes), axes))
        worse = (found := scores()) <= best
        points[nodes[worse]], best = before[worse], np.maximum(found, best)


def _start(
    parameters: Parameters,
    degrees: FloatArray,
    nodes: IntArray,
    owners: IntArray,
    around: IntArray,
    trust: FloatArray,
    rng: Generator,
) -> None:
    """Give `nodes` their first values. Each of `around` has its own already, and is a neighbour of `nodes[owners]`."""
    points, effects, reaches = parameters.points, parameters.effects, parameters.reaches
    counts = np.bincount(owners)
    firsts = np.cumsum(counts) - counts
    scales = np.exp(-2 * reaches[around]) if len(reaches) else 1

    def closeness(places: IntArray) -> FloatArray:
        return trust / (_NEAR_SQUARE + scales * squared_lengths(Pairs(places[owners], around), points)) ** 2

    tried = np.array([around[firsts + attempt % counts] for attempt in range(_PLACES_TRIED)])
    support = [np.bincount(owners, closeness(places) * (places[owners] != around)) for places in tried]
    weights = closeness(tried[np.argmax(support, axis=0), np.arange(len(nodes))])
    weights /= np.bincount(owners, weights)[owners]
    means = sparse.csr_array((weights, (owners, np.arange(len(around)))))
    if len(reaches):
        reaches[nodes] = means @ reaches[around]
    points[nodes] = means @ points[around]
    axes = parameters.manifold.axis_count
    points[nodes, :axes] += (
        _JITTER * rng.standard_normal((len(nodes), axes)) * np.exp(reaches[nodes, None] if len(reaches) else 0)
    )
    # What its degree has over theirs is put down to its effect, as far as the prior allows.
    evidence = parameters.effect_variance * degrees[nodes]
    excess = np.log(degrees[nodes]) - means @ (np.log(degrees[around]) - effects[around])
    effects[nodes] = excess * evidence / (1 + evidence)
