"""Add results to an edge table without losing any of its columns."""

import numpy as np
import pyarrow as pa

from rgg_graph.adapters.files.neo4j_files import is_for_import
from rgg_graph.core.errors import InputError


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
    if is_for_import(table):  # its importer takes an untyped column for text
        name += ":boolean" if values.dtype == bool else ":double"
        return table.append_column(name, pa.array(values, mask=np.isinf(values)))  # as in Neo4j, no infinity
    return table.append_column(name, pa.array(values))
