"""A fitted manifold as a geometry: distances, their standard errors, and the chance of an edge."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import chunks, in_parallel
from rgg_graph.core.report import LinkCurve
from rgg_graph.methods.geometry import Geometry
from rgg_graph.methods.likelihood.inference.misfits import Misfits
from rgg_graph.methods.likelihood.manifold.interface import Manifold
from rgg_graph.methods.likelihood.model.levels import two_sided_tails
from rgg_graph.methods.likelihood.model.link import DISTANCES, LearnedLink
from rgg_graph.methods.likelihood.model.predictor import NO_VALUES, Pairs, pair_logits, squared_lengths
from rgg_graph.methods.ties.ranking import levels_of

_PAIRS_A_CHUNK = 1 << 16  # whose temporary arrays stay in the cache
# On a line no error is sideways, but two near nodes may have changed places, which is worth this many directions.
_LEAST_SIDEWAYS = 0.3
NO_SWELLS = np.empty((0, 0), np.float32)


class Weights(NamedTuple):
    """A `LevelModel` with each node's whole effect, and the `Marks.tops` that turn strengths into its levels."""

    link: LearnedLink
    effects: FloatArray
    cuts: FloatArray
    relative: bool
    tops: FloatArray


class State(NamedTuple):
    """What else it takes to go on with a fit.

    Attributes:
        link: The link that it descended under.
        all_short: As in `Observed`.
        misfits: Those of the fit whose model held-out edges chose.
        coupling: With weights, as in `LevelModel`; so is `weight_variance`.
        shares: With weights, as in `Scale`.
        changed: The shares of the edges that each update since that fit has changed, added up.
    """

    link: LearnedLink
    effect_variance: float
    all_short: bool
    misfits: Misfits
    coupling: float = 0.0
    weight_variance: float = 0.0
    shares: FloatArray = NO_VALUES
    changed: float = 0.0


@dataclass(frozen=True, eq=False)
class Surface(Geometry):
    """Points on a manifold, in the fit's own unit.

    Attributes:
        variances: The variance of each coordinate of each node, given the others.
        drift: Points whose squared distances are the variance that builds up along the way between two nodes.
        scale_error: The relative error that all distances share.
        scale: Turns the fit's unit into the user's.
        swells: The relative error of lengths around each node, in some independent ways, (nodes, ways); or empty.
        reaches: The log of each node's reach; empty without directions.
        weights: What it expects of the weights, if they were used.
        state: None if it was read from a file that does not hold it.
    """

    manifold: Manifold
    points: FloatArray
    effects: FloatArray
    link: LearnedLink
    variances: FloatArray
    drift: FloatArray
    scale_error: float
    scale: float = 1.0
    swells: FloatArray = field(default_factory=lambda: NO_SWELLS)
    reaches: FloatArray = field(default_factory=lambda: NO_VALUES)
    weights: Weights | None = None
    state: State | None = None

    def distances(self, sources: IntArray, targets: IntArray) -> FloatArray:
        """The mean of the distance over the errors of both ends: a sideways error can only lengthen it."""

        def expected(pairs: Pairs) -> FloatArray:
            sideways = np.float32(max(self.manifold.dimension - 1, _LEAST_SIDEWAYS)) * self._variances(pairs)
            return self.scale * np.sqrt(self.geodesics(pairs) ** 2 + sideways)

        return _in_chunks(expected, sources, targets)

    def standard_errors(self, sources: IntArray, targets: IntArray) -> FloatArray:
        def spread(pairs: Pairs) -> FloatArray:
            relative = self.scale_error**2
            if self.swells.size:
                relative += np.square(self.swells[pairs.sources] + self.swells[pairs.targets]).sum(axis=1) / 4
            shared = squared_lengths(pairs, self.drift) + relative * self.geodesics(pairs) ** 2
            own = self._variances(pairs) + self.manifold.geodesic_variances(pairs, self.points)
            return self.scale * np.sqrt(own + shared)

        return _in_chunks(spread, sources, targets)

    def probabilities(self, sources: IntArray, targets: IntArray) -> FloatArray:
        def chances(pairs: Pairs) -> FloatArray:
            first, *other = map(expit, self._logits(pairs, self.link, self.effects, len(self.reaches) > 0))
            return first + other[0] * (1 - first) if other else first

        return _in_chunks(chances, sources, targets)

    def weight_chances(self, sources: IntArray, targets: IntArray, strengths: FloatArray) -> FloatArray:
        if not (model := self.weights):
            return super().weight_chances(sources, targets, strengths)
        pairs, levels = Pairs(sources.astype(np.int32), targets.astype(np.int32)), levels_of(strengths, model.tops)
        ways = self._logits(pairs, model.link, model.effects, model.relative)
        return np.max([two_sided_tails(predictors, model.cuts, levels) for predictors in ways], axis=0)

    def _logits(self, pairs: Pairs, link: LearnedLink, effects: FloatArray, relative: bool) -> list[FloatArray]:
        """Return the predictor of each pair or, `relative` to a reach, that from each of its ends."""
        squares = self.geodesics(pairs) ** 2 if self.manifold.wide else squared_lengths(pairs, self.points)
        ways = [squares * np.exp(-2 * self.reaches[end]) for end in pairs[:2]] if relative else [squares]
        return [pair_logits(pairs, way, effects, link.lines) for way in ways]

    def embedding(self) -> FloatArray:
        return self.scale * self.points[:, self.points.any(axis=0)].astype(float)

    def link_curve(self) -> LinkCurve:
        """The link in the user's unit, as far as the nodes reach."""
        reach = 2 * np.sqrt(np.square(self.points - self.points.mean(axis=0)).sum(axis=1).max())
        lengths = DISTANCES[reach * (np.pi / 2 if self.manifold.wide else 1) >= DISTANCES]
        geodesics, firsts = np.unique(self.manifold.arcs(lengths), return_index=True)
        return LinkCurve(self.scale * geodesics, expit(self.link.logits[firsts]))

    def geodesics(self, pairs: Pairs) -> FloatArray:
        return self.manifold.geodesics(pairs, self.points)

    def _variances(self, pairs: Pairs) -> FloatArray:
        return self.variances[pairs.sources] + self.variances[pairs.targets]


def _in_chunks(answer: Callable[[Pairs], FloatArray], sources: IntArray, targets: IntArray) -> FloatArray:
    """Answer on threads, with the lower node first so that rounding cannot break the symmetry."""
    values = np.empty(len(sources))

    def fill(rows: slice) -> None:
        ends = sources[rows].astype(np.int32, copy=False), targets[rows].astype(np.int32, copy=False)
        values[rows] = answer(Pairs(np.minimum(*ends), np.maximum(*ends)))

    in_parallel(fill, chunks(len(sources), _PAIRS_A_CHUNK))
    return values
