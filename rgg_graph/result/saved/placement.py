"""The anchors of a result and where they put its nodes, as a plain record and back."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from rgg_graph.anchors.geometry import Anchored, Placement
from rgg_graph.core.places import MOST_AXES, Anchors, Frame
from rgg_graph.methods.patchwork import Patchwork
from rgg_graph.result.saved.fields import Fields
from rgg_graph.result.saved.geometries import Record, take
from rgg_graph.result.saved.ids import decode_ids, encode_ids


def write_anchored(geometry: Anchored) -> Record:
    placement, absent = geometry.placement, geometry.absent
    gone = {"nodes": {"ids": encode_ids(np.fromiter(absent, object))}, "coordinates": np.array([*absent.values()])}
    return (
        take(placement.anchors.frame, "columns latitude")
        | take(placement.anchors, "nodes coordinates")
        | take(placement, "points radii misses contradicted scales fixed own_shares spacings")
        | {"absent": gone if absent else None}
    )


def read_anchored(stored: Fields, fit: Patchwork) -> Anchored:
    count, components = len(fit.component), int(fit.component.max()) + 1
    latitude = stored.value("latitude", int) if stored.has("latitude") else None
    frame = Frame(tuple(map(str, stored.value("columns", list))), latitude)
    stored.require(
        frame.dimension == 2 and latitude in (0, 1) if frame.is_earth else 0 < frame.dimension <= MOST_AXES, "columns"
    )
    nodes = stored.indices("nodes", count, None)
    stored.require(len(nodes) and (np.diff(nodes) > 0).all() and fit.fitted.any(), "nodes")
    anchors = Anchors(frame, nodes, stored.floats("coordinates", len(nodes), frame.dimension))
    points, radii = stored.array("points", "f", count, anchors.points.shape[1]), stored.array("radii", "f", count)
    placed = np.isin(fit.component, fit.component[nodes])
    stored.require(np.isfinite(points[placed]).all(), "points")
    stored.require(((radii >= 0) == placed).all(), "radii")
    scales, own_shares, spacings = (stored.floats(name, components) for name in ("scales", "own_shares", "spacings"))
    stored.require((scales > 0).all() and (spacings > 0).all() and (own_shares >= 0).all(), "scales")
    stored.require(placed[(fixed := stored.array("fixed", "b", components))[fit.component]].all(), "fixed")
    misses, contradicted = stored.array("misses", "f", len(nodes)), stored.array("contradicted", "b", len(nodes))
    placement = Placement(anchors, points, radii, misses, contradicted, scales, fixed, own_shares, spacings)
    absent = _read_absent(stored.record("absent"), frame) if stored.has("absent") else {}
    return replace(Anchored.of(fit, placement), absent=absent, bearings=fit.bearings)


def _read_absent(stored: Fields, frame: Frame) -> dict[Hashable, np.ndarray]:
    ids = decode_ids(stored.value("nodes", dict)["ids"])
    return dict(zip(ids, stored.floats("coordinates", len(ids), frame.dimension), strict=True))
