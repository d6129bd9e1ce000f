"""Read a table that has a header and a row for each node, from delimited text or Parquet."""

import re
from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa

from rgg_graph.adapters.files.comments import without_notes
from rgg_graph.adapters.files.edge_file import ReadOptions
from rgg_graph.adapters.files.layout import find_layout
from rgg_graph.adapters.files.parsing import WrongWidthError, parse
from rgg_graph.adapters.files.reading import refuse_packed
from rgg_graph.adapters.files.tables import PARQUET_START, parquet_table, without_repeated_header
from rgg_graph.core.errors import InputError


class Expected(NamedTuple):
    """What a table should hold, in the words of its errors: its `rows`, the `columns` beside the ids, a `header`."""

    rows: str
    columns: str
    header: str

    @property
    def advice(self) -> str:
        return f"Save the {self.rows} as CSV or Parquet, with a header such as: {self.header}."


def headed_table(
    contents: bytes, expected: Expected, is_header: Callable[[list[str]], bool]
) -> tuple[pa.Table, str | None]:
    """Return the table, and its separator if it is text. `is_header` knows the header below any titles."""
    if re.match(PARQUET_START, contents):
        return _with_index_first(parquet_table(contents)), None
    refuse_packed(contents, expected.rows)
    if re.match(rb"\s*[\[{<]|\xd0\xcf\x11\xe0", contents):
        raise InputError(f"This is not a table in text. {expected.advice}")
    try:
        return _from_text(contents, expected, ReadOptions(is_header=is_header))
    except UnicodeError:  # only `rgg-graph fit` has the --encoding that `opened` would advise
        raise InputError("The file is not UTF-8. Save it as that: in Excel, as CSV UTF-8.") from None


def _from_text(contents: bytes, expected: Expected, options: ReadOptions) -> tuple[pa.Table, str]:
    try:
        layout = find_layout(contents, options)
    except InputError:
        raise InputError(f"There is no table with a column of ids and {expected.columns}. {expected.advice}") from None
    try:
        rows = parse(contents, layout, None)
    except WrongWidthError as error:
        raise InputError(
            f"{error.finding} Put quotes around cells that hold the separator, such as numbers with a decimal comma."
        ) from None
    names = [column[0].as_py().strip().lstrip("#").strip() for column in rows.columns]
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
