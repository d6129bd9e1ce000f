"""The names and attributes that the user chose to show."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rgg_graph.adapters.node_tables import Column, spelled
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph
from rgg_graph.core.ids import ABSENT
from rgg_graph.reporting.colourings import Categories, Scale, colouring_of
from rgg_graph.reporting.overview import Overview


@dataclass(frozen=True, eq=False)
class Described:
    """Some columns of a node table, and each node's row in them, or ABSENT."""

    rows: IntArray
    name: Column | None = None
    colours: tuple[Column, ...] = ()
    separator: str | None = None

    def names(self, nodes: IntArray) -> list[str] | None:
        """A name is empty where a node has none."""
        return self.name and [spelled(cell).strip() for cell in self._cells(self.name, nodes)]

    def colourings(self, nodes: IntArray) -> list[Scale | Categories]:
        return [colouring_of(column.name, self._cells(column, nodes), self.separator) for column in self.colours]

    def named(self, overview: Overview) -> Overview:
        """Return the overview with names for the ends of its surprising edges."""
        if not (names := self.names(np.column_stack(overview.surprise_ends).ravel())):
            return overview
        surprises = []
        for edge, source, target in zip(overview.surprises, names[::2], names[1::2], strict=True):
            both = source * (source != str(edge.source)), target * (target != str(edge.target))
            surprises.append(edge._replace(names=both))
        return replace(overview, surprises=surprises)

    def _cells(self, column: Column, nodes: IntArray) -> list[Any]:
        values = column.values
        return [None if row == ABSENT else values[row] for row in self.rows[nodes].tolist()]


def describe_nodes(
    graph: Graph, node_table: Any, node_name: str | bool | None, colour_by: str | Iterable[str] | None
) -> Described:
    """Read the options of `Reconstruction.explore`."""
    colours = [colour_by] if isinstance(colour_by, str) else list(map(str, () if colour_by is None else colour_by))
    wanted = [node_name, *colours] if isinstance(node_name, str) else colours
    if node_table is None:
        if wanted:
            raise InputError(
                f"A result does not keep the nodes' attributes. Say where {wanted[0]!r} is, with --node-table "
                "(node_table=): the graph itself, or a table of its nodes."
            )
        return Described(np.full(graph.node_count, ABSENT))
    from rgg_graph.adapters.node_sources import as_node_table

    table = as_node_table(node_table, wanted, graph)
    name, columns = table.chosen(node_name, colours)
    return Described(table.rows(graph, [name, *columns] if name else columns), name, tuple(columns), table.separator)
