"""Inspect, write and remove one property on many elements."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import neo4j
import numpy as np

from rgg_graph.adapters.neo4j.batches import Batches
from rgg_graph.adapters.neo4j.elements import Elements
from rgg_graph.adapters.neo4j.errors import ConflictError
from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray

_LONGEST_VALUE_SHOWN = 60


@dataclass(frozen=True, eq=False)
class Stored:
    """What a property holds, for every row of the elements.

    Attributes:
        gone: Whether the element no longer matches what was read.
        present: Whether it has the property.
        values: The value, or NaN where it is absent or not of the kind that we write.
    """

    gone: BoolArray
    present: BoolArray
    values: FloatArray


@dataclass(frozen=True)
class Property:
    """A property that holds a float, or a list of `width` floats."""

    batches: Batches
    elements: Elements
    name: str
    width: int | None = None

    def inspect(self, rows: IntArray) -> Stored:
        """Look at the property on `rows`."""
        count = len(self.elements.rows())
        stored = Stored(np.zeros(count, bool), np.zeros(count, bool), np.full((count, self.width or 1), np.nan))

        def note(batch: IntArray, record: neo4j.Record) -> None:
            matched, present, values = record
            stored.gone[np.delete(batch, matched)] = True
            stored.present[batch[present]] = True
            ours = [index for index, value in enumerate(values) if self._could_be_ours(value)]
            shape = len(ours), self.width or 1
            stored.values[batch[present][ours]] = np.reshape([values[index] for index in ours], shape)

        if len(rows) and not self.elements.plainly_lack(self.batches.database, self.name):
            self.batches.run(f"Checking {self.name}", rows, self._inspect_batch, note, writes=False)
        return stored

    def refuse_foreign_values(self, rows: IntArray) -> int:
        """Raise `ConflictError` if no fit could equal what is stored; else return the number of values stored."""
        stored = self.inspect(rows)
        self.refuse(np.flatnonzero(stored.present & np.isnan(stored.values).any(axis=1)))
        return int(stored.present.sum())

    def refuse(self, rows: IntArray) -> None:
        """Raise `ConflictError` about `rows`, if there are any."""
        if len(rows):
            _, _, values = self.batches.database.transact(partial(self._inspect_batch, rows[:1]))
            raise self._conflict(len(rows), rows[0], next(iter(values), None))

    def fault(self, batch: IntArray, wanted: list[Any], transaction: neo4j.Transaction) -> Exception:
        """Return the reason why a batch did not take all its values."""
        matched, present, values = self._inspect_batch(batch, transaction)
        differing = [(row, value) for row, value in zip(present, values, strict=True) if value != wanted[row]]
        if differing and len(matched) == len(batch):
            return self._conflict(len(differing), batch[differing[0][0]], differing[0][1])
        return self.elements.changed(next(iter(np.delete(batch, matched)), batch[0]))

    def _inspect_batch(self, batch: IntArray, transaction: neo4j.Transaction) -> neo4j.Record:
        return self.elements.ask(self.elements.statement("inspect_values", property=self.name), batch, transaction)

    def _could_be_ours(self, value: Any) -> bool:
        if self.width is None:
            return type(value) is float and 0 <= value < np.inf
        return type(value) is list and len(value) == self.width and all(type(part) is float for part in value)

    def _conflict(self, count: int, row: int, value: Any) -> ConflictError:
        return ConflictError(
            f"{self.name!r} already holds another value on {count:,} of the {self.elements.noun}, such as"
            f" {repr(value)[:_LONGEST_VALUE_SHOWN]} on the {self.elements.describe(row)}."
            " Choose another property, or replace the values with --overwrite (overwrite=True)."
        )


@dataclass
class PropertyWrite:
    """A checked write of `values`, which has an entry for every row, to the `pending` rows that lack theirs."""

    target: Property
    values: FloatArray
    overwrite: bool
    pending: IntArray
    unchanged: int
    committed: list[IntArray] = field(default_factory=list)

    @classmethod
    def plan(cls, target: Property, values: FloatArray, overwrite: bool) -> "PropertyWrite":
        """Compare with the database, changing nothing. Rows whose value is not finite are left out."""
        columns = values.reshape(len(values), target.width or 1)
        wanted = np.isfinite(columns).all(axis=1)
        stored = target.inspect(np.flatnonzero(wanted))
        if stored.gone.any():
            raise target.elements.changed(int(stored.gone.argmax()))
        unchanged = (stored.values == columns).all(axis=1)
        if not overwrite:
            target.refuse(np.flatnonzero(stored.present & ~unchanged))
        return cls(target, values, overwrite, np.flatnonzero(wanted & ~unchanged), int(unchanged.sum()))

    @property
    def written(self) -> int:
        return sum(map(len, self.committed))

    def progress(self) -> str:
        done, total = self.unchanged + self.written, self.unchanged + len(self.pending)
        return f"{self.target.name!r} on {done:,} of {total:,} {self.target.elements.noun}"

    def run(self) -> None:
        target, elements = self.target, self.target.elements
        query = elements.statement("overwrite_values" if self.overwrite else "fill_values", property=target.name)

        def write(batch: IntArray, transaction: neo4j.Transaction) -> None:
            values = self.values[batch].tolist()
            if elements.count(query, batch, transaction, values=values) != len(batch):
                raise target.fault(batch, values, transaction)

        title = f"Writing {target.name}"
        target.batches.run(title, self.pending, write, lambda batch, _: self.committed.append(batch), writes=True)

    def take_back(self) -> None:
        """Remove the values that `run` added, where they are still ours."""
        target, elements = self.target, self.target.elements.by_id_alone()
        query = elements.statement("take_back_values", property=target.name)

        def remove(batch: IntArray, transaction: neo4j.Transaction) -> int:
            return elements.count(query, batch, transaction, values=self.values[batch].tolist())

        if self.committed:
            target.batches.total(f"Taking back {target.name}", np.concatenate(self.committed), remove, writes=True)
            self.committed.clear()
