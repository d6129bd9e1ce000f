"""Real positions: the frame that they are given in, and the nodes whose positions are known."""

from dataclasses import dataclass

import numpy as np

from rgg_graph.core.arrays import FloatArray, IntArray, ReadOnlyArrays
from rgg_graph.core.errors import InputError

# The mean radius.
EARTH_KM = 6371.0
MOST_AXES = 3
RADIUS = "radius_95"
NO_UNIT = "The anchors give no unit: it takes two, at different places, in one component that is large enough to fit."


@dataclass(frozen=True)
class Frame:
    """The Earth or a Euclidean space.

    *Coordinates* are what users give and get. *Points* are Cartesian; on the Earth they are kilometres from its
    centre, which knows no date line and no poles.

    Attributes:
        columns: The names of the coordinates.
        latitude: On the Earth, which of the two columns is the latitude; otherwise None.
    """

    columns: tuple[str, ...]
    latitude: int | None = None

    @property
    def is_earth(self) -> bool:
        return self.latitude is not None

    @property
    def dimension(self) -> int:
        return len(self.columns)

    @property
    def unit(self) -> str:
        return "km" if self.is_earth else "the anchors' unit"

    def in_xy_order(self, coordinates: FloatArray) -> FloatArray:
        """Put the longitude before the latitude, as GeoJSON and Neo4j do. Doing it twice undoes it."""
        return coordinates[:, ::-1] if self.latitude == 0 else coordinates

    def wrapped(self, coordinates: FloatArray) -> FloatArray:
        """Return coordinates as maps and databases take them: in x, y order, and no longitude above 180."""
        ordered = self.in_xy_order(coordinates).copy()
        if self.is_earth:
            ordered[ordered[:, 0] > 180, 0] -= 360
        return ordered

    def points(self, coordinates: FloatArray) -> FloatArray:
        if not self.is_earth:
            return coordinates
        east, north = np.radians(self.in_xy_order(coordinates)).T
        return EARTH_KM * np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])

    def coordinates(self, points: FloatArray) -> FloatArray:
        if not self.is_earth:
            return points.copy()
        x, y, z = points.T
        return self.in_xy_order(np.degrees(np.column_stack([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])))

    def nearest_points(self, estimates: FloatArray) -> FloatArray:
        """Return the possible points nearest to some estimates, which may lie under the ground."""
        return self.points(self.coordinates(estimates)) if self.is_earth else estimates

    def lengths(self, starts: FloatArray, ends: FloatArray) -> FloatArray:
        """Return the distances between points, along the ground on the Earth."""
        steps = starts - ends
        chords = np.sqrt(np.einsum("...k,...k->...", steps, steps))
        return 2 * EARTH_KM * np.arcsin(np.minimum(chords / (2 * EARTH_KM), 1)) if self.is_earth else chords

    def drawn(self, points: FloatArray) -> FloatArray:
        """Return three axes to plot. The Earth is drawn north up, with true distances from the points' middle."""
        if not self.is_earth:
            return np.pad(points, ((0, 0), (0, MOST_AXES - self.dimension)))
        middle = self.nearest_points(points.mean(axis=0, keepdims=True))[0]
        longitude = np.arctan2(middle[1], middle[0])
        east = np.array([-np.sin(longitude), np.cos(longitude), 0])
        bearings, lengths = (
            np.arctan2(points @ np.cross(middle / EARTH_KM, east), points @ east),
            self.lengths(points, middle),
        )
        return np.column_stack([lengths * np.cos(bearings), lengths * np.sin(bearings), np.zeros(len(points))])


@dataclass(frozen=True, eq=False)
class Anchors(ReadOnlyArrays):
    """The rising numbers of the nodes whose positions are known, and their coordinates, shape (anchors, columns)."""

    frame: Frame
    nodes: IntArray
    coordinates: FloatArray

    @property
    def points(self) -> FloatArray:
        return self.frame.points(self.coordinates)

    def require_a_unit(self, component: IntArray) -> None:
        """Raise `InputError` unless two anchors share a component."""
        if np.bincount(component[self.nodes]).max() < 2:
            raise InputError(NO_UNIT)
