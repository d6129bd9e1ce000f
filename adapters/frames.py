"""Data frames: pandas, and any other that speaks Arrow, such as Polars."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rgg_graph.adapters.arrays import MATRIX_ENDS, from_columns, from_pairs, nonzero_entries, whole_numbers
from rgg_graph.adapters.column_values import ColumnValues
from rgg_graph.adapters.columns import choose_ends, listed, standard_ends
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph
from rgg_graph.core.ids import distinct_ids, id_array

# A frame of edges rarely has more columns than this that are all numbers.
_WIDEST_TABLE = 4


def from_frame(frame: Any, two_sided: bool | None = None) -> Graph:
    """Read a frame with one row for each edge, or an adjacency matrix labelled by its index and columns."""
    if isinstance(frame, pd.Series):
        return from_pairs(frame)
    if not isinstance(frame, pd.DataFrame):
        import pyarrow as pa

        frame = pa.table(frame).to_pandas()
    if len(frame) == len(frame.columns) > 2 and frame.index.is_unique and set(frame.index) == set(frame.columns):
        return _from_labelled_matrix(frame.loc[:, frame.index])
    if two_sided and _looks_like_a_matrix(frame):
        return _from_labelled_matrix(frame)
    sources, targets = (frame.iloc[:, column] for column in _end_columns(frame))
    names = (sources.name, targets.name) if isinstance(sources.name, str) else ("source", "target")
    if (missing := (sources.isna() | targets.isna()).to_numpy()).any():
        raise InputError(f"The row at index {frame.index[missing.argmax()]} has no source or no target.")
    if sources.dtype == targets.dtype and isinstance(sources.dtype, pd.StringDtype | pd.CategoricalDtype):
        positions, ids = pd.concat([sources, targets], ignore_index=True).factorize()
        return replace(Graph.from_numbered(ids.tolist(), *np.split(positions, 2)), end_names=names)
    return from_columns(_ids(sources), _ids(targets), names)


def _looks_like_a_matrix(frame: pd.DataFrame) -> bool:
    """As `crosstab` and `pivot` make it: many numeric columns, none of them named as the end of an edge."""
    names = [str(name) for name in frame.columns]
    numeric = all(dtype.kind in "biuf" for dtype in frame.dtypes)
    return numeric and len(names) > _WIDEST_TABLE and not standard_ends(names) and not _has_ids(frame.iloc[:, 0])


def _has_ids(column: pd.Series) -> bool:
    """A matrix of a graph is mostly zeros or holds measures, while an edge's end is a whole number in every row."""
    values = column.to_numpy(float, na_value=np.nan)
    return bool((values == np.floor(values)).all() and (values == 0).mean() < 0.1)


def _from_labelled_matrix(frame: pd.DataFrame) -> Graph:
    rows, columns = nonzero_entries(frame.to_numpy())
    labels, positions = distinct_ids(np.concatenate([id_array(frame.index), id_array(frame.columns)]))
    graph = Graph.from_numbered(labels, positions[rows], positions[len(frame) + columns])
    return replace(graph, end_names=MATRIX_ENDS)


def _ids(column: pd.Series) -> Any:
    return whole_numbers(column.to_numpy()) if column.dtype.kind == "f" else column


def _end_columns(frame: pd.DataFrame) -> tuple[int, int]:
    if list(frame.columns) in ([0, 1], [0, 1, 2]):
        return 0, 1
    names = [str(name) for name in frame.columns]
    values = ColumnValues(lambda column, rows: list(map(str, frame.iloc[:rows, column])), *frame.shape)
    if ends := choose_ends(names, values):
        return ends
    raise InputError(
        f"Cannot tell which two of the columns {listed(names)} hold the ends of the edges. "
        "Name them source and target, or pass a frame of those two alone. "
        "If it is a matrix whose rows and columns are two kinds of node, pass two_sided=True."
    )
