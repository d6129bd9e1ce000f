"""What reading a file takes and gives."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import pyarrow as pa

from rgg_graph.adapters.weights import Choice, EdgeColumns, with_entries, with_weights
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph


@dataclass(frozen=True)
class ReadOptions:
    """The user's choices, as `read_edges` describes them. None leaves a choice to the file.

    `is_header` knows the header of a table that is not one of edges, and `group_by` is the column of `fit --group-by`.
    """

    source: str | None = None
    target: str | None = None
    header: bool | None = None
    separator: str | None = None
    comments: bool | None = None
    node_id: str | None = None
    encoding: str | None = None
    verbatim: bool = False
    weight: Choice = True
    is_header: Callable[[list[str]], bool] | None = None
    group_by: str | None = None

    def __post_init__(self) -> None:
        if (self.source is None) != (self.target is None):
            raise InputError("Give both --source and --target, or neither.")
        if self.separator is not None and (len(self.separator.encode()) != 1 or self.separator in '"\r\n\0'):
            raise InputError(f"The separator must be one ASCII character, such as ';', not {self.separator!r}.")


@dataclass(frozen=True, eq=False)
class EdgeFile:
    """A graph read from a file. `reconstruct` takes it as it is.

    Attributes:
        graph: The graph. Its ids are text.
        table: One row for each edge, in the file's order: the source, the target, then the file's other columns.
        columns: The values among which the weights are chosen.
        is_matrix: Whether the only such values are a matrix's entries.
        nodes: Where the file lists its nodes, a row for each: the id, then its attributes as text.
    """

    graph: Graph
    table: pa.Table
    columns: EdgeColumns = field(repr=False)
    is_matrix: bool = False
    nodes: pa.Table | None = field(default=None, repr=False)

    @property
    def unused_columns(self) -> list[str]:
        """The names of the table's columns other than the ends and the one that holds the weights."""
        others, name = self.table.column_names[2:], self.graph.weight_name
        if self.graph.weights is None:
            return others
        # Otherwise the one other column holds a matrix's entries, or the dicts that the weights are in.
        return [other for other in others if other != name] if name in others else []

    def read_graph(self, weight: Choice = True) -> Graph:
        """Return the graph, by default with the weights that were chosen when it was read."""
        return self.graph if weight is True else self.weighted(weight).graph

    def weighted(self, weight: Choice) -> "EdgeFile":
        """Return the same file with these weights."""
        graph = with_weights(self.graph, self.columns, weight)
        if self.is_matrix and graph.weights is not None:
            graph = with_entries(replace(graph, weight_name=None, weights=None), graph.weights, True)
        return replace(self, graph=graph)
