"""Read a table of known positions."""

import os
import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.columns import ROW_NUMBERS, column_position, listed, plain
from rgg_graph.adapters.files.comments import without_notes
from rgg_graph.adapters.files.edge_file import ReadOptions
from rgg_graph.adapters.files.layout import find_layout
from rgg_graph.adapters.files.parsing import WrongWidthError, parse
from rgg_graph.adapters.files.reading import opened, refuse_packed
from rgg_graph.adapters.files.tables import PARQUET_START, parquet_table, without_repeated_header
from rgg_graph.adapters.files.text_ids import as_text, group_names, printed, tidy_ids
from rgg_graph.adapters.place_columns import id_column, is_numeric, named_coordinates
from rgg_graph.adapters.places import Places
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph

_EXPECTED = "Save the anchors as CSV or Parquet, with a header such as: node,latitude,longitude."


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
    try:
        return _parsed(contents, ReadOptions(is_header=_names_coordinates))
    except UnicodeError:  # only `rgg-graph fit` has the --encoding that `opened` would advise
        raise InputError("The file is not UTF-8. Save it as that: in Excel, as CSV UTF-8.") from None


def _parsed(contents: bytes, options: ReadOptions) -> tuple[pa.Table, str | None]:
    if re.match(PARQUET_START, contents):
        return _with_index_first(parquet_table(contents)), None
    refuse_packed(contents, "anchors")
    if re.match(rb"\s*[\[{<]|\xd0\xcf\x11\xe0", contents):
        raise InputError(f"This is not a table in text. {_EXPECTED}")
    try:
        layout = find_layout(contents, options)
    except InputError:
        raise InputError(f"There is no table with a column of ids and one for each coordinate. {_EXPECTED}") from None
    try:
        rows = parse(contents, layout, None)
    except WrongWidthError as error:
        raise InputError(
            f"{error.finding} Put quotes around cells that hold the separator, such as numbers with a decimal comma."
        ) from None
    names = [column[0].as_py().strip().lstrip("#").strip() for column in rows.columns]
    if _has_number(names[1:]):
        raise InputError(
            f"The first row ({listed(names)}) is no header, so degrees cannot be told from x and y. {_EXPECTED}"
        )
    return without_repeated_header(without_notes(rows.slice(1)).rename_columns(names), (0, 1)), layout.separator


def _with_index_first(table: pa.Table) -> pa.Table:
    """pandas stores a frame's index, which is the nodes, as the last column; or, if it is a range, only its ends."""
    index = (table.schema.pandas_metadata or {}).get("index_columns", ())
    stored = [name for name in index if isinstance(name, str)]
    table = table.select([*stored, *(name for name in table.column_names if name not in stored)])
    for span in index:
        if (
            isinstance(span, dict)
            and span["name"]
            and len(ids := range(span["start"], span["stop"], span["step"])) == len(table)
        ):
            table = table.add_column(0, str(span["name"]), pa.array(ids, pa.int64()))
    return table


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
        raise InputError(f"None of the columns {listed(names)} holds the nodes' ids. {_EXPECTED}")
    # Unless the coordinates are known by name, the column after an unnamed first one is one of them.
    labelled = [column for column in others if coordinates and plain(names[column]) not in ROW_NUMBERS]
    return (labelled or others)[0]
