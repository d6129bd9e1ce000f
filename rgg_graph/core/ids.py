"""Node ids: the array that holds them, their order, and finding many at once.

Ids are held as int64 where all are integers, and otherwise as the user's own objects.
"""

from collections.abc import Hashable, Iterable
from dataclasses import fields, is_dataclass
from functools import cached_property
from itertools import repeat
from numbers import Real
from typing import Any

import numpy as np

from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError

ABSENT = -1

# Integers are looked up in a table if it needs no more than this many slots for each of them.
_SLOTS_AN_ID = 8
# From about this many ids, pandas' hash tables and Arrow's text functions repay the time to import them.
_MANY = 500_000


def id_array(ids: Iterable[Any]) -> np.ndarray:
    """Return ids as a flat array without changing any: 1 stays apart from "1", and a tuple stays one id."""
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
        raise InputError(f"Expected a list of node ids, not the single value {ids!r}. Pass [{ids!r}].")
    if isinstance(ids, range):
        return np.arange(ids.start, ids.stop, ids.step)
    values = np.asarray(ids) if hasattr(ids, "__array__") else np.fromiter(ids, object)
    if values.ndim == 2:
        return np.fromiter(map(tuple, values.tolist()), object)
    if values.ndim != 1:
        raise InputError(f"Expected a list of node ids, not an array of shape {values.shape}.")
    if values.dtype.kind in "iu" and (values.dtype != np.uint64 or values.max(initial=0) < 2**63):
        return values.astype(np.int64, copy=False)
    if values.dtype.kind in "mM":  # as Python objects, nanosecond times would turn into integers
        return np.fromiter(ids, object)
    values = values.astype(object, copy=False)
    if _all_of(values, int, np.integer):
        try:
            return values.astype(np.int64)
        except OverflowError:
            pass
    return values


def _all_of(values: np.ndarray, *kinds: type) -> bool:
    def fits(kind: type) -> bool:
        return kind in kinds or (issubclass(kind, np.generic) and issubclass(kind, kinds))

    return all(map(fits, map(type, values[:1]))) and all(map(fits, set(map(type, values))))


def id_order(ids: np.ndarray) -> IntArray:
    """Return the positions that sort distinct ids, in an order that is the same in every process.

    Numbers come first, then text, tuples and sets, then other objects by their type and repr. Objects whose repr
    is only an address have nothing to be sorted by, and keep their order.
    """
    if ids.dtype != object:
        return np.argsort(ids)
    if len(ids) >= _MANY and (text := _arrow_text(ids)) is not None:
        from pyarrow import compute

        return compute.sort_indices(text).to_numpy().astype(np.int64)
    keys = ids.tolist() if _all_of(ids, str) else list(map(_sort_key, ids))
    return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)


def merged_ids(ids: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, IntArray, IntArray]:
    """Return the sorted union of two sorted arrays of distinct ids, and the positions in it of each array's own."""
    ends = np.concatenate([ids[:1], ids[-1:], others], dtype=object)
    if object in (ids.dtype, others.dtype) and not _all_of(ends, str):  # which need `id_order` to be compared
        union, positions = distinct_ids(np.concatenate([ids, others], dtype=object))
        order = id_order(union)
        positions = np.argsort(order).astype(np.int32)[positions]
        return union[order], positions[: len(ids)], positions[len(ids) :]
    places = np.searchsorted(ids, others)
    new = ids[np.minimum(places, len(ids) - 1)] != others
    shifts = np.cumsum(np.bincount(places[new], minlength=len(ids) + 1), dtype=np.int32)[:-1]
    of_ids, of_others = np.arange(len(ids), dtype=np.int32) + shifts, (places + np.cumsum(new) - new).astype(np.int32)
    return np.insert(ids, places[new], others[new]), of_ids, of_others


