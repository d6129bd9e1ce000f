"""The fitted surface as a geometry: distances, their standard errors, and the chance of an edge."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.compiled import chunks, in_parallel
from rgg_graph.core.report import LinkCurve
from rgg_graph.methods.geometry import Geometry
from rgg_graph.methods.lanes import lanes_of
from rgg_graph.methods.likelihood.geodesics import Detours
from rgg_graph.methods.likelihood.link import DISTANCES, LearnedLink
from rgg_graph.methods.likelihood.pairs import Pairs, pair_logits, squared_lengths

_PAIRS_A_CHUNK = 1 << 16


@dataclass(frozen=True, eq=False)
class Surface(Geometry):
    """Points on a plane, a sphere or a curved surface, in the fit's own unit.

    Attributes:
        radius: The sphere's radius, or 0.
        detours: Geodesic over chord on a curved surface, or None.
        variances: The variance of each coordinate of each node, given the others.
        drift: Points whose squared distances are the variance that builds up along the way between two nodes.
        link: A function of the geodesic if `link_follows_detours`, and otherwise of the chord.
        side: Each node's side in a bipartite graph, or None.
        scale_error: The relative error that all distances share.
        detour_error: The relative error of what a geodesic adds to its chord.
        scale: Turns the fit's unit into the user's.
    """

    points: FloatArray
    dimension: int
    radius: float
    detours: Detours | None
    variances: FloatArray
    drift: FloatArray
    link: LearnedLink
    link_follows_detours: bool
    pulls: FloatArray
    side: BoolArray | None
    scale_error: float
    detour_error: float
    scale: float = 1.0

    def distances(self, sources: IntArray, targets: IntArray) -> FloatArray:
        """The mean of the distance over the doubt about both ends: sideways doubt can only lengthen it."""

        def expected(pairs: Pairs) -> FloatArray:
            sideways = np.float32(max(self.dimension - 1, 0.3)) * self._doubt(pairs)
            return self.scale * np.sqrt(self.geodesics(pairs) ** 2 + sideways)

        return _in_chunks(expected, sources, targets)

    def standard_errors(self, sources: IntArray, targets: IntArray) -> FloatArray:
        def spread(pairs: Pairs) -> FloatArray:
            chords = self.along_sphere(np.sqrt(self._squared_chords(pairs)))
            lengths, drift = self.geodesics(pairs), squared_lengths(pairs, self.drift, lanes_of(self.drift))
            systematic = (self.scale_error * lengths) ** 2 + (self.detour_error * (lengths - chords)) ** 2
            return self.scale * np.sqrt(self._doubt(pairs) + drift + systematic)

        return _in_chunks(spread, sources, targets)

    def probabilities(self, sources: IntArray, targets: IntArray) -> FloatArray:
        def chances(pairs: Pairs) -> FloatArray:
            squares = self.geodesics(pairs) ** 2 if self.link_follows_detours else self._squared_chords(pairs)
            found = expit(pair_logits(pairs, squares, self.pulls, self.link.lines))
            return found if self.side is None else found * (self.side[pairs.sources] != self.side[pairs.targets])

        return _in_chunks(chances, sources, targets)

    def embedding(self) -> FloatArray:
        return self.scale * self.points[:, self.points.any(axis=0)].astype(float)

    def link_curve(self) -> LinkCurve:
        """The link in the user's unit, as far as the nodes reach."""
        reach = 2 * np.linalg.norm(self.points - self.points.mean(axis=0), axis=1).max()
        lengths = DISTANCES[(2 * self.radius or reach * (1 + self.link_follows_detours / 2)) >= DISTANCES]
        return LinkCurve(self.scale * self.along_sphere(lengths), expit(self.link.logits[: len(lengths)]))

    def along_sphere(self, chords: FloatArray) -> FloatArray:
        return 2 * self.radius * np.arcsin(np.minimum(chords / (2 * self.radius), 1)) if self.radius else chords

    def _doubt(self, pairs: Pairs) -> FloatArray:
        return self.variances[pairs.sources] + self.variances[pairs.targets]

    def _squared_chords(self, pairs: Pairs) -> FloatArray:
        return squared_lengths(pairs, self.points, lanes_of(self.points))

    def geodesics(self, pairs: Pairs) -> FloatArray:
        lengths = self.along_sphere(np.sqrt(self._squared_chords(pairs)))
        return lengths * self.detours(pairs.sources, pairs.targets) if self.detours else lengths


def _in_chunks(answer: Callable[[Pairs], FloatArray], sources: IntArray, targets: IntArray) -> FloatArray:
    """Answer on threads, with the lower node first so that rounding cannot break the symmetry."""
    values = np.empty(len(sources))

    def fill(rows: slice) -> None:
        ends = sources[rows].astype(np.int32, copy=False), targets[rows].astype(np.int32, copy=False)
        values[rows] = answer(Pairs(np.minimum(*ends), np.maximum(*ends)))

    in_parallel(fill, chunks(len(sources), _PAIRS_A_CHUNK))
    return values
