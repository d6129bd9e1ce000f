"""A fitted manifold as a geometry: distances, their standard errors, and the chance of an edge."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import chunks, in_parallel
from rgg_graph.core.report import LinkCurve
from rgg_graph.methods.geometry import Geometry
from rgg_graph.methods.likelihood.manifold.interface import Manifold
from rgg_graph.methods.likelihood.model.link import DISTANCES, LearnedLink
from rgg_graph.methods.likelihood.model.predictor import Pairs, pair_logits, squared_lengths

_PAIRS_A_CHUNK = 1 << 16  # whose temporary arrays stay in the cache
# On a line no error is sideways, but two near nodes may have changed places, which is worth this many directions.
_LEAST_SIDEWAYS = 0.3


@dataclass(frozen=True, eq=False)
class Surface(Geometry):
    """Points on a manifold, in the fit's own unit.

    Attributes:
        variances: The variance of each coordinate of each node, given the others.
        drift: Points whose squared distances are the variance that builds up along the way between two nodes.
        scale_error: The relative error that all distances share.
        scale: Turns the fit's unit into the user's.
    """

    manifold: Manifold
    points: FloatArray
    effects: FloatArray
    link: LearnedLink
    variances: FloatArray
    drift: FloatArray
    scale_error: float
    scale: float = 1.0

    def distances(self, sources: IntArray, targets: IntArray) -> FloatArray:
        """The mean of the distance over the errors of both ends: a sideways error can only lengthen it."""

        def expected(pairs: Pairs) -> FloatArray:
            sideways = np.float32(max(self.manifold.dimension - 1, _LEAST_SIDEWAYS)) * self._variances(pairs)
            return self.scale * np.sqrt(self.geodesics(pairs) ** 2 + sideways)

        return _in_chunks(expected, sources, targets)

    def standard_errors(self, sources: IntArray, targets: IntArray) -> FloatArray:
        def spread(pairs: Pairs) -> FloatArray:
            shared = squared_lengths(pairs, self.drift) + (self.scale_error * self.geodesics(pairs)) ** 2
            own = self._variances(pairs) + self.manifold.geodesic_variances(pairs, self.points)
            return self.scale * np.sqrt(own + shared)

        return _in_chunks(spread, sources, targets)

    def probabilities(self, sources: IntArray, targets: IntArray) -> FloatArray:
        def chances(pairs: Pairs) -> FloatArray:
            squares = self.geodesics(pairs) ** 2 if self.manifold.wide else squared_lengths(pairs, self.points)
            return expit(pair_logits(pairs, squares, self.effects, self.link.lines))

        return _in_chunks(chances, sources, targets)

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
