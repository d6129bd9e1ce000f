"""Read a table of known positions."""

import os
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.columns import ROW_NUMBERS, column_position, listed, plain
from rgg_graph.adapters.files.edge_file import ReadOptions
from rgg_graph.adapters.files.headed_tables import Expected, headed_table
from rgg_graph.adapters.files.reading import opened
from rgg_graph.adapters.files.text_ids import as_text, group_names, printed, tidy_ids
from rgg_graph.adapters.place_columns import id_column, is_numeric, named_coordinates
from rgg_graph.adapters.places import Places
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph

_EXPECTED = Expected("anchors", "one for each coordinate", "node,latitude,longitude")


def read_places(path: str | os.PathLike[str], *, encoding: str | None = None, verbatim: bool = False) -> Places:
    """Read delimited text or Parquet with a header, a column of node ids, and one for each coordinate."""
    with opened(path, encoding) as contents:
        return _places(*_table(contents), path, verbatim)


def read_grouped_places(
    path: str | os.PathLike[str], column: str, options: ReadOptions
) -> Callable[[str, Graph], Places]:
    """Return what gives a group's anchors: its own rows if the table has the `column`, or else those of its nodes."""
    with opened(path, options.encoding) as contents:
        table, separator = _table(contents)
        if column.isdecimal() or (group := column_position(table.column_names, column)) is None:
            shared = _places(table, separator, path, options.verbatim)
            return lambda name, graph: shared.within(graph)
        names, positions = group_names(table[group], options)
    numbers, table = {name: number for number, name in enumerate(names)}, table.remove_column(group)
    return lambda name, graph: _places(table.filter(positions == numbers.get(name)), separator, path, options.verbatim)


def _places(table: pa.Table, separator: str | None, path: str | os.PathLike[str], verbatim: bool) -> Places:
    names, columns = table.column_names, table.columns
    own = _id_position(names)
    name, cells = names.pop(own), columns.pop(own)
    ids = tidy_ids(as_text(cells).combine_chunks(), ReadOptions(verbatim=verbatim))
    kept = pc.not_equal(ids, "")
    for row in zip(*(printed(column.filter(pc.invert(kept))) for column in columns), strict=True):
        if "".join(row).strip():
            raise InputError(f"A row has no id in the column {name!r}: {listed(row)}.")
    data = [column for column, name in enumerate(names) if plain(name) not in ROW_NUMBERS]
    return Places.of(
        np.array(ids.filter(kept).to_pylist(), object),
        [names[column] for column in data],
        [columns[column].filter(kept) for column in data],
        separator,
        f"the column {name!r} of {os.fspath(path)}",
    )


def _table(contents: bytes) -> tuple[pa.Table, str | None]:
    table, separator = headed_table(contents, _EXPECTED, _names_coordinates)
    if separator and _has_number(table.column_names[1:]):
        raise InputError(
            f"The first row ({listed(table.column_names)}) is no header, so degrees cannot be told from x and y. "
            f"{_EXPECTED.advice}"
        )
    return table, separator


def _names_coordinates(row: list[str]) -> bool:
    return len(set(named_coordinates(row))) > 1 and not _has_number(row)


def _has_number(row: list[str]) -> bool:
    return any(is_numeric([cell], None) for cell in row)


def _id_position(names: list[str]) -> int:
    """The ids are in a column that is named so, or else in the first that is neither a coordinate nor row numbers."""
    if (named := id_column(names)) is not None:
        return named
    coordinates = named_coordinates(names)
    others = [column for column in range(len(names)) if column not in coordinates]
    if not others:
        raise InputError(f"None of the columns {listed(names)} holds the nodes' ids. {_EXPECTED.advice}")
    # Unless the coordinates are known by name, the column after an unnamed first one is one of them.
    labelled = [column for column in others if coordinates and plain(names[column]) not in ROW_NUMBERS]
    return (labelled or others)[0]
