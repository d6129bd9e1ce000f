"""The components that have a manifold of their own, stripped of whatever does not lie on it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from rgg_graph.anchors.geometry import RADIUS_IN_ERRORS, Anchored
from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.report import Report
from rgg_graph.methods.cluster_net.geometry import NetGeometry
from rgg_graph.methods.geometry import Geometry
from rgg_graph.methods.likelihood.inference.ensemble import Ensemble
from rgg_graph.methods.likelihood.inference.even_edges import EvenEdges
from rgg_graph.methods.likelihood.inference.surface import Surface
from rgg_graph.methods.likelihood.manifold.cells import subsample
from rgg_graph.methods.likelihood.supernodes import Tethered
from rgg_graph.methods.patchwork import Patchwork
from rgg_graph.queries.latent_graph import Measure

# By dimension, the nodes in a neighbourhood: so many that some dozens are not on its rim. A region needs two.
NEIGHBOURHOOD = {1: 48, 2: 64, 3: 96, 4: 128, 5: 160}


@dataclass(frozen=True, eq=False)
class Region:
    """One component's manifold. Its methods take rows of `nodes`, in arrays that broadcast, and give the result's unit.

    Attributes:
        nodes: The numbers in the graph of the nodes that lie on it.
        points: Where they lie, (nodes, axes). Chords follow geodesics at short range.
        shape: "flat", "sphere" or "torus", which are rigid, or "curved".
        local: Each node's number in `geometry`.
        scale: The length in the result's unit of 1 in the geometry's.
        places: How many different places the nodes have. Those of a cluster, or anchored by postcode, share one.
        positions: Where the result shows the nodes, if not at `points`.
    """

    component: int
    nodes: IntArray
    points: FloatArray
    dimension: int
    shape: str
    geometry: Geometry
    local: IntArray
    scale: float
    places: int
    positions: FloatArray | None = None

    @cached_property
    def rigid_curvature(self) -> float:
        """That of a sphere, and otherwise 0."""
        return 1 / float(np.square(self.points).sum(axis=1).mean()) if self.shape == "sphere" else 0.0

    @property
    def is_clustered(self) -> bool:
        """Whether a place usually has several nodes."""
        return 2 * self.places < len(self.nodes)

    def sample(self, most: int, rng: Generator) -> IntArray:
        """Return random rows. Where nodes share places, it takes so few that most have one to themselves."""
        if self.is_clustered:
            most = min(most, max(self.places // 2, NEIGHBOURHOOD[self.dimension]))
        return subsample(np.arange(len(self.nodes)), most, rng)

    def distances(self, first: IntArray, second: IntArray) -> FloatArray:
        """Return the distances between the fitted points, without what the errors of their ends add."""
        return np.sqrt(self._without_ends(self.geometry.distances, first, second))

    def shared_variances(self, first: IntArray, second: IntArray) -> FloatArray:
        """Return the part of each distance's variance that does not average out over the nodes near its ends."""
        return self._without_ends(self.geometry.standard_errors, first, second)

    def blur(self, rows: IntArray) -> FloatArray:
        """Return the standard error of a short distance near each of these nodes."""
        return self.scale * self.geometry.standard_errors(self.local[rows], self.local[rows])

    def _without_ends(self, measure: Measure, first: IntArray, second: IntArray) -> FloatArray:
        """Return the square of a measure, less its mean square from each end to itself."""

        def squares(*rows: IntArray) -> FloatArray:
            sources, targets = np.broadcast_arrays(*(self.local[each] for each in rows))
            return np.square(self.scale * measure(sources.ravel(), targets.ravel())).reshape(sources.shape)

        return np.maximum(squares(first, second) - (squares(first, first) + squares(second, second)) / 2, 0)


def regions(geometry: Patchwork, report: Report) -> list[Region] | str:
    """Return the regions, first that of the component which the report describes; or why that one has none."""
    if not geometry.fitted.any():
        return "no component could be fitted"
    if report.verdict == "none":
        return "the graph shows no geometry"
    main = geometry.part[np.where(geometry.fitted, geometry.component, len(geometry.part)).argmin()]
    if isinstance(first := _region(geometry, main, report.dimension), str):
        return first
    others = (_region(geometry, index, report.dimension) for index in range(len(geometry.parts)) if index != main)
    return [first, *(each for each in others if isinstance(each, Region))]


def _region(geometry: Patchwork, index: int, dimension: int) -> Region | str:
    nodes, part = np.flatnonzero(geometry.part == index).astype(np.int32), geometry.parts[index]
    if not len(nodes) or np.ptp(geometry.component[nodes]):
        return "its components share one flat model, whatever their shapes"
    component, local = int(geometry.component[nodes[0]]), geometry.local[nodes]
    scale = float(geometry.placement.scales[component]) if isinstance(geometry, Anchored) else 1.0
    while isinstance(part, Tethered):
        ordinary = part.slack[local] == 0
        nodes, local, scale, part = nodes[ordinary], part.hosts[local[ordinary]], scale * part.scale, part.core
    part = part.surface if isinstance(part, EvenEdges) else part
    best = part.members[0] if isinstance(part, Ensemble) else part
    places = min(len(run.table) for run in part.runs) if isinstance(part, NetGeometry) else len(nodes)
    if part.hop_length:
        return "the distances are hop counts, which lie on no manifold"
    if isinstance(part, NetGeometry) and part.runs[0].padding:
        return "padded distances are only upper bounds"
    if isinstance(best, Surface) and best.manifold.dimension != dimension:
        return "its components differ in dimension"
    if dimension not in NEIGHBOURHOOD:
        return f"in dimension {dimension}, nearly every node of a neighbourhood is on its rim"
    if reason := too_few(places, dimension):
        return reason
    shape = best.manifold.name if isinstance(best, Surface) else "curved"
    return Region(component, nodes, scale * best.embedding()[local], dimension, shape, part, local, scale, places)


def too_few(places: int, dimension: int) -> str | None:
    """Return why so many places cannot be measured, if they cannot."""
    fewest = 2 * NEIGHBOURHOOD[dimension]
    return (
        f"dimension {dimension} takes {fewest} nodes at different places, and there are {places}"
        if places < fewest
        else None
    )


def as_placed(region: Region, geometry: Patchwork) -> Region:
    """Return the region where anchors put it, if they fix its map.

    Estimated positions huddle closer than true ones, so each is moved by a draw of the error that it does not share.
    """
    if not isinstance(geometry, Anchored) or not geometry.placement.fixed[region.component]:
        return region
    placement, nodes = geometry.placement, region.nodes
    frame, own, points = placement.anchors.frame, placement.own_shares[region.component], placement.points.copy()
    errors = np.sqrt(own) * placement.radii[nodes, None] / RADIUS_IN_ERRORS[frame.dimension]
    points[nodes] = frame.nearest_points(np.random.default_rng(0).normal(points[nodes], errors))
    drawn = replace(
        placement, points=points, radii=np.sqrt(1 - own) * placement.radii, own_shares=0 * placement.own_shares
    )
    crowds = np.unique(points[nodes], axis=0, return_counts=True)[1]
    return replace(
        region,
        points=points[nodes],
        dimension=min(region.dimension, frame.dimension, int(np.linalg.matrix_rank(points[nodes] - points[nodes[0]]))),
        shape="sphere" if frame.is_earth else "curved",
        geometry=replace(geometry, placement=drawn),
        local=nodes,
        scale=1.0,
        places=min(region.places, round(len(nodes) ** 2 / np.square(crowds).sum())),  # fewer if a few hold most nodes
        positions=placement.points[nodes],
    )
