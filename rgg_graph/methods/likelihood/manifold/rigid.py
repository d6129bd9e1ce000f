"""Manifolds with no freedom but their size: flat space, the sphere and the flat torus."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.methods.likelihood.manifold.interface import Manifold, Settled
from rgg_graph.methods.likelihood.model.predictor import NO_VALUES, Pairs, squared_lengths

# Fitting the shape of a start needs no more points than this.
_POINTS_FITTED = 5000
# Polynomials of higher degree are stiff enough for a plain descent.
_CONFORMAL_FIELDS = 8


@dataclass(frozen=True, eq=False)
class Flat(Manifold):
    name = "flat"

    def embed(self, start: FloatArray) -> FloatArray:
        points = start[:, : self.dimension]
        return points - points.mean(axis=0)

    def conformal_fields(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        """In the plane and on the line, every polynomial keeps angles. The squares are the inversions."""
        if self.dimension > 2:
            return super().conformal_fields(points)
        centred = points - points.mean(axis=0)
        radius = np.sqrt(np.square(centred).sum(axis=1).max())
        units, axes = centred / radius, np.eye(points.shape[1], dtype=np.float32)
        places = units[:, 0] + 1j * units[:, 1]
        powers = [2 + field // self.dimension for field in range(_CONFORMAL_FIELDS)]
        slopes = np.array(
            [1j ** (field % self.dimension) * places ** (power - 1) for field, power in enumerate(powers)]
        )
        shifts = radius * slopes * places / np.array(powers, np.float32)[:, None]
        return shifts.real[:, :, None] * axes[0] + shifts.imag[:, :, None] * axes[1], slopes.real


@dataclass(frozen=True, eq=False)
class _Round(Manifold):
    """A product of spheres of equal dimension, one for each of `radii`."""

    radii: tuple[float, ...] = ()

    @property
    def factor_count(self) -> int:
        return self.axis_count - self.dimension

    def round_factors(self, width: int) -> tuple[FloatArray, FloatArray]:
        factor_of_axis = np.arange(width) // (self.axis_count // self.factor_count)
        return (factor_of_axis == np.arange(self.factor_count)[:, None]).astype(np.float32), np.array(self.radii)

    def settle(self, points: FloatArray, rng: Generator) -> Settled:
        masks = self.round_factors(points.shape[1])[0]
        lengths = np.sqrt(np.square(points) @ masks.T) + np.float32(1e-12)
        radii = lengths.mean(axis=0, dtype=float)
        points = points * ((radii.astype(np.float32) / lengths) @ masks)
        return super().settle(points, rng)._replace(manifold=self.at(tuple(radii.tolist()), points))

    def at(self, radii: tuple[float, ...], points: FloatArray) -> Self:
        """Return the manifold of these radii, on which `points` lie."""
        return replace(self, radii=radii)


@dataclass(frozen=True, eq=False)
class Sphere(_Round):
    """The link is a function of the chord, which orders pairs as the arc does."""

    name = "sphere"

    @property
    def axis_count(self) -> int:
        return self.dimension + 1

    def embed(self, start: FloatArray) -> FloatArray:
        return _about_best_centre(start[:, : self.axis_count])

    def sized_for(self, points: FloatArray) -> Self:
        return replace(super().sized_for(points), wide=False)

    def conformal_fields(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Towards each pole."""
        units, poles = points / np.float32(self.radii[0]), np.eye(points.shape[1], dtype=np.float32)[: self.axis_count]
        swells = -units.T[: self.axis_count]
        return np.float32(self.radii[0]) * (poles[:, None] + swells[:, :, None] * units), swells

    @property
    def bend(self) -> float:
        return (2 * self.radii[0]) ** -2

    def arcs(self, lengths: FloatArray) -> FloatArray:
        return 2 * self.radii[0] * np.arcsin(np.minimum(lengths / (2 * self.radii[0]), 1))


@dataclass(frozen=True, eq=False)
class Torus(_Round):
    """A box whose opposite sides are joined, held as one circle for each dimension.

    Attributes:
        turns: How far round each circle each point lies, from -1/2 to 1/2; (circles, points).
    """

    name = "torus"

    turns: FloatArray = field(default_factory=lambda: NO_VALUES)

    @property
    def axis_count(self) -> int:
        return 2 * self.dimension

    def embed(self, start: FloatArray) -> FloatArray:
        """The planes of the circles are the eigenspaces of a quadratic form that is nearly constant over the points."""
        points = start[:, : self.axis_count] - start[:, : self.axis_count].mean(axis=0)
        some = points[:: 1 + len(points) // _POINTS_FITTED].astype(float)
        rows, columns = np.triu_indices(self.axis_count)
        weights = np.where(rows == columns, 1, np.sqrt(2))
        constant = np.linalg.eigh(np.cov((some[:, rows] * some[:, columns] * weights).T))[1][:, : self.dimension]
        turns = []
        for mix in np.random.default_rng(0).normal(size=(4 * self.dimension, self.dimension)):
            form = np.zeros((self.axis_count, self.axis_count))
            form[rows, columns] = constant @ mix / weights
            values, turn = np.linalg.eigh(form, "U")
            turns.append((np.diff(values)[1::2].min() / np.abs(values).max(), turn))
        points = points @ max(turns, key=lambda entry: entry[0])[1].astype(np.float32)  # the best separated planes
        return np.hstack([_about_best_centre(plane) for plane in np.hsplit(points, self.dimension)])

    def at(self, radii: tuple[float, ...], points: FloatArray) -> Self:
        angles = np.arctan2(points[:, 1 : self.axis_count : 2], points[:, : self.axis_count : 2])
        return replace(self, radii=radii, turns=np.ascontiguousarray(angles.T / np.float32(2 * np.pi)))

    def grown(self, points: FloatArray, beside: IntArray) -> Self:
        return replace(self, turns=np.hstack([self.turns, self.at(self.radii, points).turns]))

    def conformal_fields(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        """There are none."""
        return np.zeros((0, *points.shape), np.float32), np.zeros((0, len(points)), np.float32)

    def geodesics(self, pairs: Pairs, points: FloatArray) -> FloatArray:
        squares = np.zeros(len(pairs.sources), np.float32)
        for radius, turns in zip(self.radii, self.turns, strict=True):
            gaps = turns[pairs.sources] - turns[pairs.targets]
            squares += np.square(np.float32(2 * np.pi * radius) * (gaps - np.rint(gaps)))
        return np.sqrt(squares)

    def stretch(self, pairs: Pairs, points: FloatArray) -> FloatArray:
        if not self.wide:
            return NO_VALUES
        return np.square(self.geodesics(pairs, points)) / (squared_lengths(pairs, points) + np.float32(1e-12))


def _about_best_centre(points: FloatArray) -> FloatArray:
    """Centre the points on the sphere that fits them best."""
    points = points - points.mean(axis=0)
    squares = np.square(points, dtype=float).sum(axis=1)
    gram = points.T.astype(float) @ points
    ridge = (1e-4 * gram.trace() + 1e-30) * np.eye(len(gram))
    return points - np.linalg.solve(gram + ridge, points.T @ (squares - squares.mean()) / 2).astype(np.float32)
