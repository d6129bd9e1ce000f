"""Adjacency matrices, edge arrays and lists of edges."""

from collections.abc import Iterable
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np
from scipy import sparse

from rgg_graph.adapters.sides import prefix_sides, runs_both_ways
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph

# NetworkX's longest edge tuple is (source, target, key, data).
_LONGEST_EDGE = 4
MATRIX_ENDS = ("row", "column")


def from_matrix(matrix: Any, two_sided: bool | None = None) -> Graph:
    """Read a sparse or dense adjacency matrix. Its edges are those of `matrix.nonzero()`, in that order."""
    if matrix.ndim != 2 or not (two_sided or matrix.shape[0] == matrix.shape[1]):
        raise InputError(
            f"An adjacency matrix must be square, not of shape {matrix.shape}. "
            "If its rows and columns are the two sides of a bipartite graph, pass two_sided=True."
        )
    sources, targets = nonzero_entries(matrix)
    graph = Graph(np.arange(max(matrix.shape)), sources.astype(np.int32), targets.astype(np.int32), None, MATRIX_ENDS)
    is_adjacency = matrix.shape[0] == matrix.shape[1] and (not two_sided or runs_both_ways(graph))
    return graph if is_adjacency else prefix_sides(graph, matrix.shape)


def nonzero_entries(matrix: Any) -> tuple[IntArray, IntArray]:
    """Return the row and the column of each edge of a matrix."""
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"An adjacency matrix must hold real numbers, not {matrix.dtype}.")
    if matrix.dtype.kind == "f" and not np.isfinite(matrix.tocoo().data if sparse.issparse(matrix) else matrix).all():
        raise InputError("The adjacency matrix holds NaN or infinity. Put 0 where there is no edge.")
    return matrix.nonzero()


def from_columns(sources: Any, targets: Any, names: tuple[str, str] = ("source", "target")) -> Graph:
    """Read the ids at the starts and at the ends of the edges."""
    return replace(Graph.from_ends(sources, targets), end_names=names)


def from_array(source: Any, two_sided: bool | None = None) -> Graph:
    """Read edges of shape (m, 2) or (2, m), or a dense adjacency matrix."""
    array = np.asarray(source)
    if array.ndim == 1 and (array.dtype == object or array.dtype.names or not len(array)):
        return from_pairs(array.tolist())
    if array.ndim == 2 and 2 in array.shape:
        sources, targets = map(whole_numbers, array.T if array.shape[1] == 2 else array)
        return from_columns(sources, targets)
    if array.ndim == 2 and (array.shape[0] == array.shape[1] or (two_sided and min(array.shape) > _LONGEST_EDGE)):
        return from_matrix(array, two_sided)
    raise InputError(
        f"An array of shape {array.shape} is neither edges, of shape (m, 2), nor a square adjacency matrix. "
        "If its first two columns are the edges, pass array[:, :2]. If its rows and columns are two kinds of node, "
        "pass it as a sparse matrix, with two_sided=True."
    )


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


def from_pairs(source: Iterable[Any]) -> Graph:
    """Read (source, target, ...) tuples, a pair (sources, targets), or an adjacency matrix as nested lists."""
    rows = list(source)
    for kind in set(map(type, rows)):
        if issubclass(kind, str | bytes | dict) or not (hasattr(kind, "__len__") and hasattr(kind, "__iter__")):
            example = next(row for row in rows if type(row) is kind)
            raise InputError(f"Each edge must be a pair (source, target), not {example!r:.60}.")
    lengths = set(map(len, rows))
    if len(rows) == 2 and max(lengths) > _LONGEST_EDGE:
        return from_columns(*rows)
    if lengths == {len(rows)} and len(rows) > _LONGEST_EDGE:
        return from_matrix(np.asarray(rows))
    if not all(2 <= length <= _LONGEST_EDGE for length in lengths):
        example = next(row for row in rows if not 2 <= len(row) <= _LONGEST_EDGE)
        raise InputError(f"Each edge must be a pair (source, target), not {example!r:.60}.")
    if not all(hasattr(kind, "__getitem__") for kind in set(map(type, rows))):
        rows = list(map(tuple, rows))
    return from_columns(map(itemgetter(0), rows), map(itemgetter(1), rows))
