"""The ways to draw a fitted space: flat, and in three dimensions where two are too few."""

from dataclasses import dataclass, replace

import numpy as np

from rgg_graph.anchors.geometry import Anchored
from rgg_graph.core.arrays import BoolArray, FloatArray
from rgg_graph.core.places import EARTH_KM, MOST_AXES
from rgg_graph.methods.charting import side_by_side
from rgg_graph.methods.patchwork import Patchwork
from rgg_graph.queries.axes import dropped_axes_in_words
from rgg_graph.reporting.charts import has_depth
from rgg_graph.reporting.overview import Overview

# Within this distance of its middle, a flat map of the Earth is true to 4 %.
_FLAT_EARTH_KM = 3000
# A doughnut's tube is at most this share of its ring, so that the hole shows.
_THICKEST_TUBE = 0.45
# The body that hides the far side lies under the nodes. A tube's is deeper, since its edges are drawn straight.
_BALL_SHARE = 0.98
_TUBE_SHARE = 0.9
_BODY_ANGLES = np.meshgrid(*[np.linspace(0, 2 * np.pi, 49, dtype=np.float32)] * 2)
_NO_ORIENTATION = "Rotation and mirroring mean nothing."


@dataclass(frozen=True, eq=False)
class View:
    """A point for each node, in 2 or 3 dimensions.

    Attributes:
        axes: The titles of the axes; None where positions along them mean nothing.
        is_to_scale: Whether a radius can be drawn around a point.
        body: A grid of points just under a closed surface, shape (rows, columns, 3).
        radius: That of the surface, if it is a sphere.
        periods: How far each axis runs before it wraps round.
    """

    name: str
    note: str
    points: FloatArray
    axes: tuple[str, ...] | None
    is_to_scale: bool = False
    body: FloatArray | None = None
    radius: float | None = None
    periods: tuple[float, ...] | None = None


def views_of(overview: Overview, geometry: Patchwork) -> list[View]:
    """Return the views, the best first."""
    if isinstance(geometry, Anchored) and geometry.placement.fixed[overview.shown]:
        return _anchored_views(overview, geometry)
    report, axes = overview.report, (f"latent distance ({overview.report.unit})", "", "")
    note = f"Nodes are placed by their latent distances. {_NO_ORIENTATION}"
    flat = View("Flat", note, overview.points[:, :2], axes[:2])
    is_deep = overview.has_fit and has_depth(overview)
    if overview.has_fit and report.dimension == 2 and report.shape in ("torus", "sphere"):
        own = geometry.embedding()[overview.on_map]
        # An average of several fits has the axes of them all, and is not this shape.
        spare = np.count_nonzero(own.any(axis=0)) - (4 if report.shape == "torus" else 3)
        if spare <= 1 and report.shape == "torus":
            return _torus_views(overview, geometry, own, axes[:2])
        if spare <= 1 and is_deep:
            points, radius = _beside_others(overview, geometry, own[:, :3]), float(np.linalg.norm(own[0, :3]))
            return [View("3-D", note, points, None, body=_ball(radius), radius=radius), _flattened(flat)]
    if not is_deep:
        return [flat]
    views = [View("3-D", note, overview.points, axes if report.shape == "flat" else None), _flattened(flat)]
    # No number of axes holds a tree, and an average of flat fits is only a little thick.
    return views if dropped_axes_in_words(report) else views[::-1]


def _anchored_views(overview: Overview, geometry: Anchored) -> list[View]:
    frame, placed = geometry.placement.anchors.frame, geometry.placement.fixed[geometry.component]
    points, note = geometry.placement.points[placed], "Nodes are where the anchors put them."
    drawn = _beside_others(overview, geometry, frame.drawn(points), placed)
    if not frame.is_earth:
        axes = (*frame.columns, "", "")
        flat = View("Flat", note, drawn[:, :2], axes[:2], is_to_scale=True)
        return [View("3-D", note, drawn, axes[:3], True), _flattened(flat)] if frame.dimension == MOST_AXES else [flat]
    is_local = bool(np.linalg.norm(drawn[placed], axis=1).max() < _FLAT_EARTH_KM)
    axes = ("km east of the middle", "km north of the middle")
    if is_local:
        return [View("Flat", f"{note} North is up.", drawn[:, :2], axes, is_to_scale=True)]
    globe = _beside_others(overview, geometry, points, placed)
    return [
        View("Flat", f"{note} Only distances and bearings from the middle are true.", drawn[:, :2], axes),
        View("Globe", note, globe, None, is_to_scale=True, body=_ball(EARTH_KM), radius=EARTH_KM),
    ]


def _torus_views(overview: Overview, geometry: Patchwork, own: FloatArray, axes: tuple[str, ...]) -> list[View]:
    """A flat torus is fitted as two circles, whose angles go round a doughnut's ring and its tube."""
    circles = sorted((own[:, axis] + 1j * own[:, axis + 1] for axis in (0, 2)), key=lambda each: -abs(each).mean())
    angles, radii = np.angle(circles), np.abs(circles).mean(axis=1)
    ring, tube = radii[0], min(radii[1], _THICKEST_TUBE * radii[0])
    return [
        View(
            "3-D",
            "The space is a flat torus. To draw it as a doughnut stretches the outside and squeezes the inside.",
            _beside_others(overview, geometry, _doughnut(ring, tube, *angles)),
            None,
            body=_doughnut(ring, _TUBE_SHARE * tube, *_BODY_ANGLES),
        ),
        View(
            "Flat",
            "The torus is cut open and laid flat. Opposite sides of the rectangle are joined.",
            _beside_others(overview, geometry, angles.T * radii),
            axes,
            periods=tuple((2 * np.pi * radii).tolist()),
        ),
    ]


def _flattened(flat: View) -> View:
    return replace(flat, note=f"{flat.note} Two axes are too few here, so dots that overlap may be far apart.")


def _doughnut(ring: float, tube: float, along: FloatArray, around: FloatArray) -> FloatArray:
    girth = ring + tube * np.cos(around)
    return np.stack([girth * np.cos(along), girth * np.sin(along), tube * np.sin(around)], axis=-1)


def _ball(radius: float) -> FloatArray:
    east, north = _BODY_ANGLES
    return _doughnut(0, _BALL_SHARE * radius, east, (north - np.pi) / 2)


def _beside_others(
    overview: Overview, geometry: Patchwork, own: FloatArray, nodes: BoolArray | None = None
) -> FloatArray:
    """Return the points with `own` for some `nodes`, by default the main map's, and other components out of the way."""
    nodes, points = overview.on_map if nodes is None else nodes, overview.points[:, : own.shape[1]].copy()
    points[nodes] = own
    stay = np.bincount(geometry.component, nodes) > 0
    return side_by_side(points, geometry.component, geometry.edge_length * geometry.scale, stay)
