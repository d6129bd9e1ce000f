"""Add results to an edge table without losing any of its columns."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from rgg_graph.adapters.files.neo4j_files import is_for_import
from rgg_graph.core.arrays import BoolArray, FloatArray
from rgg_graph.core.errors import InputError

DISTANCE = "latent_distance"


@dataclass(frozen=True)
class NewColumns:
    """The columns that a fit adds: the distances' name, whether errors are wanted, and whether to replace others."""

    name: str
    standard_errors: bool
    overwrite: bool

    def named(self, column: str) -> str:
        """The other new columns follow a chosen name, so that one file can hold several fits."""
        return column if self.name == DISTANCE else f"{self.name}_{column}"

    def with_room(self, table: pa.Table) -> pa.Table:
        """Return the table without the columns that are to be replaced, or raise `InputError`."""
        names = [self.name, self.named("standard_error")] if self.standard_errors else [self.name]
        return without_columns(table, names, self.overwrite)

    def added(
        self, table: pa.Table, distances: FloatArray, errors: FloatArray | None, fitted: BoolArray | None
    ) -> pa.Table:
        """Return the table with the new columns. A masked value is an empty cell."""
        table = with_column(self.with_room(table), self.name, distances)
        if self.standard_errors and errors is not None:
            table = with_column(table, self.named("standard_error"), errors)
        if fitted is not None:
            table = without_columns(table, [self.named("fitted")], overwrite=True) if self.overwrite else table
            table = with_column(table, self.named("fitted"), fitted)
        return table


def _positions(table: pa.Table, name: str) -> list[int]:
    """Return where columns of this name are, in any case and with any of Neo4j's type suffixes."""
    names = [each.partition(":")[0] for each in table.column_names] if is_for_import(table) else table.column_names
    return [position for position, each in enumerate(names) if each.casefold() == name.casefold()]


def without_columns(table: pa.Table, names: list[str], overwrite: bool) -> pa.Table:
    """Make room for new columns. Unless `overwrite`, raise `InputError` if the table has one of their names."""
    for name in names:
        positions = _positions(table, name)
        if not name.strip() or any(position < 2 for position in positions):
            raise InputError(f"The distances cannot go in a column called {name!r}. Choose another --column.")
        if positions and not overwrite:
            raise InputError(
                f"The input already has a column {name!r}. Name the new one with --column, or give --overwrite."
            )
        table = table.select([position for position in range(table.num_columns) if position not in positions])
    return table


def with_column(table: pa.Table, name: str, values: np.ndarray) -> pa.Table:
    """Append a column, under a longer name if `name` is taken."""
    while _positions(table, name):
        name = f"latent_{name}"
    if is_for_import(table) and values.dtype.kind != "U":  # its importer takes an untyped column for text
        name += ":boolean" if values.dtype == bool else ":double"
        return table.append_column(name, pa.array(np.ma.masked_invalid(values)))  # as in Neo4j, no infinity
    return table.append_column(name, pa.array(values))
