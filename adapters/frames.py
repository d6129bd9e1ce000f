"""Data frames: pandas, and any other that speaks Arrow, such as Polars."""

from typing import Any

import numpy as np
import pandas as pd

from rgg_graph.adapters.arrays import from_matrix, from_pairs, whole_numbers
from rgg_graph.adapters.columns import likely_ends, listed
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph


def from_frame(frame: Any) -> Graph:
    """Read a frame with one row for each edge, or an adjacency matrix labelled by its index and columns."""
    if isinstance(frame, pd.Series):
        return from_pairs(frame)
    if not isinstance(frame, pd.DataFrame):
        import pyarrow as pa

        frame = pa.table(frame).to_pandas()
    if len(frame) == len(frame.columns) > 2 and frame.index.is_unique and set(frame.index) == set(frame.columns):
        return from_matrix(frame.loc[:, frame.index].to_numpy(), frame.index)
    sources, targets = (frame.iloc[:, column] for column in _end_columns(frame))
    if (missing := (sources.isna() | targets.isna()).to_numpy()).any():
        raise InputError(f"The row at index {frame.index[missing.argmax()]} has no source or no target.")
    if sources.dtype == targets.dtype and isinstance(sources.dtype, pd.StringDtype | pd.CategoricalDtype):
        positions, ids = pd.concat([sources, targets], ignore_index=True).factorize()
        return Graph.from_numbered(ids.tolist(), *np.split(positions, 2))
    return Graph.from_ends(_ids(sources), _ids(targets))


def _ids(column: pd.Series) -> Any:
    return whole_numbers(column.to_numpy()) if column.dtype.kind == "f" else column


def _end_columns(frame: pd.DataFrame) -> tuple[int, int]:
    if list(frame.columns) in ([0, 1], [0, 1, 2]):
        return 0, 1
    names = [str(name) for name in frame.columns]
    if ends := likely_ends(names):
        return ends
    raise InputError(
        f"Cannot tell which two of the columns {listed(names)} hold the ends of the edges. "
        "Name them source and target, or pass a frame of those two alone."
    )
