"""Tables that Neo4j imports, and those that APOC exports."""

import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.columns import neo4j_id_space, plain
from rgg_graph.adapters.files.cell_bytes import holds_any
from rgg_graph.adapters.files.edge_file import EdgeFile, ReadOptions
from rgg_graph.adapters.files.listed_graph import ListedGraph, positions_among

# Stands for a cell that is written "", until the table's rows are settled.
_QUOTED_EMPTY = "\0"


def is_for_import(table: pa.Table | pa.RecordBatch) -> bool:
    """Return whether a table, with its ends first, has the header of Neo4j's import tool."""
    return neo4j_id_space(table.column_names[0]) is not None


def with_quoted_empties_marked(table: pa.Table, with_quotes_doubled: pa.Table) -> pa.Table:
    """The import tool reads "" as empty text, and nothing as no property. Only the former grows if quotes double."""
    columns = (
        pc.if_else(pc.and_(pc.equal(cells, ""), pc.not_equal(grown, "")), _QUOTED_EMPTY, cells)
        for cells, grown in zip(table.columns, with_quotes_doubled.columns, strict=True)
    )
    return pa.table(list(columns), table.column_names)


def with_missing_properties_null(table: pa.Table) -> pa.Table:
    """Turn the empty cells of an import file into nulls, and the marked ones into empty text."""
    for column, (name, cells) in enumerate(zip(table.column_names, table.columns, strict=True)):
        if pc.min(pc.binary_length(cells)).as_py() == 0:
            cells = pc.if_else(pc.equal(cells, ""), None, cells)
        if holds_any(cells, _QUOTED_EMPTY.encode()):
            cells = pc.if_else(pc.equal(cells, _QUOTED_EMPTY), "", cells)
        table = table.set_column(column, name, cells)
    return table


def read_apoc_export(table: pa.Table, ends: tuple[int, int], options: ReadOptions) -> EdgeFile | None:
    """Read a table of the nodes' columns and rows, and then the relationships'. Return None for any other."""
    names = table.column_names
    if plain(names[0]) != "_id" or plain(names[ends[0]]) != "_start":
        return None
    is_edge = pc.or_(pc.not_equal(table[ends[0]], ""), pc.not_equal(table[ends[1]], ""))
    edges = table.filter(is_edge)
    sources, targets = (pc.if_else(pc.equal(edges[end], ""), None, edges[end]).combine_chunks() for end in ends)
    keys = pc.unique(pa.concat_arrays([sources, targets])).drop_null()
    listed = table.filter(pc.invert(is_edge))
    listed = listed.take(pc.index_in(keys, listed[0].combine_chunks()))
    nodes = {names[column].partition(":")[0]: listed[column].combine_chunks() for column in range(ends[0])}
    # A column before the ends belongs to the nodes, unless a relationship has a value in it.
    kept = [
        (name, cells)
        for column, (name, cells) in enumerate(zip(names, edges.columns, strict=True))
        if column not in ends and (column > ends[0] or pc.max(pc.binary_length(cells)).as_py())
    ]
    positions = [positions_among(keys, end) for end in (sources, targets)]
    if "name" in nodes and options.node_id != "name":
        ends_names = (nodes["name"].take(each).fill_null("") for each in positions)
        kept += zip(("source_name", "target_name"), ends_names, strict=True)
    return ListedGraph(nodes | {"_id": keys}, ["_id"], positions[0], positions[1], kept).edge_file(options)
