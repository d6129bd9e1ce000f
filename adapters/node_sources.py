"""The nodes' attributes from whatever holds them: a graph, a data frame, a mapping, a database or a file."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from rgg_graph.adapters.columns import plain
from rgg_graph.adapters.dispatch import is_a
from rgg_graph.adapters.files.edge_file import EdgeFile
from rgg_graph.adapters.files.node_file import listed_nodes, read_node_table
from rgg_graph.adapters.igraph_graphs import BY_INDEX
from rgg_graph.adapters.node_tables import NAME_COLUMNS, Column, NodeTable
from rgg_graph.adapters.place_columns import id_column
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph


def as_node_table(source: Any, wanted: Sequence[str], fitted: Graph) -> NodeTable:
    """Return `source` as a table. A database is asked only for the `wanted` columns."""
    if isinstance(source, NodeTable):
        return source
    if isinstance(source, str | os.PathLike):
        return read_node_table(source, wanted)
    if isinstance(source, EdgeFile):
        return listed_nodes(source)
    if is_a(source, "igraph", "Graph"):
        return _from_igraph(source, fitted)
    if is_a(source, "networkx", "Graph"):
        return _from_mapping(source.nodes)
    if isinstance(source, Mapping):
        return _from_mapping(source)
    if isinstance(source, pd.Series):
        named = Column(source.name if isinstance(source.name, str) and wanted else NAME_COLUMNS[0], source)
        return NodeTable([named], [Column(str(source.index.name or "index"), source.index)])
    if isinstance(source, pd.DataFrame):
        return _from_frame(source)
    if hasattr(source, "node_table"):
        return _from_frame(source.node_table(list(wanted or NAME_COLUMNS[:1])))
    raise InputError(
        "node_table must be an igraph or NetworkX graph, a Neo4jGraph, a pandas data frame, a mapping from nodes, "
        f"or the path of a file, not {type(source).__name__}."
    )


def _from_igraph(graph: Any, fitted: Graph) -> NodeTable:
    columns = [Column(name, graph.vs[name]) for name in graph.vertex_attributes()]
    keys = [column for column in columns if column.name == (fitted.id_attribute or "name") != BY_INDEX]
    # The fit may know the vertices by index. A subgraph has indices of its own, which would match by chance.
    if graph.vcount() == fitted.node_count:
        keys.append(Column(BY_INDEX, range(graph.vcount())))
    if not keys:
        raise InputError(
            f"This graph has {graph.vcount():,} vertices without names, and the one that was fitted has "
            f"{fitted.node_count:,}. Pass that one, or a data frame indexed by node."
        )
    return NodeTable(columns, keys)


def _from_mapping(nodes: Mapping[Any, Any]) -> NodeTable:
    """Each value is a mapping of attributes, or else a name."""
    rows = [row if isinstance(row, Mapping) else {NAME_COLUMNS[0]: row} for row in nodes.values()]
    names = dict.fromkeys(name for row in rows for name in row)
    columns = [Column(str(name), [row.get(name) for row in rows]) for name in names]
    return NodeTable(columns, [Column("keys", list(nodes))])


def _from_frame(frame: pd.DataFrame) -> NodeTable:
    columns = [Column(str(name), cells) for name, cells in frame.items()]
    index = Column(str(frame.index.name or "index"), frame.index)
    keys = [index, *columns]
    if (named := id_column([key.name for key in keys])) is not None:
        keys = [keys[named]] if plain(keys[named].name) == "node" else [keys[named], index]
    elif frame.index.names != [None] or frame.index.dtype.kind != "i":  # so it does not merely number the rows
        keys = [index]
    return NodeTable(columns, keys, is_in_order=False)
