"""Write positions on the Earth as GeoJSON (RFC 7946)."""

import json
from collections.abc import Sequence
from os import PathLike

import numpy as np

from rgg_graph.core.arrays import FloatArray
from rgg_graph.core.atomic import whole_file
from rgg_graph.core.errors import InputError
from rgg_graph.core.places import RADIUS, Frame

SUFFIXES = (".geojson", ".json")
# Readers in JavaScript round integers beyond this.
_LARGEST_EXACT = 2**53


def write_geojson(
    path: str | PathLike[str], frame: Frame, ids: Sequence[object], coordinates: FloatArray, radii: FloatArray
) -> None:
    """Write a point for each node, whole or not at all. A node without a position has no geometry."""
    if not frame.is_earth:
        raise InputError(
            "GeoJSON holds latitudes and longitudes, and these anchors are Euclidean. Name the output .csv."
        )
    rows = zip(ids, frame.wrapped(coordinates).tolist(), radii.tolist(), strict=True)
    with whole_file(path) as temporary, temporary.open("w", encoding="ascii") as file:
        file.write('{"type": "FeatureCollection", "features": [')
        for number, (node, position, radius) in enumerate(rows):
            placed = not np.isnan(radius)
            feature = {
                "type": "Feature",
                "geometry": {"type": "Point", "coordinates": position} if placed else None,
                "properties": {
                    "node": node if type(node) is int and abs(node) < _LARGEST_EXACT else str(node),
                    RADIUS: radius if placed else None,
                },
            }
            file.write(f"{',' * bool(number)}\n{json.dumps(feature)}")
        file.write("\n]}\n")
