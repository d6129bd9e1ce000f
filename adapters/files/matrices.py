"""Adjacency matrices: Matrix Market, and tables with a row and a column for each node."""

import inspect
import io
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.arrays import MATRIX_ENDS
from rgg_graph.adapters.files.doubtful_ids import check_ids
from rgg_graph.adapters.files.edge_file import EdgeFile, ReadOptions
from rgg_graph.adapters.files.listed_graph import edge_file, numbers_from_one, typed
from rgg_graph.adapters.files.sizes import require_room_for_graph
from rgg_graph.adapters.files.text_ids import tidy_ids
from rgg_graph.adapters.matrix_tables import WIDE, looks_like_a_matrix
from rgg_graph.adapters.sides import prefix_sides
from rgg_graph.adapters.weights import NO_COLUMNS
from rgg_graph.core.arrays import BoolArray, IntArray
from rgg_graph.core.errors import InputError

_ENTRY = r"(?i)^\s*(?:[-+]?[.,]?\d[\d.,]*(?:e[-+]?\d+)?|true|false|nan?|n/a|[-+]?inf(?:inity)?|)\s*$"
_NO_EDGE = r"(?i)^\s*(?:[-+]?[0.,]+(?:e[-+]?\d+)?|false|nan?|n/a|)\s*$"
_FRACTION = r"(?i)[.,]\d*[1-9]|e-"
_TOTALS = ("total", "totals", "sum", "all")
# A matrix is still known by its numbers if a few cells hold something else.
_MOSTLY = 0.9
# A table of edges shows that it is no matrix within this many rows.
_FIRST_ROWS = 200


def read_matrix_market(contents: bytes, options: ReadOptions) -> EdgeFile:
    """Read Matrix Market. The ids count from 1, as in the file; a matrix that is not square has two sides."""
    from scipy import io as matrix_io
    from scipy import sparse

    _refuse_node_id(options)
    contents = contents.strip().replace(b"\r\n", b"\n").replace(b"\r", b"\n") + b"\n"
    # SciPy 1.14 lacks this argument, and 1.18 warns without it.
    as_array = {"spmatrix": False} if "spmatrix" in inspect.signature(matrix_io.mmread).parameters else {}
    try:
        rows, columns, entries, storage, field, symmetry = matrix_io.mminfo(io.BytesIO(contents))
        require_room_for_graph(rows + columns, entries)
        matrix = sparse.coo_array(matrix_io.mmread(io.BytesIO(contents), **as_array))
    except (ValueError, OverflowError) as error:
        raise InputError(f"Not valid Matrix Market: {error}") from None
    # The reader appends the mirror image of a symmetric matrix to the entries in the file.
    kept = np.flatnonzero(matrix.data[:entries] if storage == "coordinate" else matrix.data)
    if storage == "array" and symmetry != "general":
        kept = kept[matrix.row[kept] >= matrix.col[kept]]
    values = matrix.data[kept].astype(str) if field == "complex" else matrix.data[kept]
    labels = numbers_from_one(rows), numbers_from_one(columns)
    weights = None if field == "pattern" else pa.array(values)
    loaded = _from_entries(labels, matrix.row[kept], matrix.col[kept], weights, two_sided=rows != columns)
    return loaded if symmetry == "general" else replace(loaded, graph=replace(loaded.graph, end_names=None))


def read_labelled_matrix(first_row: list[str], body: pa.Table, options: ReadOptions) -> EdgeFile | None:
    """Read a table of text whose first row and first column name the nodes. Return None if it is no matrix."""
    if options.source or body.num_columns < 3 or len(body) < 2:
        return None
    corner = first_row[0].strip()
    if body.num_columns <= WIDE and (corner or len(body) > body.num_columns):
        return None
    top = body.slice(0, _FIRST_ROWS).columns[1:]
    if _matching(top, _ENTRY).mean() < _MOSTLY:
        return None
    # A table that is much longer than wide is not square, so its first rows must show that it is a matrix.
    if len(body) > 2 * body.num_columns and not _is_matrix(first_row, top, _matching(top, _NO_EDGE)):
        return None
    first_row, body = _without_blank_lines(first_row, body)
    if body.num_columns < 3 or len(body) < 2:
        return None
    rows, columns = tidy_ids(body[0].combine_chunks(), options), tidy_ids(pa.array(first_row[1:]), options)
    row_set, column_set = set(rows.to_pylist()), set(columns.to_pylist())
    is_labelled = len(row_set) == len(rows) and len(column_set) == len(columns) and "" not in row_set | column_set
    is_square = is_labelled and row_set == column_set and options.header is not False
    gaps = _matching(body.columns[1:], _NO_EDGE)
    if not is_square and not _is_matrix(first_row, body.columns[1:], gaps):
        return None
    _refuse_node_id(options)
    if not is_labelled or options.header is False:
        shape = "square matrix" if body.num_columns - len(body) in (0, 1) else "matrix"
        raise InputError(
            f"This is a {shape}, not a list of edges, and not all its rows and columns have their own labels. "
            "Put those in its first column and first row, or save it as Matrix Market."
        )
    _check_entries(body, rows.to_pylist(), columns.to_pylist(), gaps)
    sources, targets = np.nonzero(~gaps)
    texts = _stacked(body.columns[1:]).take(targets * len(body) + sources).combine_chunks()
    weights = typed(texts, {"number"})
    two_sided = _are_two_kinds(row_set, column_set)
    if not two_sided and not options.verbatim:
        check_ids(pa.concat_arrays([rows, columns]).unique(), pa.chunked_array([rows]), pa.chunked_array([columns]))
    loaded = _from_entries((rows, columns), sources, targets, weights, two_sided)
    is_boolean = weights.type == pa.string() and pc.all(pc.match_substring(weights, "true", ignore_case=True)).as_py()
    # A cell such as 1.234 is read again from its text, once the file's separator is known.
    return replace(
        loaded, columns=NO_COLUMNS if is_boolean else replace(loaded.columns, cells=lambda _, rows: texts[:rows])
    )


