"""Find the columns of a table of known positions: the ids and the coordinates."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from rgg_graph.adapters.columns import listed, plain
from rgg_graph.adapters.numbers import as_numbers
from rgg_graph.core.errors import InputError, NotANumberError
from rgg_graph.core.places import MOST_AXES, RADIUS, Frame

AXES = ("x", "y", "z")
_LATITUDE, _LONGITUDE = {"latitude", "lat"}, {"longitude", "lon", "lng", "long"}
# Earlier names win.
_IDS = ("node", "nodeid", "id", "key")
# This many cells show whether a column is meant to hold numbers.
_CELLS_TRIED = 20


def id_column(names: Sequence[str]) -> int | None:
    """Return the position of a column whose name says that it holds the ids."""
    spelled = list(map(plain, names))
    return next((spelled.index(name) for name in _IDS if name in spelled), None)


def named_coordinates(names: Sequence[str]) -> list[int]:
    """Return the positions of the columns whose names say that they are coordinates."""
    degrees = sorted(_named(names, _LATITUDE) + _named(names, _LONGITUDE))
    return degrees or [column for column, name in enumerate(names) if plain(name) in AXES]


def coordinate_columns(names: Sequence[str], columns: Sequence[Any], separator: str | None) -> tuple[Frame, list[int]]:
    """Return the frame and the positions of its columns: those named so, or else all that hold numbers."""
    north, east = _named(names, _LATITUDE), _named(names, _LONGITUDE)
    if (north or east) and (len(north) != 1 or len(east) != 1 or north == east):
        raise InputError(
            f"The anchors need one column of latitudes and one of longitudes, but have {listed(names)}. "
            "Name those two latitude and longitude."
        )
    chosen = named_coordinates(names) or [
        column for column, name in enumerate(names) if name != RADIUS and is_numeric(columns[column], separator)
    ]
    found = tuple(names[column] for column in chosen)
    if not 1 <= len(chosen) <= MOST_AXES or len(set(map(plain, found))) < len(found):
        raise InputError(
            f"Cannot tell which of the anchors' columns are coordinates: {listed(names) or 'there are none'}. "
            "Name them latitude and longitude, or x, y and z, once each."
        )
    return Frame(found, chosen.index(north[0]) if north else None), chosen


def _named(names: Sequence[str], words: set[str]) -> list[int]:
    """Return the columns called by one of the words, or else those that have one in their name, as stop_lat has."""
    exact = [column for column, name in enumerate(names) if plain(name) in words]
    return exact or [
        column
        for column, name in enumerate(names)
        if words & {word.casefold() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*", name)}
    ]


def is_numeric(cells: Any, separator: str | None) -> bool:
    """Return whether the first cells are mostly numbers. A typing error must be reported, and not hide its column."""
    numbers = others = 0
    for start in range(len(cells)):
        try:
            numbers += int(np.isfinite(as_numbers(getattr(cells, "iloc", cells)[start : start + 1], separator)).sum())
        except NotANumberError:
            others += 1
        if numbers + others == _CELLS_TRIED:
            break
    return numbers > 0 and numbers >= others
