"""Read the fields of a stored record, and check that they fit together: kernels trust every shape and index."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

Value = TypeVar("Value")


class UnknownKindError(Exception):
    """The file holds a kind of record that this release does not have."""


class Fields:
    """A record of plain values and arrays. Each reader raises `ValueError`, which names the field."""

    def __init__(self, values: Any, place: str = "") -> None:
        if not isinstance(values, dict):
            raise ValueError(f"it lacks {place.rstrip('/')}")
        self._values, self._place = values, place

    def require(self, holds: Any, name: str) -> None:
        if not holds:
            raise ValueError(f"{self._place}{name} does not fit the rest")

    def has(self, name: str) -> bool:
        return self._values.get(name) is not None

    def value(self, name: str, kind: type[Value]) -> Value:
        value = self._values.get(name)
        self.require(isinstance(value, kind), name)
        return value  # type: ignore[return-value]

    def number(self, name: str) -> float:
        self.require(isinstance(self._values.get(name), int | float), name)
        return float(self._values[name])

    def size(self, name: str) -> float:
        """Return a finite number that is not negative."""
        self.require(0 <= self.number(name) < np.inf, name)
        return self.number(name)

    def record(self, name: str) -> Fields:
        return Fields(self._values.get(name), f"{self._place}{name}/")

    def records(self, name: str) -> list[Fields]:
        """Return a list of records."""
        return [Fields(item, f"{self._place}{name}/{index}/") for index, item in enumerate(self.value(name, list))]

    def kind(self, known: Mapping[str, Value]) -> Value:
        """Return the entry for this record's tag."""
        if (tag := self.value("kind", str)) not in known:
            raise UnknownKindError(repr(tag))
        return known[tag]

    def array(self, name: str, kinds: str, *shape: int | None) -> np.ndarray:
        """Return an array whose type is of one of NumPy's `kinds`. None in the shape stands for any length."""
        array = self.value(name, np.ndarray)
        fits = array.ndim == len(shape) and all(
            want in (None, has) for want, has in zip(shape, array.shape, strict=True)
        )
        self.require(fits and array.dtype.kind in kinds, name)
        return np.ascontiguousarray(array, array.dtype.newbyteorder("="))

    def floats(self, name: str, *shape: int | None, dtype: Any = None) -> np.ndarray:
        array = self.array(name, "f", *shape)
        self.require(np.isfinite(array).all(), name)
        return array.astype(dtype or array.dtype, copy=False)

    def indices(self, name: str, below: Any, *shape: int | None, least: int = 0, dtype: Any = np.int32) -> np.ndarray:
        array = self.array(name, "iu", *shape)
        self.require(((least <= array) & (array < below)).all(), name)
        return array.astype(dtype, copy=False)
