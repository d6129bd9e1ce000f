"""Neo4j's points: anchors are read from them, and positions are written as them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import neo4j
import numpy as np
from neo4j.spatial import CartesianPoint, Point, WGS84Point

from rgg_graph.adapters.columns import listed
from rgg_graph.adapters.neo4j.batches import Batches
from rgg_graph.adapters.neo4j.elements import Nodes
from rgg_graph.adapters.place_columns import AXES
from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.places import EARTH_KM, RADIUS, Frame
from rgg_graph.queries.cypher import quoted

if TYPE_CHECKING:
    import pandas as pd

RADIUS_SUFFIX = f"_{RADIUS}"
# A point is held as a row of numbers: its reference system's id, then x, y and z, which is 0 if it has none.
POINT_WIDTH = 4
# A kilometre of ours, in the metres of `point.distance`, whose Earth has the radius of the equator.
SERVER_METRES_A_KM = 6_378_140 / EARTH_KM

_EARTH = Frame(("latitude", "longitude"), latitude=0)
_GEOGRAPHIC = 4326
# By reference system. A height on the Earth is left out: it is in another unit, and tiny beside the distances.
_FRAMES = {_GEOGRAPHIC: _EARTH, 4979: _EARTH, 7203: Frame(AXES[:2]), 9157: Frame(AXES)}


def radius_property(position_property: str) -> str:
    """Return the property of a position's radius, which also tells a written point from one of the user's."""
    return position_property + RADIUS_SUFFIX


def point_rows(points: Sequence[Point]) -> FloatArray:
    return np.array([(point.srid, *point, 0)[:POINT_WIDTH] for point in points], float).reshape(-1, POINT_WIDTH)


def as_points(rows: FloatArray) -> list[Point]:
    return [
        WGS84Point(row[:2]) if system == _GEOGRAPHIC else CartesianPoint(row[: _FRAMES[int(system)].dimension])
        for system, *row in rows.tolist()
    ]


def position_rows(frame: Frame, coordinates: FloatArray) -> FloatArray:
    """Return coordinates as the rows of points."""
    if frame.dimension < 2:
        raise InputError(
            "A Neo4j point has 2 or 3 coordinates, and these anchors have 1. Use 'rgg-graph query positions'."
        )
    kind = frame.is_earth, frame.dimension
    rows = np.zeros((len(coordinates), POINT_WIDTH))
    rows[:, 0] = next(system for system, each in _FRAMES.items() if (each.is_earth, each.dimension) == kind)
    rows[:, 1 : 1 + frame.dimension] = frame.wrapped(coordinates)
    return rows


def read_anchors(batches: Batches, nodes: Nodes, name: str) -> pd.DataFrame:
    """Return the points that some of the nodes hold in the property `name`, indexed by their ids."""
    import pandas as pd

    query = nodes.statement("read_points", property=quoted(name), radius=quoted(radius_property(name)))
    found: list[tuple[int, Any, bool]] = []

    def note(batch: IntArray, record: neo4j.Record) -> None:
        found.extend(zip(batch[record[0]].tolist(), record[1], record[2], strict=True))

    batches.run(f"Reading {name}", nodes.rows(), partial(nodes.ask, query), note, writes=False)
    if not found:
        raise InputError(f"No node of this graph has the property {name!r}.{_other_points(batches, nodes)}")
    rows, values, written = zip(*sorted(found, key=lambda each: each[0]), strict=True)
    if odd := [index for index, value in enumerate(values) if not isinstance(value, Point)]:
        raise InputError(
            f"{name!r} is not a point on {len(odd):,} of the nodes, such as {values[odd[0]]!r:.60} on the "
            f"{nodes.describe(rows[odd[0]])}. Store each anchor as point({{latitude: ..., longitude: ...}}) or "
            "point({x: ..., y: ...})."
        )
    if any(written):
        raise InputError(
            f"{name!r} holds positions that rgg-graph wrote, since {radius_property(name)!r} is beside them. They are "
            "estimates, and no evidence. Name the property of the known positions."
        )
    points, frame = point_rows(values), _FRAMES[values[0].srid]
    if other := next((index for index, value in enumerate(values) if _FRAMES[value.srid] != frame), None):
        raise InputError(
            f"{name!r} mixes kinds of point: {values[0]!r} on the {nodes.describe(rows[0])}, and {values[other]!r} on "
            f"the {nodes.describe(rows[other])}. Give every anchor in the same frame."
        )
    index = pd.Index(nodes.snapshot.graph.ids[list(rows)], name="node")
    return pd.DataFrame(frame.in_xy_order(points[:, 1 : 1 + frame.dimension]), index, list(frame.columns))


def _other_points(batches: Batches, nodes: Nodes) -> str:
    first = nodes.rows()[: batches.size]
    query = nodes.statement("point_properties")
    (names,) = batches.database.transact(partial(nodes.ask, query, first))
    return f" Points are in: {listed(sorted(names))}." if names else ""
