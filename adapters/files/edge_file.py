"""What reading a file takes and gives."""

from dataclasses import dataclass

import pyarrow as pa

from rgg_graph.core.graph import Graph


@dataclass(frozen=True)
class ReadOptions:
    """The user's choices, as `read_edges` describes them. None leaves a choice to the file."""

    source: str | None = None
    target: str | None = None
    header: bool | None = None
    separator: str | None = None
    comments: bool | None = None
    node_id: str | None = None
    encoding: str | None = None
    verbatim: bool = False


@dataclass(frozen=True, eq=False)
class EdgeFile:
    """A graph read from a file. `reconstruct` takes it as it is.

    Attributes:
        graph: The graph. Its ids are text.
        table: One row for each edge, in the file's order: the source, the target, then the file's other columns.
    """

    graph: Graph
    table: pa.Table

    def read_graph(self) -> Graph:
        return self.graph