def _arrow_text(ids: np.ndarray) -> Any:
    """Return the ids as an Arrow array if all are text that it can hold, and otherwise None."""
    if not len(ids) or not isinstance(ids[0], str):
        return None
    import pyarrow as pa

    try:
        text = pa.array(ids)
    except (pa.ArrowException, UnicodeError):
        return None
    return text if text.type == pa.string() and not text.null_count else None


def _sort_key(node: Any) -> tuple[Any, ...]:
    if isinstance(node, str):
        return 1, node
    if isinstance(node, tuple):
        return 2, *map(_sort_key, node)
    if isinstance(node, int | Real) and node == node:
        return 0, node
    if isinstance(node, frozenset):  # its repr follows the process's hash seed
        return 3, *sorted(map(_sort_key, node))
    kind = type(node)
    if is_dataclass(node):
        return 4, kind.__qualname__, *(_sort_key(getattr(node, field.name)) for field in fields(node))
    return 5, kind.__qualname__, "" if kind.__repr__ is object.__repr__ else repr(node)


def _fits_table(lowest: int, highest: int, count: int) -> bool:
    return int(highest) - int(lowest) < _SLOTS_AN_ID * count


def distinct_ids(values: np.ndarray) -> tuple[np.ndarray, IntArray]:
    """Return the distinct ids in an `id_array`, and the position of each value among them."""
    if values.dtype == object:
        listed = values.tolist()
        try:
            position = {node: index for index, node in enumerate(dict.fromkeys(listed))}
        except TypeError as error:
            raise InputError(f"Node ids must be hashable, such as numbers, text or tuples: {error}.") from None
        return id_array(position), np.fromiter(map(position.__getitem__, listed), np.int32, len(listed))
    if len(values) and _fits_table(lowest := values.min(), highest := values.max(), len(values)):
        slots = values - lowest
        used = np.zeros(highest - lowest + 1, bool)
        used[slots] = True
        return np.flatnonzero(used) + lowest, (np.cumsum(used, dtype=np.int32) - 1)[slots]
    if len(values) < _MANY:
        return np.unique(values, return_inverse=True)
    import pandas as pd

    positions, ids = pd.factorize(values)
    return ids, positions


class IdIndex:
    """Finds ids among sorted ones."""

    def __init__(self, ids: np.ndarray) -> None:
        self._ids = ids

    def find(self, wanted: np.ndarray) -> IntArray:
        """Return the int32 position of each id in an `id_array`, or ABSENT."""
        ids = self._ids
        if len(wanted) >= _MANY and self._text is not None and (text := _arrow_text(wanted)) is not None:
            from pyarrow import compute

            return np.array(compute.index_in(text, self._text).fill_null(ABSENT))
        if object in (ids.dtype, wanted.dtype) or not len(ids) or not len(wanted):
            try:
                return np.fromiter(map(self._positions.get, wanted.tolist(), repeat(ABSENT)), np.int32, len(wanted))
            except TypeError as error:
                raise InputError(f"Node ids are hashable, such as numbers, text or tuples: {error}.") from None
        if _fits_table(ids[0], ids[-1], len(ids)) and ids[0] <= wanted.min() and wanted.max() <= ids[-1]:
            slots = wanted - ids[0] if ids[0] else wanted
            return slots.astype(np.int32) if ids[-1] - ids[0] < len(ids) else self._table[slots]
        if len(wanted) >= _MANY:
            return self._hashed.get_indexer(wanted).astype(np.int32)
        positions = np.minimum(np.searchsorted(ids, wanted), len(ids) - 1)
        return np.where(ids[positions] == wanted, positions, ABSENT).astype(np.int32)

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return dict(zip(self._ids.tolist(), range(len(self._ids)), strict=True))

    @cached_property
    def _text(self) -> Any:
        return _arrow_text(self._ids)

    @cached_property
    def _table(self) -> IntArray:
        table = np.full(self._ids[-1] - self._ids[0] + 1, ABSENT, np.int32)
        table[self._ids - self._ids[0]] = np.arange(len(self._ids))
        return table

    @cached_property
    def _hashed(self) -> Any:
        import pandas as pd

        return pd.Index(self._ids)
