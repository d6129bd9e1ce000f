"""Turn a column of any kind into floats."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from rgg_graph.core.arrays import FloatArray
from rgg_graph.core.errors import NotANumberError

_PLAIN_KINDS = (int, float, np.bool_, np.integer, np.floating, type(None))


def as_numbers(cells: Any, separator: str | None = None) -> FloatArray:
    """Return a list, or a NumPy, pandas or Arrow column, as new floats. Missing cells are NaN, and time spans seconds.

    `separator` is that of the file that the cells come from, which hints at its country's way to write numbers.

    Raises:
        NotANumberError: At the first cell that is neither a number nor missing.
    """
    dtype = getattr(cells, "dtype", None)
    kind = dtype.kind if isinstance(dtype, np.dtype) else None
    if kind and kind in "biuf":
        return np.array(cells, float)
    if kind or isinstance(cells, Sequence):
        if kind == "m":
            return np.asarray(cells) / np.timedelta64(1, "s")
        if all(issubclass(each, _PLAIN_KINDS) for each in set(map(type, cells))):
            with suppress(OverflowError):
                return np.array(cells, float)
    from rgg_graph.adapters.number_text import arrow_numbers  # Arrow is slow to import

    return arrow_numbers(cells, separator)


def holds_numbers(cells: Any) -> bool:
    """Return whether some cells are numbers and the rest missing. Flags, all 0 or 1, do not count."""
    try:
        values = as_numbers(cells)
    except NotANumberError:
        return False
    return not np.isin(values[~np.isnan(values)], (0, 1)).all()
