"""Read the nodes' attributes from a table, or from a graph file that lists its nodes."""

import os
from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa

from rgg_graph.adapters.columns import plain
from rgg_graph.adapters.files.edge_file import EdgeFile, ReadOptions
from rgg_graph.adapters.files.headed_tables import Expected, headed_table
from rgg_graph.adapters.files.reading import declared_reader, opened
from rgg_graph.adapters.files.tables import read_parquet
from rgg_graph.adapters.files.text_ids import as_text, tidy_ids
from rgg_graph.adapters.node_tables import NAME_COLUMNS, Column, NodeTable
from rgg_graph.adapters.place_columns import id_column
from rgg_graph.core.errors import InputError

_EXPECTED = Expected("nodes", "others of names or attributes", "node,name,group")


def read_node_table(
    path: str | os.PathLike[str], wanted: Sequence[str], *, encoding: str | None = None, verbatim: bool = False
) -> NodeTable:
    """Read delimited text or Parquet with a header, or GraphML, GML or Pajek. The `wanted` names mark the header."""
    options, known = ReadOptions(encoding=encoding, verbatim=verbatim), {*map(plain, wanted or NAME_COLUMNS)}
    with opened(path, encoding) as contents:
        if (reader := declared_reader(contents)) and reader is not read_parquet:
            return listed_nodes(reader(contents, options))
        table, separator = headed_table(
            contents, _EXPECTED, lambda row: len(row) > 1 and not known.isdisjoint(map(plain, row))
        )
    columns, keys, named = _columns(table), [], id_column(table.column_names)
    for column in columns if named is None else [columns[named]]:
        with suppress(InputError, pa.ArrowException):  # fractions and lists are no ids
            keys.append(Column(column.name, tidy_ids(as_text(column.cells).combine_chunks(), options)))
    return NodeTable(columns, keys or columns, is_in_order=False, separator=separator)


def listed_nodes(loaded: EdgeFile) -> NodeTable:
    """Return the nodes that a graph file lists. The fit may have taken any of their attributes for the id."""
    if loaded.nodes is None:
        raise InputError("This file lists only edges. Give names and colours with --node-table (node_table=).")
    columns = _columns(loaded.nodes)
    return NodeTable(columns, columns)


def _columns(table: pa.Table) -> list[Column]:
    return list(map(Column, table.column_names, table.columns))
