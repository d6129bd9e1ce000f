"""Put new nodes on a fitted surface. The one solver moves them, among the old nodes around them, which stay."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.spatial import cKDTree

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.ids import ABSENT
from rgg_graph.methods.likelihood.inference.standard_errors import information
from rgg_graph.methods.likelihood.inference.strays import hedged
from rgg_graph.methods.likelihood.inference.surface import Surface
from rgg_graph.methods.likelihood.manifold.cells import within_reach
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.model.predictor import Pairs
from rgg_graph.methods.likelihood.newcomers import resumed_parameters
from rgg_graph.methods.likelihood.solver.refinement import descended
from rgg_graph.methods.likelihood.solver.relocation import relocated, shrunk
from rgg_graph.methods.likelihood.solver.rounds import Round, begin_round
from rgg_graph.methods.waves import hops_from

# In median edges. A node's missing edges to nodes this far from all of its neighbours say next to nothing.
_SURROUNDINGS = 2.5
# Sampled pairs for each edge, and sweeps. The sweeps are over the new nodes' pairs alone, and cost little.
_RATE, _SWEEPS = 8.0, 20
# There is a round for each hop from the old nodes to the furthest new one, up to this many.
_MOST_ROUNDS = 12
# A link in reaches is so sharp that the first sample of pairs is out of date after a few steps.
_MORE_WITH_REACHES = 2


def surroundings(surface: Surface, neighbours: IntArray) -> IntArray:
    """Return the nodes that a newcomer with these neighbours might have been joined to."""
    reach = float(np.exp(surface.reaches[neighbours].max())) if len(surface.reaches) else 1.0
    points = surface.points[:, : max(surface.manifold.axis_count, 3)]
    return within_reach(points, points[neighbours], _SURROUNDINGS * reach)


def with_newcomers(surface: Surface, rows: IntArray, local: Observed, rng: Generator) -> Surface:
    """Return the surface with a node more, after its own, for each node of `local` whose row in it is ABSENT."""
    free = rows == ABSENT
    local = replace(local, all_short=bool(surface.state and surface.state.all_short))
    parameters = resumed_parameters(surface, rows, local, rng)
    hops = int(hops_from(local.adjacency, ~free).max())
    for _ in range(min(hops, _MOST_ROUNDS) + _MORE_WITH_REACHES * local.directed):
        parameters = replace(parameters, points=np.where(free[:, None], parameters.points, surface.points[rows]))
        fit = begin_round(local, relocated(local, parameters, rng, free), rng, _RATE)
        parameters = descended(_about(fit, free), free, _SWEEPS)
    parameters, doubts = hedged(fit, shrunk(local, parameters))
    final = begin_round(local, parameters, rng, drawn=fit.sample)
    settled = final.parameters.points
    nearest = np.flatnonzero(~free)[cKDTree(settled[~free]).query(settled[free])[1]]
    beside = rows[nearest]
    # A curved surface that is fitted to these few nodes lies a little off the old one.
    points = settled[free] + (surface.points[beside] - settled[nearest])

    def longer(old: FloatArray, new: FloatArray | None = None) -> FloatArray:
        """Without values of their own, newcomers take those of the node beside them."""
        return np.concatenate([old, old[beside] if new is None else new], dtype=old.dtype) if len(old) else old

    levels, weights = parameters.levels, surface.weights
    on_weights = levels.effects(parameters.effects)[free] if levels else None
    return replace(
        surface,
        manifold=surface.manifold.grown(points, beside),
        points=longer(surface.points, points),
        effects=longer(surface.effects, parameters.effects[free]),
        variances=longer(surface.variances, (1 / information(final) + doubts)[free]),
        drift=longer(surface.drift),
        swells=longer(surface.swells),
        reaches=longer(surface.reaches, parameters.reaches[free] if local.directed else None),
        weights=weights and weights._replace(effects=longer(weights.effects, on_weights)),
    )


def _about(fit: Round, free: BoolArray) -> Round:
    """Return the round with only the pairs that bear on the free nodes."""
    sources, targets = fit.observed.ties[:2]
    # If no old node points to a new one, then they were not asked.
    asked = not fit.observed.directed or bool((free[targets] & ~free[sources]).any())

    def bearing(pairs: Pairs) -> Pairs:
        rows = np.flatnonzero(free[pairs.sources] | (free[pairs.targets] & asked))
        return Pairs(*(column[rows] if len(column) else column for column in pairs))

    return replace(fit, sample=list(map(bearing, fit.sample)), edges=list(map(bearing, fit.edges)))
