"""Known positions, checked and matched to a graph's nodes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rgg_graph.adapters.numbers import as_numbers
from rgg_graph.adapters.place_columns import coordinate_columns
from rgg_graph.core.arrays import FloatArray
from rgg_graph.core.errors import InputError, NotANumberError
from rgg_graph.core.graph import Graph
from rgg_graph.core.ids import ABSENT, id_array
from rgg_graph.core.places import Anchors, Frame

# Squares of squares of these still fit in a float.
_LARGEST_COORDINATE = 1e30


@dataclass(frozen=True, eq=False)
class Places:
    """Ids and their coordinates, shape (ids, columns).

    Attributes:
        origin: For a file, its name and its column of ids. Those ids are text, and stand for ids that print alike.
    """

    frame: Frame
    ids: np.ndarray
    coordinates: FloatArray
    origin: str | None = None

    @classmethod
    def of(
        cls,
        ids: Any,
        names: Sequence[str],
        columns: Sequence[Any],
        separator: str | None = None,
        origin: str | None = None,
    ) -> Places:
        """Take the coordinates among some columns. A row without any is a node whose position is not known."""
        ids, (frame, chosen) = id_array(ids), coordinate_columns(names, columns, separator)
        coordinates = np.empty((len(ids), len(chosen)))
        cells = [columns[column] for column in chosen]
        if separator:
            from rgg_graph.adapters.files.place_notation import with_notation_settled

            cells = with_notation_settled(cells, frame.is_earth)
        for axis, column in enumerate(chosen):
            try:
                coordinates[:, axis] = as_numbers(cells[axis], separator)[: len(ids)]
            except NotANumberError as error:
                raise InputError(
                    f"The anchor {ids.item(error.row)!r} has {error.cell!r:.40} for {names[column]!r}, which "
                    f"{error.reason}." + " Give decimal degrees, negative to the south and west." * frame.is_earth
                ) from None
        given = ~np.isnan(coordinates).all(axis=1)
        places = cls(frame, ids[given], coordinates[given], origin)
        places._require_possible()
        return places

    def _ids_in(self, graph: Graph) -> np.ndarray:
        return self.ids if self.origin is None else id_array(ids_that_print_as(graph, self.ids.tolist()))

    def within(self, graph: Graph) -> Places:
        """Return those that are nodes of `graph`, which must be at least two."""
        known = graph.find(self._ids_in(graph)) != ABSENT
        if np.count_nonzero(known) < 2:
            raise InputError(
                f"It takes two anchors to give a unit, and this graph has {np.count_nonzero(known)} of the "
                f"{len(known):,}. Its ids look like {graph.ids.item(0)!r}, and theirs like {self.ids.item(0)!r}."
            )
        return replace(self, ids=self.ids[known], coordinates=self.coordinates[known])

    def among(self, graph: Graph) -> Anchors:
        """Return the anchors as nodes of `graph`."""
        ids = self._ids_in(graph)
        try:
            nodes = graph.numbers(ids)
        except InputError as error:
            raise self._unknown(graph, ids, error) from None
        order = np.argsort(nodes, kind="stable")
        if len(repeats := np.flatnonzero(np.diff(nodes[order]) == 0)):
            first, second = self.coordinates[order[repeats[0] : repeats[0] + 2]].tolist()
            raise InputError(
                f"The anchor {ids.item(order[repeats[0]])!r} is given more than once: at {tuple(first)} and "
                f"{tuple(second)}. Keep one row for each node; {len(repeats):,} of the rows are repeats."
            )
        return Anchors(self.frame, nodes[order], self.coordinates[order])

    def _require_possible(self) -> None:
        frame, coordinates = self.frame, self.coordinates

        def refuse(wrong: Any, reason: str) -> None:
            if wrong.any():
                row = int(wrong.argmax())
                at = ", ".join(f"{name} {value:g}" for name, value in zip(frame.columns, coordinates[row], strict=True))
                more = f" {wrong.sum():,} of the {len(wrong):,} anchors are like this." * bool(wrong.sum() > 1)
                raise InputError(f"The anchor {self.ids.item(row)!r} is at {at}, but {reason}{more}")

        refuse(np.isnan(coordinates).any(axis=1), "a position needs every coordinate. Fill it in, or clear the others.")
        refuse((np.abs(coordinates) > _LARGEST_COORDINATE).any(axis=1), "no coordinate can be that large.")
        if frame.is_earth:
            east, north = frame.in_xy_order(coordinates).T
            advice = (
                "Are they swapped?" if np.abs(north).max(initial=0) <= 360 else "If not degrees, name them x and y."
            )
            refuse(np.abs(north) > 90, f"a latitude is from -90 to 90. {advice}")
            refuse((east < -180) | (east > 360), "a longitude is from -180 to 180, or from 0 to 360.")
        if len(coordinates) < 2 or not np.ptp(frame.points(coordinates), axis=0).any():
            raise InputError(
                f"It takes at least two anchors at different places to give a unit, and there "
                f"{'is 1' if len(coordinates) == 1 else f'are {len(coordinates):,}'}"
                f"{', all at one place' * (len(coordinates) > 1)}."
            )

    def _unknown(self, graph: Graph, ids: np.ndarray, error: InputError) -> InputError:
        unknown = ids[graph.find(ids) == ABSENT].tolist()
        if not unknown or not str(error).startswith("No node"):
            return error
        text = f"{len(unknown):,} of the {len(ids):,} anchors{f' in {self.origin}' if self.origin else ''} are unknown."
        alike = {_loosely(node): node for node in graph.ids.tolist()}
        if near := next(((node, alike[_loosely(node)]) for node in unknown if _loosely(node) in alike), None):
            advice = "It has {1!r} for {0!r}: the ids differ in type, letter case or leading zeros.".format(*near)
        else:
            advice = "Correct those rows, or remove them."
            advice += " If the ids are in another column, name that one node." * (len(unknown) == len(ids))
        return InputError(f"{text} {error} {advice}")


def ids_that_print_as(graph: Graph, typed: Sequence[str]) -> list[Any]:
    """Return the ids that print as the `typed` ones. Other text is passed on, for the graph to refuse."""
    ids = graph.ids.tolist()
    printed = dict(zip(map(str, ids), ids, strict=True))
    if len(printed) < len(ids):
        wanted = set(typed)
        for node in ids:
            if (text := str(node)) in wanted and printed[text] is not node:
                raise InputError(f"{text} could be the node {node!r} or {printed[text]!r}. Ask from Python.")
    return [printed.get(text, text) for text in typed]


def _loosely(node: Any) -> str:
    """Return what is left of an id after a spreadsheet has had it."""
    return re.sub(r"^0+|\.0$", "", str(node).strip().casefold())
