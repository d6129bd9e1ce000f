"""Adjacency matrices, edge arrays and lists of edges."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from operator import itemgetter
from typing import Any

import numpy as np
from scipy import sparse

from rgg_graph.adapters.numbers import holds_numbers
from rgg_graph.adapters.sides import prefix_sides, runs_both_ways
from rgg_graph.adapters.weights import NO_COLUMNS, SAMPLE_ROWS, Choice, EdgeColumns, with_entries, with_weights
from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import ENDS, Graph, pair_keys

# NetworkX's longest edge tuple is (source, target, key, data).
_LONGEST_EDGE = 4
MATRIX_ENDS = ("row", "column")


def from_matrix(matrix: Any, two_sided: bool | None = None, weight: Choice = True) -> Graph:
    """Read a sparse or dense adjacency matrix. Its edges are those of `matrix.nonzero()`, in that order."""
    if matrix.ndim != 2 or not (two_sided or matrix.shape[0] == matrix.shape[1]):
        raise InputError(
            f"An adjacency matrix must be square, not of shape {matrix.shape}. "
            "If its rows and columns are the two sides of a bipartite graph, pass two_sided=True."
        )
    sources, targets, entries = nonzero_entries(matrix)
    graph = Graph(np.arange(max(matrix.shape)), sources.astype(np.int32), targets.astype(np.int32), None, MATRIX_ENDS)
    is_adjacency = matrix.shape[0] == matrix.shape[1] and (not two_sided or runs_both_ways(graph))
    return with_checked_entries(graph if is_adjacency else prefix_sides(graph, matrix.shape), entries, weight)


def nonzero_entries(matrix: Any) -> tuple[IntArray, IntArray, FloatArray]:
    """Return the row, the column and the value of each edge of a matrix."""
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"An adjacency matrix must hold real numbers, not {matrix.dtype}.")
    if not sparse.issparse(matrix):
        rows, columns = matrix.nonzero()
        return rows, columns, matrix[rows, columns]
    stored = matrix.tocoo()
    kept = stored.data != 0
    if matrix.format == "csc":  # its `nonzero` goes row by row all the same
        kept = np.flatnonzero(kept)[np.argsort(stored.row[kept], kind="stable")]
    return stored.row[kept], stored.col[kept], stored.data[kept]


def with_checked_entries(graph: Graph, entries: FloatArray, weight: Choice) -> Graph:
    """Refuse NaN, which may or may not stand for an edge; and infinity, unless it is read as a weight."""
    unclear = np.flatnonzero(np.isnan(entries) if weight else ~np.isfinite(entries))
    if len(unclear := unclear[graph.sources[unclear] != graph.targets[unclear]]):
        source, target = (graph.ids.item(ends[unclear[0]]) for ends in (graph.sources, graph.targets))
        raise InputError(
            f"The adjacency matrix holds {'NaN' if np.isnan(entries[unclear[0]]) else 'infinity'} from {source!r} to "
            f"{target!r}. Put 0 where there is no edge. For edges of unknown weight, pass a table of edges."
        )
    return with_entries(graph, entries, weight)


def from_columns(sources: Any, targets: Any, names: tuple[str, str] = ENDS) -> Graph:
    """Read the ids at the starts and at the ends of the edges."""
    return replace(Graph.from_ends(sources, targets), end_names=names)


def from_array(source: Any, two_sided: bool | None = None, weight: Choice = True) -> Graph:
    """Read edges of shape (m, 2) or (2, m), or with more columns if `weight` picks one, or a dense adjacency matrix."""
    array = np.asarray(source)
    if array.ndim == 1 and (array.dtype == object or array.dtype.names or not len(array)):
        return from_pairs(array.tolist(), weight, array.dtype.names)
    has_weights = array.ndim == 2 and array.shape[1] > 2 and str(weight).isdecimal()
    if has_weights or (array.ndim == 2 and 2 in array.shape):
        columns = array.T if has_weights or array.shape[1] == 2 else array
        values = EdgeColumns(numbered_names(len(columns)), lambda column, rows: columns[column, :rows], (0, 1))
        return with_weights(from_columns(whole_numbers(columns[0]), whole_numbers(columns[1])), values, weight)
    if array.ndim == 2 and (array.shape[0] == array.shape[1] or (two_sided and min(array.shape) > _LONGEST_EDGE)):
        return from_matrix(array, two_sided, weight)
    raise InputError(
        f"An array of shape {array.shape} is neither edges, of shape (m, 2), nor a square adjacency matrix. "
        "If its first two columns are the edges, pass array[:, :2], or weight=3 if the third holds their weights. "
        "If its rows and columns are two kinds of node, pass it as a sparse matrix, with two_sided=True."
    )


def numbered_names(count: int) -> list[str]:
    """Return names for columns that have none."""
    return [f"column_{number}" for number in range(1, count + 1)]


def whole_numbers(ends: np.ndarray) -> np.ndarray:
    """Return floating-point ids, as `numpy.loadtxt` gives them, as integers. Other ids are returned as they are."""
    if ends.dtype.kind != "f":
        return ends
    exact = (ends == np.floor(ends)) & (abs(ends) <= 2.0 ** (np.finfo(ends.dtype).nmant + 1))
    if not exact.all():
        edge = exact.argmin()
        raise InputError(
            f"Edge {edge} (counting from 0) ends at {ends[edge]}, which is not a node id. "
            "Ids held as floats must be exact whole numbers."
        )
    return ends.astype(np.int64)


def from_pairs(source: Iterable[Any], weight: Choice = True, names: Sequence[str] | None = None) -> Graph:
    """Read (source, target, ...) tuples, a pair (sources, targets), or an adjacency matrix as nested lists."""
    rows = list(source)
    for kind in set(map(type, rows)):
        if issubclass(kind, str | bytes | dict) or not (hasattr(kind, "__len__") and hasattr(kind, "__iter__")):
            example = next(row for row in rows if type(row) is kind)
            raise InputError(f"Each edge must be a pair (source, target), not {example!r:.60}.")
    lengths = set(map(len, rows))
    if len(rows) == 2 and max(lengths) > _LONGEST_EDGE:
        return with_weights(from_columns(*rows), NO_COLUMNS, weight)
    if lengths == {len(rows)} and len(rows) > _LONGEST_EDGE:
        return from_matrix(np.asarray(rows), weight=weight)
    if not all(2 <= length <= _LONGEST_EDGE for length in lengths):
        example = next(row for row in rows if not 2 <= len(row) <= _LONGEST_EDGE)
        raise InputError(f"Each edge must be a pair (source, target), not {example!r:.60}.")
    if not all(hasattr(kind, "__getitem__") for kind in set(map(type, rows))):
        rows = list(map(tuple, rows))
    graph = from_columns(map(itemgetter(0), rows), map(itemgetter(1), rows))
    if weight is None:
        return graph
    return with_weights(graph, _after_the_ends(graph, rows, max(lengths, default=2), names), weight)


def _after_the_ends(graph: Graph, edges: list[Any], width: int, names: Sequence[str] | None) -> EdgeColumns:
    """Return what follows the two ends: a mapping, named fields, or the weight of (source, target, weight)."""
    if width == 2:
        return NO_COLUMNS
    longest = next(edge for edge in edges if len(edge) == width)
    if isinstance(longest[width - 1], Mapping):
        return EdgeColumns.of_records([last if isinstance(last := edge[-1], Mapping) else {} for edge in edges])

    def cells(column: int, rows: int | None) -> list[Any]:
        return [edge[column] if column < len(edge) else None for edge in edges[:rows]]

    if names := names or getattr(longest, "_fields", None):
        return EdgeColumns(names, cells, (0, 1))
    is_number = isinstance(longest[2], Integral | float | np.floating) or holds_numbers(cells(2, SAMPLE_ROWS))
    columns = EdgeColumns(numbered_names(width), cells, (0, 1))
    return (
        replace(columns, own=2) if width == 3 and is_number and not _are_keys(graph, columns, longest[2]) else columns
    )


def _are_keys(graph: Graph, columns: EdgeColumns, first: Any) -> bool:
    """A NetworkX multigraph lists (source, target, key), and numbers the edges of every pair from 0."""
    if not isinstance(first, Integral):
        return False
    is_zero = np.array([isinstance(key, int | np.integer) and key == 0 for key in columns.cells(2, None)], bool)
    pairs = pair_keys(graph.sources, graph.targets)
    return bool(is_zero.any() and np.isin(pairs, pairs[is_zero]).all())
