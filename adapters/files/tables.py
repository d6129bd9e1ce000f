"""Edge lists: text and Parquet files with one row for each edge."""

import re
from itertools import combinations

import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.columns import column_position, likely_ends, listed, neo4j_id_space, plain
from rgg_graph.adapters.files.edge_file import EdgeFile, ReadOptions
from rgg_graph.adapters.files.header import split_header
from rgg_graph.adapters.files.layout import find_layout
from rgg_graph.adapters.files.parsing import parse
from rgg_graph.adapters.files.text_ids import number_edges
from rgg_graph.core.errors import InputError
from rgg_graph.core.memory import require_memory

_SAMPLE_ROWS = 20_000
_COLUMNS_COMPARED = 20
# A column with no more values than this holds flags or categories.
_FEW_VALUES = 5
# The two ends of a graph's edges draw on the same ids: some overlap confirms two columns, and much overrules others.
_SOME_OVERLAP, _MUCH_OVERLAP = 0.2, 0.5
_BYTES_A_CELL = 30


def read_text(contents: bytes, options: ReadOptions) -> EdgeFile:
    """Read CSV, TSV or a whitespace edge list."""
    layout = find_layout(contents, options)
    names, table = split_header(parse(contents, layout, options.comments), layout, options)
    if names is None:
        names = [f"column_{number}" for number in range(1, table.num_columns + 1)]
        ends = _chosen_ends(names, options) or _first_two(table)
    else:
        ends = _named_ends(table.rename_columns(names), options)
        table = _without_repeated_header(table, names, ends)
    table = _without_empty_columns(table.rename_columns(names), ends)
    # KONECT numbers each side of a bipartite graph from 1.
    is_bipartite = any(re.match(r"%\s*bip\s", line) for line in layout.preamble)
    return _edge_file(table, ends, options, ("left", "right") if is_bipartite else None)


def read_parquet(contents: bytes, options: ReadOptions) -> EdgeFile:
    """Read a Parquet file. Its columns keep their types."""
    from pyarrow import parquet

    try:
        stored = parquet.ParquetFile(pa.BufferReader(contents))
        cell_count = stored.metadata.num_rows * stored.metadata.num_columns
        require_memory(_BYTES_A_CELL * cell_count, "Reading the file", "Keep only the two columns of node ids.")
        table = stored.read().replace_schema_metadata()
    except OSError as error:
        raise InputError(f"The Parquet file is damaged ({error}).") from None
    return _edge_file(table, _named_ends(table, options), options)


def _named_ends(table: pa.Table, options: ReadOptions) -> tuple[int, int]:
    """Go by the names; failing that, take the first two columns if they alone share their values."""
    names = table.column_names
    if ends := _chosen_ends(names, options) or likely_ends(names):
        return ends
    overlaps = _overlaps(table)
    if overlaps.pop((0, 1), 0) > max(_SOME_OVERLAP, 2 * max(overlaps.values(), default=0)):
        return 0, 1
    raise InputError(
        f"Cannot tell which two of the columns {listed(names)} hold the ends of the edges. Give --source and --target."
    )


def _overlaps(table: pa.Table) -> dict[tuple[int, int], float]:
    """Return the share of their values that pairs of columns have in common, leaving out flags and categories."""
    samples = (set(map(str, column[:_SAMPLE_ROWS].to_pylist())) for column in table.columns[:_COLUMNS_COMPARED])
    values = {column: sample for column, sample in enumerate(samples) if len(sample) > _FEW_VALUES}
    return {(a, b): len(values[a] & values[b]) / len(values[a] | values[b]) for a, b in combinations(values, 2)}


def _chosen_ends(names: list[str], options: ReadOptions) -> tuple[int, int] | None:
    if options.node_id:
        raise InputError(
            "--node-id is for GraphML, GML and Pajek. Choose a table's columns with --source and --target."
        )
    if options.source is None or options.target is None:
        return None
    source, target = column_position(names, options.source), column_position(names, options.target)
    if source is None or target is None:
        raise InputError(
            f"No column {options.source if source is None else options.target!r}. The file has: {listed(names)}."
        )
    if source == target:
        raise InputError(f"--source and --target are the same column, {names[source]!r}.")
    return source, target


def _first_two(table: pa.Table) -> tuple[int, int]:
    """Take the first two columns for the ends, unless the data speak against it."""
    if table.num_columns == 2:
        return 0, 1
    if table.num_columns > _FEW_VALUES and table.num_columns - len(table) in (0, 1):
        raise InputError("This is a square matrix, not a list of edges. Save it as Matrix Market, or list its edges.")
    overlaps = _overlaps(table)
    best = max(overlaps, key=overlaps.__getitem__, default=(0, 1))
    if overlaps.get(best, 0) > max(_MUCH_OVERLAP, 2 * overlaps.get((0, 1), 0)):
        raise InputError(
            f"There is no header, and the node ids seem to be in columns {best[0] + 1} and {best[1] + 1}, "
            "not the first two. Give their numbers with --source and --target."
        )
    return 0, 1


def _without_repeated_header(table: pa.Table, names: list[str], ends: tuple[int, int]) -> pa.Table:
    """Files joined with `cat` repeat their header."""
    repeats = pc.equal(table[ends[0]], names[ends[0]])
    if not pc.any(repeats).as_py() or names[0].isdecimal():
        return table
    return table.filter(pc.invert(pc.and_(repeats, pc.equal(table[ends[1]], names[ends[1]]))))


def _without_empty_columns(table: pa.Table, ends: tuple[int, int]) -> pa.Table:
    """Drop what a separator at the end of each line leaves."""
    while table.num_columns - 1 > max(ends) and re.fullmatch(r"|column_\d+", table.column_names[-1]):
        if pc.max(pc.binary_length(table.columns[-1])).as_py():
            break
        table = table.remove_column(table.num_columns - 1)
    return table


def _edge_file(
    table: pa.Table, ends: tuple[int, int], options: ReadOptions, sides: tuple[str, str] | None = None
) -> EdgeFile:
    table = table.select([*ends, *(column for column in range(table.num_columns) if column not in ends)])
    source, target, *others = table.column_names
    if plain(source) == "_start":  # APOC lists the nodes in the same file, in rows without ends
        table = table.filter(pc.not_equal(table[0].cast(pa.string()), ""))
    spaces = neo4j_id_space(source), neo4j_id_space(target)
    if spaces[0] != spaces[1]:
        sides = spaces[0] or "start", spaces[1] or "end"
    # Neo4j's importer needs its own names back.
    if spaces[0] is None and not {"source", "target"} & set(map(plain, others)):
        table = table.rename_columns(["source", "target", *others])
    return number_edges(table, sides, options.verbatim)
