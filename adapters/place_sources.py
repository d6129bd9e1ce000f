"""Known positions from whatever holds them: a data frame, a mapping or a file."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rgg_graph.adapters.columns import listed
from rgg_graph.adapters.place_columns import AXES, id_column
from rgg_graph.adapters.places import Places
from rgg_graph.core.errors import InputError
from rgg_graph.core.places import MOST_AXES


def as_places(anchors: Any) -> Places:
    """Take a data frame indexed by node, a mapping from nodes to positions, or the path of a table."""
    if isinstance(anchors, Places):
        return anchors
    if isinstance(anchors, str | os.PathLike):
        from rgg_graph.adapters.files.place_file import read_places

        return read_places(anchors)
    if isinstance(anchors, pd.Series) and anchors.dtype != object:
        anchors = anchors.to_frame(anchors.name if isinstance(anchors.name, str) else AXES[0])
    if isinstance(anchors, Mapping | pd.Series):
        return _from_mapping(anchors)
    if not isinstance(anchors, pd.DataFrame):
        raise InputError(
            "anchors must be a data frame indexed by node, a mapping from nodes to positions, or the path of a table, "
            f"not {type(anchors).__name__}."
        )
    names, columns = list(map(str, anchors.columns)), [column for _, column in anchors.items()]
    ids: Any = anchors.index
    if ids.names == [None] and ids.dtype.kind == "i" and (own := id_column(names)) is not None:
        ids, _ = columns.pop(own), names.pop(own)  # the index only numbers the rows
    return Places.of(ids, names, columns)


def _from_mapping(anchors: Any) -> Places:
    ids, positions = list(anchors.keys()), [position for _, position in anchors.items()]
    positions = [
        dict(each) if isinstance(each, pd.Series) and each.index.inferred_type == "string" else each
        for each in positions
    ]
    if positions and all(isinstance(position, Mapping) for position in positions):
        keys = list(dict.fromkeys(key for position in positions for key in position))
        return Places.of(ids, list(map(str, keys)), [[position.get(key) for position in positions] for key in keys])
    if any(hasattr(position, "srid") for position in positions):
        raise InputError("These are Neo4j points. Read them with Neo4jGraph.anchors, which knows their frame.")
    rows = [
        tuple(position) if np.iterable(position) and not isinstance(position, str) else (position,)
        for position in positions
    ]
    widths = sorted({len(row) for row in rows} or {1})
    if len(widths) > 1 or not 1 <= widths[0] <= MOST_AXES:
        raise InputError(
            f"Every anchor needs the same 1 to {MOST_AXES} coordinates, but they have {listed(list(map(str, widths)))}."
        )
    names = getattr(positions[0], "_fields", None) if positions else None
    return Places.of(ids, names or AXES[: widths[0]], [[row[axis] for row in rows] for axis in range(widths[0])])