def _matching(columns: list[pa.ChunkedArray], pattern: str) -> BoolArray:
    """Return which cells match, shape (rows, columns). A matrix has many cells, and few distinct ones."""
    encoded = _stacked(columns).dictionary_encode().combine_chunks()
    matches = pc.match_substring_regex(encoded.dictionary, pattern).to_numpy(zero_copy_only=False)
    return matches[encoded.indices.to_numpy()].reshape(len(columns), -1).T


def _stacked(columns: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    return pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.string())


def _without_blank_lines(first_row: list[str], body: pa.Table) -> tuple[list[str], pa.Table]:
    """Drop the rows and columns that have neither a label nor an entry."""
    is_blank = _matching(body.columns, r"^\s*$")
    kept = [column for column, name in enumerate(first_row) if name.strip() or not is_blank[:, column].all()]
    return [first_row[column] for column in kept], body.select(kept).filter(~is_blank.all(1))


def _check_entries(body: pa.Table, rows: list[str], columns: list[str], gaps: BoolArray) -> None:
    """Refuse what would pass for a node or an edge, and is none."""
    if len(wrong := np.argwhere(~_matching(body.columns[1:], _ENTRY))):
        row, column = wrong[0].tolist()
        raise InputError(
            f"The matrix has {body[column + 1][row].as_py()!r:.40} in row {rows[row]!r:.40}, "
            f"column {columns[column]!r:.40}. Put a number there, or 0 for no edge."
        )
    for labels, lines in ((rows, gaps), (columns, gaps.T)):
        if labels[-1].casefold() in _TOTALS and (lines[-1] == lines[:-1].all(0)).all():
            raise InputError(f"{labels[-1]!r} seems to hold the matrix's totals, and not to be a node. Remove it.")
    if set(rows) != set(columns) and set(map(str.casefold, rows)) == set(map(str.casefold, columns)):
        example = min(set(rows) ^ set(columns))
        raise InputError(
            f"The rows' and columns' labels differ only in case, as {example!r:.40} does. Spell them alike."
        )


def _is_matrix(first_row: list[str], entries: list[pa.ChunkedArray], gaps: BoolArray) -> bool:
    return looks_like_a_matrix(first_row, gaps, _matching([cells[:_FIRST_ROWS] for cells in entries], _FRACTION))


def _are_two_kinds(rows: set[str], columns: set[str]) -> bool:
    """A cross table of one kind of node also has labels on one side only. There, the edges are left to decide."""
    shared = rows & columns
    return not shared or (rows != columns and shared in (rows, columns) and all(map(str.isdecimal, shared)))


def _from_entries(
    labels: tuple[pa.Array, pa.Array], rows: IntArray, columns: IntArray, weights: pa.Array | None, two_sided: bool
) -> EdgeFile:
    """The table keeps the labels. The graph's ids are "row:1" and "column:1" if two kinds of node share labels."""
    ids = pa.concat_arrays(labels).unique()
    row_ids, column_ids = (pc.index_in(each, ids).to_numpy() for each in labels)
    are_apart = len(ids) == len(row_ids) + len(column_ids)
    side = np.arange(len(ids)) >= len(row_ids) if are_apart else None
    loaded = edge_file(ids, row_ids[rows], column_ids[columns], [] if weights is None else [("weight", weights)], side)
    graph = replace(loaded.graph, end_names=MATRIX_ENDS)
    if two_sided and not are_apart:
        # `prefix_sides` takes the first nodes for the rows and for the columns, so the shared labels come first.
        by_place = np.argsort(~np.isin(np.arange(len(ids)), np.intersect1d(row_ids, column_ids)), kind="stable")
        place = by_place.argsort()
        names = ids.to_numpy(zero_copy_only=False)[by_place]
        graph = replace(graph, ids=names, sources=place[row_ids[rows]], targets=place[column_ids[columns]])
        graph = prefix_sides(graph, (len(row_ids), len(column_ids)))
    return replace(loaded, graph=graph, is_matrix=True)


def _refuse_node_id(options: ReadOptions) -> None:
    if options.node_id:
        raise InputError("--node-id chooses among the attributes of nodes, and a matrix has none.")
