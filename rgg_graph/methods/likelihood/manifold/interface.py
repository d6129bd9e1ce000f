"""What the solver and a result need of a space."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.methods.likelihood.manifold.cells import Cells, cover
from rgg_graph.methods.likelihood.model.predictor import NO_VALUES, Pairs, squared_lengths

# Cells that carry nodes with them: enough for a solver to see the whole map, few enough for dense algebra.
_NODES_A_CELL, _FEWEST_CELLS, _MOST_CELLS, _OVERLAP = 30, 8, 130, 5
# Edges are long enough for a geodesic to differ from its chord if the map's RMS radius is under this many of them.
_WIDE_RADIUS = 4.5


class Settled(NamedTuple):
    """Points put on their manifold, the directions in which each may move, (points, directions, axes), and cells."""

    manifold: Manifold
    points: FloatArray
    frames: FloatArray
    cells: Cells


@dataclass(frozen=True, eq=False)
class Manifold(ABC):
    """A space whose points are padded rows of coordinates. The defaults are those of flat space.

    Attributes:
        cell_count: How many overlapping cells cover it.
        wide: Whether the link is a function of the geodesic, and not of the chord.
    """

    name: ClassVar[str]

    dimension: int
    cell_count: int = 0
    wide: bool = False

    @abstractmethod
    def embed(self, start: FloatArray) -> FloatArray:
        """Return the coordinates of a start, whose axes come widest first, as near as the manifold can hold them."""

    def sized_for(self, points: FloatArray) -> Self:
        """Return the manifold with the resolution that suits these points, whose median edge has length 1."""
        return replace(self.with_cells(len(points)), wide=bool(points.var(axis=0).sum() < _WIDE_RADIUS**2))

    def with_cells(self, node_count: int) -> Self:
        """Return the manifold with the usual number of cells for so many nodes, unless it has a number already."""
        cells = int(np.clip(node_count / _NODES_A_CELL, _FEWEST_CELLS, _MOST_CELLS))
        return replace(self, cell_count=self.cell_count or cells)

    def settle(self, points: FloatArray, rng: Generator) -> Settled:
        """Put points that have moved back on the manifold, which may change to suit them."""
        axes = np.eye(points.shape[1], dtype=np.float32)[: self.axis_count]
        frames = np.broadcast_to(axes, (len(points), *axes.shape))
        return Settled(self, points, frames, cover(points, self.cell_count, _OVERLAP, rng))

    def measured(self, settled: Settled, edge_count: int, rng: Generator) -> Self:
        """Return the manifold ready to give any geodesic."""
        return self

    def grown(self, points: FloatArray, beside: IntArray) -> Self:
        """Return the `measured` manifold with more points, each of which lies `beside` an earlier one."""
        return self

    @property
    def axis_count(self) -> int:
        """How many coordinates a point uses."""
        return self.dimension

    def round_factors(self, width: int) -> tuple[FloatArray, FloatArray]:
        """Return the groups of axes in which all points keep one length, as rows of 0 and 1, and those lengths."""
        return np.zeros((0, width), np.float32), np.zeros(0)

    @property
    def bend(self) -> float:
        """One over the squared length of a chord that has no part along the manifold; 0 if there is none."""
        return 0.0

    def conformal_fields(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return ways to move the points that keep all angles, (ways, points, axes), and how much each swells them.

        These are the inversions along its widest axes. Beyond the plane, flat space has no others (Liouville).
        """
        centred = points - points.mean(axis=0)
        axes = np.linalg.eigh(centred.T @ centred)[1].T[::-1][: min(self.dimension + 1, self.axis_count)]
        radius = np.sqrt(np.square(centred).sum(axis=1).max())
        swells = 2 * axes @ centred.T / radius
        return swells[:, :, None] * centred - np.square(centred).sum(axis=1)[:, None] / radius * axes[:, None], swells

    def geodesics(self, pairs: Pairs, points: FloatArray) -> FloatArray:
        return self.arcs(np.sqrt(squared_lengths(pairs, points)))

    def arcs(self, lengths: FloatArray) -> FloatArray:
        """Return the geodesic distance for each argument of the link."""
        return lengths

    def stretch(self, pairs: Pairs, points: FloatArray) -> FloatArray:
        """Return the link's argument over the chord, squared; or nothing if they are the same."""
        return NO_VALUES

    def geodesic_variances(self, pairs: Pairs, points: FloatArray) -> FloatArray | float:
        """Return the variance of each geodesic, given its ends."""
        return 0.0
