"""Manifolds whose geodesic distances are known exactly."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray
from rgg_graph.core.errors import InputError


def _norms(vectors: FloatArray) -> FloatArray:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def _from_polar(radii: FloatArray, angles: FloatArray) -> FloatArray:
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


@dataclass(frozen=True)
class Space(ABC):
    """A manifold with a uniform measure. Points are rows of coordinates."""

    dimension: int = 2
    surface_only: ClassVar[bool] = False
    # The most that `chart` lengthens a distance.
    stretch: ClassVar[float] = np.inf

    def __post_init__(self) -> None:
        if not isinstance(self.dimension, int | np.integer) or self.dimension < 1:
            raise InputError(f"dimension must be a whole number of at least 1, not {self.dimension!r}.")
        if self.surface_only and self.dimension != 2:
            raise InputError(f"{type(self).__name__} has dimension 2, not {self.dimension}. Try sphere, torus or box.")

    @property
    @abstractmethod
    def diameter(self) -> float:
        """The largest distance."""

    @abstractmethod
    def sample(self, count: int, rng: Generator) -> FloatArray:
        """Return uniformly drawn points."""

    @abstractmethod
    def distances(self, first: FloatArray, second: FloatArray) -> FloatArray:
        """Return the geodesic distance between each row of `first` and the same row of `second`."""

    def chart(self, points: FloatArray) -> FloatArray:
        """Return Euclidean coordinates that keep near points near. They affect speed only."""
        return points

    def chart_reach(self, points: FloatArray, radii: FloatArray) -> FloatArray:
        """Return a distance in the chart, around each point, that holds everything within its geodesic radius."""
        return self.stretch * radii


class Sphere(Space):
    """The unit sphere; points have `dimension + 1` coordinates."""

    stretch = 1.0

    @property
    def diameter(self) -> float:
        return np.pi

    def sample(self, count: int, rng: Generator) -> FloatArray:
        directions = rng.standard_normal((count, self.dimension + 1))
        return directions / _norms(directions)[:, None]

    def distances(self, first: FloatArray, second: FloatArray) -> FloatArray:
        return 2 * np.arcsin(np.minimum(_norms(first - second) / 2, 1))


class Box(Space):
    """The unit cube."""

    stretch = 1.0

    @property
    def diameter(self) -> float:
        return self.dimension**0.5

    def sample(self, count: int, rng: Generator) -> FloatArray:
        return rng.random((count, self.dimension))

    def distances(self, first: FloatArray, second: FloatArray) -> FloatArray:
        return _norms(first - second)


class Torus(Box):
    """The flat torus: the unit cube with opposite faces joined."""

    stretch = 2 * np.pi

    @property
    def diameter(self) -> float:
        return self.dimension**0.5 / 2

    def distances(self, first: FloatArray, second: FloatArray) -> FloatArray:
        steps = first - second
        return _norms(steps - np.rint(steps))

    def chart(self, points: FloatArray) -> FloatArray:
        return np.hstack([np.cos(2 * np.pi * points), np.sin(2 * np.pi * points)])


@dataclass(frozen=True)
class _Disc(Space):
    """The points within `radius` of a pole, on a surface of revolution."""

    radius: float = 3.0
    surface_only: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.radius <= 15:  # beyond this, coordinates near the rim lose the digits that distances need
            raise InputError(f"radius must be above 0 and at most 15, not {self.radius!r}.")


class HyperbolicDisc(_Disc):
    """A disc of curvature -1; points are Poincaré coordinates."""

    @property
    def diameter(self) -> float:
        return 2 * self.radius

    def sample(self, count: int, rng: Generator) -> FloatArray:
        radii = np.arccosh(1 + rng.random(count) * (np.cosh(self.radius) - 1))
        return _from_polar(np.tanh(radii / 2), rng.uniform(0, 2 * np.pi, count))

    def distances(self, first: FloatArray, second: FloatArray) -> FloatArray:
        stretch = np.sqrt((1 - _norms(first) ** 2) * (1 - _norms(second) ** 2))
        return 2 * np.arcsinh(_norms(first - second) / stretch)

    def chart_reach(self, points: FloatArray, radii: FloatArray) -> FloatArray:
        # A ball is a Euclidean disc, which reaches furthest towards the pole.
        return _norms(points) - np.tanh(np.arctanh(_norms(points)) - radii / 2)


class Cigar(_Disc):
    """Hamilton's cigar, dr² + tanh²(r) dθ²: a round tip of curvature 2 that fades into a flat tube.

    Points are (r, θ). The curvature is 2 / cosh²(r).
    """

    stretch = 2**0.5

    @cached_property
    def diameter(self) -> float:
        meridian = np.column_stack([np.linspace(0, self.radius, 4001), np.zeros(4001)])
        return float(self.distances(meridian, np.array([[self.radius, np.pi]])).max())

    def sample(self, count: int, rng: Generator) -> FloatArray:
        radii = np.arccosh(np.cosh(self.radius) ** rng.random(count))
        return np.column_stack([radii, rng.uniform(0, 2 * np.pi, count)])

    def distances(self, first: FloatArray, second: FloatArray) -> FloatArray:
        from rgg_graph.simulation.cigar import cigar_distances  # Numba loads only for this space

        turn = np.abs((first[:, 1] - second[:, 1] + np.pi) % (2 * np.pi) - np.pi)
        return cigar_distances(np.minimum(first[:, 0], second[:, 0]), np.maximum(first[:, 0], second[:, 0]), turn)

    def chart(self, points: FloatArray) -> FloatArray:
        return np.column_stack([_from_polar(np.tanh(points[:, 0]), points[:, 1]), points[:, 0]])


SPACES: dict[str, type[Space]] = {
    "sphere": Sphere,
    "torus": Torus,
    "box": Box,
    "hyperbolic": HyperbolicDisc,
    "cigar": Cigar,
}


def as_space(space: Space | str, dimension: int | None = None) -> Space:
    """Return the space of this name, with `dimension` 2 unless given."""
    if isinstance(space, Space):
        if dimension not in (None, space.dimension):
            raise InputError(f"dimension is {dimension}, but the space has dimension {space.dimension}.")
        return space
    if str(space).lower() not in SPACES:
        raise InputError(f"No space {space!r}. Choose from: {', '.join(SPACES)}.")
    return SPACES[space.lower()](2 if dimension is None else dimension)
