"""What the user knows about the nodes: the columns that were asked for, matched to a graph's nodes."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rgg_graph.adapters.columns import column_position, listed, plain
from rgg_graph.adapters.places import ids_that_print_as
from rgg_graph.adapters.sides import side_prefixed
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph, is_missing
from rgg_graph.core.ids import ABSENT, id_array

# Earlier ones win.
NAME_COLUMNS = ("name", "label", "title")


class Column(NamedTuple):
    """`cells` are a list, or a NumPy, pandas or Arrow column."""

    name: str
    cells: Any

    @property
    def values(self) -> list[Any]:
        cells = self.cells
        return cells.to_pylist() if hasattr(cells, "to_pylist") else list(getattr(cells, "tolist", lambda: cells)())


@dataclass(frozen=True, eq=False)
class NodeTable:
    """A row for each of some nodes.

    Attributes:
        columns: All that could be shown.
        keys: Those that may hold the ids, the likeliest first.
        is_in_order: Whether the first of the keys that fit best is right. If not, only one may fit.
        separator: That of the file that the cells come from.
    """

    columns: Sequence[Column]
    keys: Sequence[Column]
    is_in_order: bool = True
    separator: str | None = None

    def chosen(self, node_name: str | bool | None, colour_by: Sequence[str]) -> tuple[Column | None, list[Column]]:
        """Return the column of names, if any, and those to colour by."""
        colours = [self._named(name) for name in dict.fromkeys(colour_by)]
        if node_name is not True:
            return None if node_name in (None, False) else self._named(node_name), colours
        usual = (column for name in NAME_COLUMNS for column in self.columns if plain(column.name) == name)
        if (names := next(usual, None)) is None and not colours:
            raise InputError(
                f"The nodes have no name, label or title. They have: {self._listed}. "
                "Choose with --node-name (node_name=) or --colour-by (colour_by=)."
            )
        return names, colours

    def rows(self, graph: Graph, columns: Sequence[Column]) -> IntArray:
        """Return each node's row, or ABSENT. A node's rows, if it has several, must agree in these `columns`."""
        nodes = self._nodes(graph)
        known = np.flatnonzero(nodes != ABSENT)
        rows = np.full(graph.node_count, ABSENT)
        rows[nodes[known]] = known
        repeats = known[rows[nodes[known]] != known]
        for column in columns if len(repeats) else ():
            values = column.values
            for row in repeats:
                if (first := spelled(values[row])) != (second := spelled(values[rows[nodes[row]]])):
                    raise InputError(
                        f"The node {graph.ids.item(nodes[row])!r} has more than one {column.name!r}: "
                        f"{first!r:.40} and {second!r:.40}. Keep one row for each node."
                    )
        return rows

    def _nodes(self, graph: Graph) -> IntArray:
        """Return each row's node, or ABSENT."""
        fitting = []
        for key in self.keys:
            nodes = _found(graph, key)
            if count := len(np.unique(nodes[nodes != ABSENT])):
                fitting.append((count, key.name, nodes))
            if self.is_in_order and count == min(len(nodes), graph.node_count) and count:
                break
        if not fitting:
            raise InputError(self._no_match(graph))
        most, name, nodes = max(fitting, key=lambda entry: entry[0])
        for count, other, others in () if self.is_in_order else fitting:
            is_distinct = count == np.count_nonzero(others != ABSENT)
            if is_distinct and 2 * count > most and not np.array_equal(nodes, others):
                raise InputError(
                    f"Cannot tell whether {name!r} or {other!r} holds the ids in the node table. Name that one node."
                )
        return nodes

    def _no_match(self, graph: Graph) -> str:
        key = self.keys[0]
        theirs = f"those in {key.name!r} like {key.values[0]!r:.40}" if len(key.cells) else "the table has no rows"
        advice = "If the ids are in another column, name that one node."
        if graph.prefixed and graph.end_names:
            advice = "For one side's own ids, name their column {!r} or {!r}.".format(*graph.end_names)
        ours = graph.ids.item(0)
        return f"No row of the node table is a node of the graph. Its ids look like {ours!r}, and {theirs}. {advice}"

    def _named(self, name: Any) -> Column:
        position = column_position([column.name for column in self.columns], str(name))
        if position is None:
            raise InputError(f"The nodes have no {name!r}. They have: {self._listed}.")
        return self.columns[position]

    @property
    def _listed(self) -> str:
        return listed([column.name for column in self.columns]) or "no attributes"


def spelled(cell: Any) -> str:
    """Return a cell as text, empty if it is missing. A column with gaps holds whole numbers as floats."""
    if isinstance(cell, Hashable) and is_missing(cell):
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else str(cell)


def _found(graph: Graph, key: Column) -> IntArray:
    """Return the node of each cell. A file's ids are text and a frame's may be numbers, so printing alike will do."""
    values = key.values
    sides = [name for name in (graph.prefixed and graph.end_names) or () if plain(name) == plain(key.name)]
    if sides:
        return graph.find([side_prefixed(sides[0], spelled(value)) for value in values])
    nodes = graph.find(id_array(value if isinstance(value, Hashable) else None for value in values))
    if len(others := np.flatnonzero(nodes == ABSENT)):
        nodes[others] = graph.find(ids_that_print_as(graph, [spelled(values[row]) for row in others]))
    return nodes
