"""The components that have a manifold of their own, stripped of whatever does not lie on it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rgg_graph.anchors.geometry import Anchored
from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.methods.geometry import Geometry
from rgg_graph.methods.likelihood.inference.ensemble import Ensemble
from rgg_graph.methods.likelihood.inference.even_edges import EvenEdges
from rgg_graph.methods.likelihood.inference.surface import Surface
from rgg_graph.methods.likelihood.supernodes import Tethered
from rgg_graph.methods.patchwork import Patchwork


@dataclass(frozen=True, eq=False)
class Region:
    """One component's manifold. Its methods take rows of `nodes`, in arrays that broadcast, and give the result's unit.

    Attributes:
        nodes: The numbers in the graph of the nodes that lie on it.
        points: Where they lie, (nodes, axes). Chords follow geodesics at short range.
        shape: As in the report.
        local: Each node's number in `geometry`.
        scale: The length in the result's unit of 1 in the geometry's.
    """

    component: int
    nodes: IntArray
    points: FloatArray
    dimension: int
    shape: str
    geometry: Geometry
    local: IntArray
    scale: float

    def distances(self, first: IntArray, second: IntArray) -> FloatArray:
        """A node's distance from itself is not 0, but what the errors of its two ends add to any distance."""
        first, second = np.broadcast_arrays(self.local[first], self.local[second])
        return self.scale * self.geometry.distances(first.ravel(), second.ravel()).reshape(first.shape)

    def variances(self, first: IntArray, second: IntArray) -> FloatArray:
        first, second = np.broadcast_arrays(self.local[first], self.local[second])
        return np.square(self.scale * self.geometry.standard_errors(first.ravel(), second.ravel())).reshape(first.shape)

    def shared_variances(self, first: IntArray, second: IntArray) -> FloatArray:
        """Return the part of each distance's variance that does not average out over the nodes near its ends."""
        own = (self.variances(first, first) + self.variances(second, second)) / 2
        return np.maximum(self.variances(first, second) - own, 0)


def regions(geometry: Patchwork, dimension: int, shape: str) -> Iterator[Region]:
    """Yield each component with a model of its own in this `dimension`, as it was fitted and without hop counts.

    `shape` stands in for that of a geometry which does not know its own.
    """
    for index, part in enumerate(geometry.parts):
        nodes = np.flatnonzero(geometry.part == index)
        components = np.unique(geometry.component[nodes])
        if len(components) != 1:  # small components share one model, which is flat whatever they are
            continue
        component, local = int(components[0]), geometry.local[nodes]
        scale = float(geometry.placement.scales[component]) if isinstance(geometry, Anchored) else 1.0
        while isinstance(part, Tethered):
            ordinary = part.slack[local] == 0
            nodes, local, scale, part = nodes[ordinary], part.hosts[local[ordinary]], scale * part.scale, part.core
        part = part.surface if isinstance(part, EvenEdges) else part
        surfaces = part.members if isinstance(part, Ensemble) else [part] * isinstance(part, Surface)
        if part.hop_length or (surfaces and surfaces[0].manifold.dimension != dimension):
            continue
        names = {surface.manifold.name for surface in surfaces} or {shape}
        own_shape = names.pop() if len(names) == 1 else "curved"
        yield Region(component, nodes, scale * part.embedding()[local], dimension, own_shape, part, local, scale)


def as_placed(region: Region, geometry: Patchwork) -> Region:
    """Return the region where anchors put it, if they fix its map."""
    if not isinstance(geometry, Anchored) or not geometry.placement.fixed[region.component]:
        return region
    placement, nodes = geometry.placement, region.nodes.astype(np.int32)
    dimension = min(region.dimension, placement.anchors.frame.dimension)
    return Region(region.component, nodes, placement.points[nodes], dimension, region.shape, geometry, nodes, 1.0)
