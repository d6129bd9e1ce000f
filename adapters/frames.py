"""Data frames: pandas, and any other that speaks Arrow, such as Polars."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rgg_graph.adapters.arrays import (
    MATRIX_ENDS,
    from_columns,
    from_pairs,
    nonzero_entries,
    whole_numbers,
    with_checked_entries,
)
from rgg_graph.adapters.column_values import ColumnValues
from rgg_graph.adapters.columns import choose_ends, listed, standard_ends
from rgg_graph.adapters.matrix_tables import looks_like_a_matrix
from rgg_graph.adapters.weights import Choice, EdgeColumns, with_weight_marked, with_weights
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import ENDS, Graph
from rgg_graph.core.ids import distinct_ids, id_array


def from_frame(frame: Any, two_sided: bool | None = None, weight: Choice = True) -> Graph:
    """Read a frame with one row for each edge, or an adjacency matrix labelled by its index and columns."""
    if isinstance(frame, pd.Series):
        return from_pairs(frame, weight)
    if not isinstance(frame, pd.DataFrame):
        import pyarrow as pa

        frame = pa.table(frame).to_pandas()
    if len(frame) == len(frame.columns) > 2 and frame.index.is_unique and set(frame.index) == set(frame.columns):
        return _from_labelled_matrix(frame.loc[:, frame.index], weight)
    if two_sided and _is_cross_table(frame):
        return _from_labelled_matrix(frame, weight)
    ends = _end_columns(frame, weight)
    columns = EdgeColumns(list(map(str, frame.columns)), lambda column, rows: frame.iloc[:rows, column], ends)
    return with_weights(_from_ends(frame.iloc[:, ends[0]], frame.iloc[:, ends[1]]), columns, weight)


def _from_ends(sources: pd.Series, targets: pd.Series) -> Graph:
    names = (sources.name, targets.name) if isinstance(sources.name, str) else ENDS
    if (missing := (sources.isna() | targets.isna()).to_numpy()).any():
        raise InputError(f"The row at index {sources.index[missing.argmax()]} has no source or no target.")
    if sources.dtype == targets.dtype and isinstance(sources.dtype, pd.StringDtype | pd.CategoricalDtype):
        positions, ids = pd.concat([sources, targets], ignore_index=True).factorize()
        return replace(Graph.from_numbered(ids.tolist(), *np.split(positions, 2)), end_names=names)
    return from_columns(_ids(sources), _ids(targets), names)


def _is_cross_table(frame: pd.DataFrame) -> bool:
    """`crosstab` and `pivot` name both axes. Without those names, the values must show it."""
    if not all(dtype.kind in "biuf" for dtype in frame.dtypes):
        return False
    if frame.index.name is not None and frame.columns.name is not None:
        return True
    entries = frame.to_numpy(float, na_value=0)
    return looks_like_a_matrix(list(map(str, frame.columns)), entries == 0, entries != np.floor(entries))


def _from_labelled_matrix(frame: pd.DataFrame, weight: Choice) -> Graph:
    """`pivot` leaves the pairs that it lacks blank, so a missing entry is no edge, as in a file."""
    is_numeric = all(dtype.kind in "biuf" for dtype in frame.dtypes)
    rows, columns, entries = nonzero_entries(frame.to_numpy(float, na_value=0) if is_numeric else frame.to_numpy())
    labels, positions = distinct_ids(np.concatenate([id_array(frame.index), id_array(frame.columns)]))
    graph = Graph.from_numbered(labels, positions[rows], positions[len(frame) + columns])
    return with_checked_entries(replace(graph, end_names=MATRIX_ENDS), entries, weight)


def _ids(column: pd.Series) -> Any:
    return whole_numbers(column.to_numpy()) if column.dtype.kind == "f" else column


def _end_columns(frame: pd.DataFrame, weight: Choice) -> tuple[int, int]:
    if list(frame.columns) in ([0, 1], [0, 1, 2]):
        return 0, 1
    names = [str(name) for name in frame.columns]
    values = ColumnValues(lambda column, rows: list(map(str, frame.iloc[:rows, column])), *frame.shape)
    if ends := standard_ends(names) or choose_ends(with_weight_marked(names, weight), values):
        return ends
    raise InputError(
        f"Cannot tell which two of the columns {listed(names)} hold the ends of the edges. "
        "Name them source and target, or pass a frame of those two alone. "
        "If it is a matrix whose rows and columns are two kinds of node, pass two_sided=True."
    )
