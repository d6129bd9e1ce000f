"""Edge lists: text and Parquet files with one row for each edge."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.arrays import numbered_names
from rgg_graph.adapters.columns import neo4j_id_space, plain, standard_ends
from rgg_graph.adapters.files import neo4j_files
from rgg_graph.adapters.files.edge_columns import dict_columns, table_columns, with_third_as_weight
from rgg_graph.adapters.files.edge_file import EdgeFile, ReadOptions
from rgg_graph.adapters.files.ends import chosen_ends, named_ends, unnamed_ends
from rgg_graph.adapters.files.header import split_header
from rgg_graph.adapters.files.layout import WHITESPACE, Layout, find_layout
from rgg_graph.adapters.files.matrices import read_labelled_matrix
from rgg_graph.adapters.files.node_lists import dict_or_tuple_rows, refuse_adjacency_lists
from rgg_graph.adapters.files.parsing import parse
from rgg_graph.adapters.files.text_ids import number_edges
from rgg_graph.adapters.sides import prefix_sides
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import ENDS
from rgg_graph.core.memory import require_memory

PARQUET_START = rb"PAR1[\x00-\x1f]"
_BYTES_A_CELL = 30
# KONECT's kinds of network whose third column is a weight, a rating or a number of edges.
_KONECT_WEIGHTS = re.compile(r"%\s*(?:a?sym|bip)\s+(?:positive|(?:multi)?(?:(?:pos)?weighted|signed))\b")


def read_text(contents: bytes, options: ReadOptions) -> EdgeFile:
    """Read CSV, TSV or a whitespace edge list, or a matrix with labels."""
    refuse_adjacency_lists(contents, options)
    if loaded := _read_networkx_lines(contents, options):
        return loaded
    layout = find_layout(contents, options)
    if layout.start and (loaded := _read_networkx_lines(contents, options, layout.start, layout.first_line)):
        return loaded
    loaded = _read_table(contents, layout, options)
    columns = replace(loaded.columns, separator=layout.separator)
    return replace(loaded, columns=with_third_as_weight(columns) if declares_weights(layout) else columns)


def declares_weights(layout: Layout) -> bool:
    return any(map(_KONECT_WEIGHTS.match, layout.preamble))


def text_rows(contents: bytes, layout: Layout, options: ReadOptions) -> pa.Table:
    """Parse text. Under a Neo4j import header, cells that are written "" are marked."""
    rows = parse(contents, layout, options.comments)
    if any(neo4j_id_space(name) is not None for name in _first_row(rows)) and b'""' in contents:
        doubled = contents[: layout.start] + contents[layout.start :].replace(b'""', b'""""')
        return neo4j_files.with_quoted_empties_marked(rows, parse(doubled, layout, options.comments))
    return rows


def _first_row(rows: pa.Table) -> list[str]:
    return [cell for column in rows.slice(0, 1).columns for cell in column.to_pylist()]


def _read_table(contents: bytes, layout: Layout, options: ReadOptions) -> EdgeFile:
    rows = text_rows(contents, layout, options)
    if loaded := read_labelled_matrix(_first_row(rows), rows.slice(1), options):
        return loaded
    names, table = split_header(rows, layout, options)
    table = table.rename_columns(names or numbered_names(table.num_columns))
    if names is None:
        ends = unnamed_ends(table, options, layout.separator == WHITESPACE)
    else:
        ends = named_ends(table, options)
        table = without_repeated_header(table, ends)
        if loaded := neo4j_files.read_apoc_export(table, ends, options):
            return loaded
    table = ends_first(without_empty_columns(table, ends), ends)
    if neo4j_files.is_for_import(table):
        table = neo4j_files.with_missing_properties_null(table)
    return edge_file(table, ends, options, names is not None, declared_sides(layout))


def _read_networkx_lines(contents: bytes, options: ReadOptions, start: int = 0, first_line: int = 1) -> EdgeFile | None:
    if (rows := dict_or_tuple_rows(contents[start:], options, first_line)) is None:
        return None
    ends = chosen_ends(rows.column_names, options) or (0, 1)
    loaded = edge_file(ends_first(without_empty_columns(rows, ends), ends), ends, options, has_header=False)
    data = loaded.table.columns[2:]
    return (
        replace(loaded, columns=dict_columns(data[0]))
        if data and pc.any(pc.starts_with(data[0], "{")).as_py()
        else loaded
    )


