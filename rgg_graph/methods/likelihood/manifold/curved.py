"""A smooth surface of any shape and topology, made of overlapping quadratic patches."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.methods.likelihood.manifold.cells import cover
from rgg_graph.methods.likelihood.manifold.geodesics import Detours, landmark_geodesics, measure_detours
from rgg_graph.methods.likelihood.manifold.interface import Manifold, Settled
from rgg_graph.methods.likelihood.manifold.patches import project
from rgg_graph.methods.likelihood.model.predictor import NO_VALUES, Pairs
from rgg_graph.methods.simd import NARROW, WIDE

# A patch has more terms in more dimensions, and needs about this many nodes for each.
_NODES_A_PATCH_DIMENSION = 30
# The landmarks whose geodesics a round uses, and a result. Searches among them cost the square of their number.
_LANDMARKS_IN_A_ROUND, _MOST_LANDMARKS = 300, 1400
# The relative error of what a geodesic adds to its chord: the least, and for each landmark spacing. From simulations.
_LEAST_DETOUR_ERROR, _ERROR_A_LANDMARK_SPACING = 0.06, 0.45


@dataclass(frozen=True, eq=False)
class Curved(Manifold):
    """Its cells are its patches. `detours` give the geodesics of a wide one, and of any that has been `measured`."""

    name = "curved"

    detours: Detours | None = None

    @property
    def axis_count(self) -> int:
        """By Whitney's theorem, twice its dimension hold any surface."""
        return NARROW if 2 * self.dimension <= NARROW else WIDE

    def embed(self, start: FloatArray) -> FloatArray:
        points = start[:, : self.axis_count]
        return points - points.mean(axis=0)

    def sized_for(self, points: FloatArray) -> Self:
        sized = super().sized_for(points)
        supported = len(points) // (_NODES_A_PATCH_DIMENSION * max(2, self.dimension))
        return replace(sized, cell_count=min(sized.cell_count, max(supported, NARROW)))

    def settle(self, points: FloatArray, rng: Generator) -> Settled:
        cells = cover(points, self.cell_count, 3 * min(self.dimension, 4) + 1, rng)
        points, frames = project(points, cells, self.dimension)
        settled = Settled(self, points, frames, cells)
        count = min(_LANDMARKS_IN_A_ROUND, len(points) // 6 + 8)
        return settled._replace(manifold=self._with_detours(settled, count, rng)) if self.wide else settled

    def measured(self, settled: Settled, edge_count: int, rng: Generator) -> Self:
        count = min(_MOST_LANDMARKS, int(2.2 * np.sqrt(edge_count)), len(settled.points) // 3 + 8)
        return self._with_detours(settled, count, rng)

    def grown(self, points: FloatArray, beside: IntArray) -> Self:
        """A geodesic's ratio to its chord hardly changes from one point to the next."""
        assert self.detours
        landmarks, weights = (
            np.vstack([rows, rows[beside]]) for rows in (self.detours.landmarks, self.detours.weights)
        )
        return replace(self, detours=Detours(self.detours.ratios, landmarks, weights))

    def _with_detours(self, settled: Settled, count: int, rng: Generator) -> Self:
        landmarks = landmark_geodesics(settled.points, settled.frames, count, rng)
        return replace(self, detours=measure_detours(settled.points, settled.frames, *landmarks))

    def geodesics(self, pairs: Pairs, points: FloatArray) -> FloatArray:
        chords = super().geodesics(pairs, points)
        return chords * self.detours(pairs.sources, pairs.targets) if self.detours else chords

    def stretch(self, pairs: Pairs, points: FloatArray) -> FloatArray:
        return (
            self.detours(pairs.sources, pairs.targets, grouped=True) ** 2 if self.wide and self.detours else NO_VALUES
        )

    def geodesic_variances(self, pairs: Pairs, points: FloatArray) -> FloatArray | float:
        if not self.detours:
            return 0.0
        spacing = len(self.detours.ratios) ** (-1 / self.dimension)
        extra = self.geodesics(pairs, points) - super().geodesics(pairs, points)
        return np.square(extra) * (_LEAST_DETOUR_ERROR**2 + (_ERROR_A_LANDMARK_SPACING * spacing) ** 2)
