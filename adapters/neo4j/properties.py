"""Inspect and write one property on many elements."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import neo4j
import numpy as np
from neo4j.spatial import Point

from rgg_graph.adapters.neo4j.batches import Batches
from rgg_graph.adapters.neo4j.elements import Elements, ReadElements, Relationships
from rgg_graph.adapters.neo4j.equality import Rule, agree, gaps_between, in_stored_frame, within_errors
from rgg_graph.adapters.neo4j.errors import ConflictError
from rgg_graph.adapters.neo4j.points import POINT_WIDTH, as_points, point_rows, radius_property
from rgg_graph.adapters.neo4j.selection import any_of
from rgg_graph.core.arrays import MOST_COORDINATES, BoolArray, FloatArray, IntArray
from rgg_graph.queries.cypher import quoted, statement

FINISHING_ADVICE = (
    "To finish a write with the very fit that began it, keep the fit with --save and write it with --result"
    " (save and load)."
)
_LONGEST_VALUE_SHOWN = 60


def error_property(name: str) -> str:
    """Return the property of a node value's standard error, which also tells a written float from the user's."""
    return f"{name}_standard_error"


@dataclass(frozen=True)
class Form:
    """The values of one kind that a fit can write.

    Attributes:
        test: The statement that tells them from all others.
        width: The length of the list to write, or None for a single value.
    """

    test: str
    width: int | None = None
    dtype: type = float

    def holds(self, name: str) -> str:
        """Return the condition that the property `name` of `element` has this form."""
        # coalesce keeps the planner from scanning an index on the property for each row.
        names = {"value": name, "radius": radius_property(name), "error": error_property(name)}
        parts = {part: f"coalesce(element.{quoted(each)})" for part, each in names.items()}
        return statement(self.test, **parts, most=str(MOST_COORDINATES))

    def rows(self, values: list[Any]) -> FloatArray:
        """Return stored values of this form as rows of numbers; NaN for a list of another length."""
        width = self.width or 1
        fitting = [value if self.width is None or len(value) == width else [np.nan] * width for value in values]
        return np.reshape(fitting, (len(values), width))

    def values(self, rows: FloatArray) -> list[Any]:
        """Undo `rows`."""
        return rows.astype(self.dtype).tolist()


@dataclass(frozen=True)
class _PointForm(Form):
    def rows(self, values: list[Any]) -> FloatArray:
        return point_rows(values)

    def values(self, rows: FloatArray) -> list[Any]:
        return as_points(rows)


POINT = _PointForm("is_placed", POINT_WIDTH)
ESTIMATE = Form("is_estimate")
LENGTH = Form("is_length")
NOT_FITTED = Form("is_not_fitted", dtype=bool)


@dataclass(frozen=True, eq=False)
class Stored:
    """What a property holds, for every row of the elements.

    Attributes:
        gone: Whether the element no longer matches what was read.
        present: Whether it has the property.
        ours: Whether a fit could have written its value.
        known_points: Whether it is a point that no fit wrote.
        values: The value, or NaN where it is absent or not of the shape to be written.
    """

    gone: BoolArray
    present: BoolArray
    ours: BoolArray
    known_points: BoolArray
    values: FloatArray

    @property
    def foreign(self) -> BoolArray:
        return self.present & ~self.ours


@dataclass(frozen=True)
class Property:
    batches: Batches
    elements: ReadElements
    name: str
    form: Form

    def statement(self, verb: str, elements: Elements | None = None) -> str:
        """Return the statement that does `verb` to this property, on `elements` or its own."""
        parts = {"property": quoted(self.name), "ours": self.form.holds(self.name)}
        return (elements or self.elements).statement(f"{verb}_values", **parts)

    @cached_property
    def plainly_absent(self) -> bool:
        """True if it takes no look at each element to see that none has the property."""
        database = self.batches.database
        if not database.has_ever_held(self.name):
            return True
        if not isinstance(self.elements, Relationships):
            return False
        query = statement("count_values", types=any_of(self.elements.snapshot.types), property=quoted(self.name))
        return not database.rows(query)[0][0]

    def inspect(self, rows: IntArray, *, even_if_absent: bool = False) -> Stored:
        """Look at the property on `rows`."""
        count, width = len(self.elements.rows()), self.form.width
        gone, present, ours, known_points = np.zeros((4, count), bool)
        stored = Stored(gone, present, ours, known_points, np.full((count, width or 1), np.nan))

        def note(batch: IntArray, record: neo4j.Record) -> None:
            matched, holders, foreign, values = record
            gone[np.delete(batch, matched)] = True
            present[batch[holders]] = ours[batch[holders]] = True
            ours[batch[foreign]] = False
            if foreign:
                known_points[batch[holders]] = ~ours[batch[holders]] & [isinstance(value, Point) for value in values]
            fitting = np.flatnonzero(ours[batch[holders]]).tolist()
            stored.values[batch[holders][fitting]] = self.form.rows([values[index] for index in fitting])

        if len(rows) and (even_if_absent or not self.plainly_absent):
            self.batches.run(f"Checking {self.name}", rows, self._inspect_batch, note, writes=False)
        return stored

    def refuse(self, rows: IntArray) -> None:
        """Raise `ConflictError` about `rows`, if there are any."""
        if len(rows):
            _, _, foreign, values = self.batches.database.transact(partial(self._inspect_batch, rows[:1]))
            raise self._conflict(len(rows), rows[0], next(iter(values), None), "" if foreign else FINISHING_ADVICE)

    def fault(self, batch: IntArray, wanted: list[Any], transaction: neo4j.Transaction) -> Exception:
        """Return the reason why a batch did not take all its values."""
        matched, present, _, values = self._inspect_batch(batch, transaction)
        differing = [(row, value) for row, value in zip(present, values, strict=True) if value != wanted[row]]
        if differing and len(matched) == len(batch):
            return self._conflict(len(differing), batch[differing[0][0]], differing[0][1])
        return self.elements.changed(next(iter(np.delete(batch, matched)), batch[0]))

    def _inspect_batch(self, batch: IntArray, transaction: neo4j.Transaction) -> neo4j.Record:
        return self.elements.ask(self.statement("inspect"), batch, transaction)

    def _conflict(self, count: int, row: int, value: Any, more: str = "") -> ConflictError:
        return ConflictError(
            f"{self.name!r} already holds another value on {count:,} of the {self.elements.noun}, such as"
            f" {repr(value)[:_LONGEST_VALUE_SHOWN]} on the {self.elements.describe(row)}."
            f" Choose another property, or replace the values with --overwrite (overwrite=True). {more}".rstrip()
        )


@dataclass
class PropertyWrite:
    """A checked write of `values`, which has an entry for every row.

    Attributes:
        pending: The rows that lack their value.
        stale: The rows that hold a value of an earlier fit, and get none from this one.
        overwrite: Whether any value may be replaced, even one that no fit could have written.
        is_live: Whether an element is passed over, and counted as `missed`, if it has changed since the read.
    """

    target: Property
    values: FloatArray
    pending: IntArray
    stale: IntArray
    unchanged: int
    overwrite: bool
    is_live: bool
    committed: list[IntArray] = field(default_factory=list)
    missed: int = 0

    @classmethod
    def plan(
        cls,
        target: Property,
        stored: Stored,
        values: FloatArray,
        standard_errors: Callable[[], FloatArray],
        rule: Rule,
        *,
        overwrite: bool,
        is_live: bool,
    ) -> "PropertyWrite":
        """Compare with what is `stored`, changing nothing. Rows whose value is not finite get none."""
        if stored.gone.any() and not is_live:
            raise target.elements.changed(int(stored.gone.argmax()))
        columns = values.reshape(stored.values.shape)
        if target.form.width and target.form != POINT and rule is Rule.FILL:  # anchors leave no map free to turn
            values = columns = in_stored_frame(columns, stored.values, standard_errors)
        wanted = np.isfinite(columns).all(axis=1)
        gaps, stale = gaps_between(stored.values, columns), stored.ours & ~wanted
        if rule is Rule.REPLACE:
            unchanged = gaps == 0
        elif rule is Rule.FOLLOW:
            unchanged = within_errors(stored.values, columns, standard_errors())
        else:
            unchanged = agree(gaps, standard_errors)
            # A mark belongs to its distance, which is checked in its own right.
            target.refuse(np.flatnonzero(stored.present & wanted & ~unchanged | stale & (target.form != NOT_FITTED)))
        pending = np.flatnonzero(wanted & ~unchanged)
        return cls(target, values, pending, np.flatnonzero(stale), int(unchanged.sum()), overwrite, is_live)

    def go_with(self, other: "PropertyWrite") -> None:
        """Also write the rows that `other` writes, so that a value and its error are of the same day."""
        more = np.setdiff1d(other.pending, self.pending)
        more = more[np.isfinite(self.values[more])]
        self.pending, self.unchanged = np.union1d(self.pending, more), self.unchanged - len(more)

    @property
    def written(self) -> int:
        return sum(map(len, self.committed)) - self.missed

    def progress(self) -> str:
        done, total = self.unchanged + self.written, self.unchanged + len(self.pending)
        return f"{self.target.name!r} on {done:,} of {total:,} {self.target.elements.noun}" if total else ""

    def run(self) -> None:
        target = self.target
        query = target.statement("renew" if self.is_live else "overwrite" if self.overwrite else "fill")

        def write(batch: IntArray, transaction: neo4j.Transaction) -> int:
            values = self._values(batch)
            missed = len(batch) - target.elements.count(query, batch, transaction, values=values, force=self.overwrite)
            if missed and not self.is_live:
                raise target.fault(batch, values, transaction)
            return missed

        def count(batch: IntArray, missed: int) -> None:
            self.committed.append(batch)
            self.missed += missed

        target.batches.run(f"Writing {target.name}", self.pending, write, count, writes=True)

    def take_back(self) -> None:
        """Remove the values that `run` added, where they are still ours."""
        target, elements = self.target, self.target.elements.by_id_alone()
        query = target.statement("take_back", elements)

        def remove(batch: IntArray, transaction: neo4j.Transaction) -> int:
            return elements.count(query, batch, transaction, values=self._values(batch))

        if self.committed:
            target.batches.total(f"Taking back {target.name}", np.concatenate(self.committed), remove, writes=True)
            self.committed.clear()

    def _values(self, batch: IntArray) -> list[Any]:
        return self.target.form.values(self.values[batch])