def declared_sides(layout: Layout) -> tuple[str, str] | None:
    """KONECT numbers each side of a bipartite graph from 1."""
    return ("left", "right") if any(re.match(r"%\s*bip\s", line) for line in layout.preamble) else None


@contextmanager
def refusing_damaged_parquet() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno:  # the system's refusal, and not Arrow's
            raise
        raise InputError(f"The Parquet file is damaged ({error}).") from None


def parquet_table(contents: bytes) -> pa.Table:
    from pyarrow import parquet

    with refusing_damaged_parquet():
        stored = parquet.ParquetFile(pa.BufferReader(contents))
        cell_count = stored.metadata.num_rows * stored.metadata.num_columns
        require_memory(_BYTES_A_CELL * cell_count, "Reading the file", "Keep only the two columns of node ids.")
        return stored.read()


def read_parquet(contents: bytes, options: ReadOptions) -> EdgeFile:
    """Read a Parquet file. Its columns keep their types."""
    table = parquet_table(contents)
    if loaded := _read_frame_as_matrix(table, options):
        return loaded
    table = table.replace_schema_metadata()
    ends = named_ends(table, options)
    return edge_file(ends_first(table, ends), ends, options, has_header=True)


def _read_frame_as_matrix(table: pa.Table, options: ReadOptions) -> EdgeFile | None:
    """pandas stores a frame's index, which labels a matrix's rows, as the last column."""
    index = (table.schema.pandas_metadata or {}).get("index_columns")
    *entries, _ = table.schema.types or [None]
    is_numeric = (pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_() for kind in entries)
    has_ends = standard_ends(table.column_names) and len(entries) != len(table)
    if index != table.column_names[-1:] or has_ends or not all(is_numeric):
        return None
    cells = [column.cast(pa.string()).fill_null("") for column in (table.columns[-1], *table.columns[:-1])]
    names = ["", *table.column_names[:-1]]
    return read_labelled_matrix(names, pa.table(cells, names), options)


def without_repeated_header(table: pa.Table, ends: tuple[int, int]) -> pa.Table:
    """Files joined with `cat` repeat their header."""
    names = table.column_names
    repeats = pc.equal(table[ends[0]], names[ends[0]])
    if not pc.any(repeats).as_py() or names[0].isdecimal():
        return table
    return table.filter(pc.invert(pc.and_(repeats, pc.equal(table[ends[1]], names[ends[1]]))))


def without_empty_columns(table: pa.Table, needed: tuple[int, ...]) -> pa.Table:
    """Drop what a separator at the end of each line leaves."""
    while table.num_columns - 1 > max(needed) and re.fullmatch(r"|column_\d+", table.column_names[-1]):
        if pc.max(pc.binary_length(table.columns[-1])).as_py():
            break
        table = table.remove_column(table.num_columns - 1)
    return table


def ends_first(table: pa.Table, ends: tuple[int, int]) -> pa.Table:
    return table.select([*ends, *(column for column in range(table.num_columns) if column not in ends)])


def with_standard_names(table: pa.Table) -> pa.Table:
    """Call the first two columns source and target, unless others are, or Neo4j's importer needs its own names back."""
    others = table.column_names[2:]
    if neo4j_files.is_for_import(table) or set(ENDS) & set(map(plain, others)):
        return table
    return table.rename_columns([*ENDS, *others])


def refuse_node_id(options: ReadOptions) -> None:
    if options.node_id:
        raise InputError(
            "--node-id is for files that list their nodes. Choose a table's columns with --source and --target."
        )


def edge_file(
    table: pa.Table, ends: tuple[int, int], options: ReadOptions, has_header: bool, sides: tuple[str, str] | None = None
) -> EdgeFile:
    """Number the nodes of a table whose ends come first, and were at `ends`. With `sides`, each end has its own ids."""
    refuse_node_id(options)
    source, target, *others = table.column_names
    if plain(source) == "_start":  # APOC lists the nodes in the same file, in rows without ends
        table = table.filter(pc.not_equal(table[0].cast(pa.string()), ""))
    spaces = neo4j_id_space(source), neo4j_id_space(target)
    if spaces[0] != spaces[1]:
        sides = spaces[0] or "start", spaces[1] or "end"
    end_names = sides or ((source, target) if has_header else ENDS)
    verbatim = options.verbatim or neo4j_files.is_for_import(table)  # its importer takes ids as they are spelled
    graph, table = number_edges(with_standard_names(table), end_names, verbatim)
    columns = table_columns(table.rename_columns([source, target, *others]), ends)
    return EdgeFile(prefix_sides(graph) if sides else graph, table, columns)
