"""Find the columns of a table of known positions: the ids and the coordinates."""

import re
import warnings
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
    north, east = _degrees(names)
    return sorted(north + east) or _axes(names)


def _degrees(names: Sequence[str]) -> tuple[list[int], list[int]]:
    """Return the columns of latitudes and of longitudes. The word in long_name means a longitude only at a pinch."""
    north, exact = _named(names, _LATITUDE), [column for column, name in enumerate(names) if plain(name) in _LONGITUDE]
    return north, exact or _named(names, _LONGITUDE - {"long"}) or (_named(names, {"long"}) if north else [])


def _axes(names: Sequence[str]) -> list[int]:
    """Return the columns x, y and z in that order, which is a database's. They may be named like x_km and y_km."""
    exact = [column for axis in AXES for column, name in enumerate(names) if plain(name) == axis]
    x, y, z = (_named(names, {axis}) for axis in AXES)
    return x + y + z if not exact and len(x) == len(y) == 1 and x != y else exact


def coordinate_columns(names: Sequence[str], columns: Sequence[Any], separator: str | None) -> tuple[Frame, list[int]]:
    """Return the frame and the positions of its columns: those named so, or else all that hold numbers."""
    north, east = _degrees(names)
    if (north or east) and (len(north) != 1 or len(east) != 1 or north == east):
        raise InputError(
            f"The anchors need one column of latitudes and one of longitudes, but have {listed(names)}. "
            "Name those two latitude and longitude."
        )
    named = named_coordinates(names)
    numeric = (
        []
        if north
        else [column for column, name in enumerate(names) if name != RADIUS and is_numeric(columns[column], separator)]
    )
    chosen = named or numeric
    found = tuple(names[column] for column in chosen)
    if not 1 <= len(chosen) <= MOST_AXES or len(set(map(plain, found))) < len(found):
        raise InputError(
            f"Cannot tell which of the anchors' columns are coordinates: {listed(names) or 'there are none'}. "
            "Name them latitude and longitude, or x, y and z, once each."
        )
    if (others := [names[column] for column in numeric if column not in chosen]) and len(chosen) < MOST_AXES:
        warnings.warn(
            f"The anchors' coordinates are {listed(found)}. If {listed(others)} holds one too, name it x, y or z.",
            stacklevel=2,
        )
    if not named and len(chosen) == MOST_AXES:
        warnings.warn(
            f"Took {listed(found)} for the anchors' coordinates. If one is not, name the others x and y.", stacklevel=2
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
    if str(getattr(cells, "dtype", None) or getattr(cells, "type", None)).startswith("bool"):
        return False
    try:
        return not np.isnan(as_numbers(cells, separator)).all()
    except NotANumberError:
        first = getattr(cells, "iloc", cells)[:_CELLS_TRIED]
        rows = getattr(first, "iloc", first)
        singly = (is_numeric(rows[row : row + 1], separator) for row in range(len(first)))
        return len(first) > 1 and 2 * sum(singly) >= len(first)
