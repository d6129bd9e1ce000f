"""A fitted geometry whose distances are in the anchors' unit."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, fields
from functools import cached_property

import numpy as np

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray, ReadOnlyArrays
from rgg_graph.core.errors import InputError
from rgg_graph.core.places import Anchors
from rgg_graph.methods.geometry import Geometry
from rgg_graph.methods.patchwork import Patchwork

# The radius that holds 95 % of a normal error, in standard errors along an axis, by dimension.
RADIUS_IN_ERRORS = {1: 1.96, 2: 2.45, 3: 2.80}
# The relative error of a map that was only scaled. On real networks, twice this holds about nine distances in ten.
_DISTORTION = 0.4


def fewest_to_fix(dimension: int) -> int:
    """Twice the anchors that a linear map needs leave enough to test it."""
    return 2 * (dimension + 1)


@dataclass(frozen=True, eq=False)
class Placement(ReadOnlyArrays):
    """Where the anchors put the nodes.

    Attributes:
        points: Each node's point in the anchors' frame; NaN in a component without anchors.
        radii: The distance within which the true point lies with a chance of 95 %; 0 for an anchor that is trusted.
        misses: How far each anchor lies from where the others put it; NaN where too few are left to tell.
        contradicted: Whether the graph contradicts each anchor. Such a one is placed like any other node.
        scales: For each component, the length in the anchors' unit of 1 in the fit's.
        fixed: Whether each component's anchors fix its map. If not, its distances are the fit's, scaled.
        own_shares: For each component, the share of a node's variance that it does not share with those near it.
        spacings: For each component, the distance over which the rest is shared.
    """

    anchors: Anchors
    points: FloatArray
    radii: FloatArray
    misses: FloatArray
    contradicted: BoolArray
    scales: FloatArray
    fixed: BoolArray
    own_shares: FloatArray
    spacings: FloatArray

    @property
    def coordinates(self) -> FloatArray:
        """Each node's coordinates. An anchor that is trusted has exactly those that were given."""
        anchors, trusted = self.anchors, ~self.contradicted
        coordinates = anchors.frame.coordinates(self.points)
        coordinates[anchors.nodes[trusted]] = anchors.coordinates[trusted]
        return coordinates


@dataclass(frozen=True, eq=False, kw_only=True)
class Anchored(Patchwork):
    """Distances are those between the nodes' positions. The chance of an edge is still the fit's.

    Attributes:
        absent: The position of each anchor whose node has left the graph, by id, in case it comes back.
    """

    placement: Placement
    absent: dict[Hashable, FloatArray] = field(default_factory=dict)

    @classmethod
    def of(cls, fit: Patchwork, placement: Placement) -> Anchored:
        return cls(**_fit_fields(fit), placement=placement)

    @cached_property
    def free(self) -> Patchwork:
        """The fit without the anchors."""
        return Patchwork(**_fit_fields(self))

    @property
    def scale(self) -> float:
        """That of the component that the report describes: the largest that was fitted."""
        return float(self.placement.scales[self.component[self.fitted].min()])

    @property
    def hop_lengths(self) -> FloatArray:
        return self.free.hop_lengths * np.where(self.placement.fixed, 0, self.placement.scales)[self.component]

    def distances(self, sources: IntArray, targets: IntArray) -> FloatArray:
        values, loose = self._between_points(sources, targets), self._loose(sources, targets)
        values[loose] = self._scales(sources[loose]) * self.free.distances(sources[loose], targets[loose])
        return values

    def standard_errors(self, sources: IntArray, targets: IntArray) -> FloatArray:
        placement, component = self.placement, self.component[sources]
        first, second = (
            placement.radii[end] / RADIUS_IN_ERRORS[placement.anchors.frame.dimension] for end in (sources, targets)
        )
        apart = self._between_points(sources, targets) / placement.spacings[component]
        shared = (1 - placement.own_shares[component]) * np.exp(-apart)
        values = np.sqrt((first - second) ** 2 + 2 * (1 - shared) * first * second)
        loose = self._loose(sources, targets)
        pairs = sources[loose], targets[loose]
        unscaled = np.hypot(self.free.standard_errors(*pairs), _DISTORTION * self.free.distances(*pairs))
        values[loose] = self._scales(pairs[0]) * unscaled
        values[sources == targets] = 0
        return values

    def embedding(self) -> FloatArray:
        placement = self.placement
        if (fixed := placement.fixed[self.component]).all():
            return placement.points
        scaled = self.free.embedding() * placement.scales[self.component, None]
        points = np.zeros((len(fixed), max(scaled.shape[1], placement.points.shape[1])))
        points[~fixed, : scaled.shape[1]] = scaled[~fixed]
        if fixed.any():  # the Earth's centre is far from the other components, and would blur them
            points[fixed, : placement.points.shape[1]] = placement.points[fixed] - placement.points[fixed].mean(axis=0)
        return points

    @cached_property
    def _pinned(self) -> BoolArray:
        return self.placement.fixed[self.component] | (self.placement.radii == 0)

    def _loose(self, sources: IntArray, targets: IntArray) -> IntArray:
        """Return the pairs whose distance does not follow from their points."""
        together = self.component[sources] == self.component[targets]
        return np.flatnonzero(~(together & self._pinned[sources] & self._pinned[targets]))

    def _between_points(self, sources: IntArray, targets: IntArray) -> FloatArray:
        points = self.placement.points
        return self.placement.anchors.frame.lengths(points.take(sources, axis=0), points.take(targets, axis=0))

    def _scales(self, nodes: IntArray) -> FloatArray:
        return self.placement.scales[self.component[nodes]]


def require_anchored(geometry: Geometry) -> Anchored:
    if not isinstance(geometry, Anchored):
        raise InputError(
            "This result has no anchors. Give some known positions with anchors= or result.anchored(...), "
            "--anchors or, for Neo4j, --anchor-property."
        )
    return geometry


def _fit_fields(fit: Patchwork) -> dict:
    """Bearings are in the unit of the distances, so they hold with one set of anchors or with none."""
    return {each.name: getattr(fit, each.name) for each in fields(Patchwork) if each.name != "bearings"}
