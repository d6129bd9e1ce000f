"""Parse delimited text into a table of text, a header row included."""

import csv
import io
import re
from itertools import count, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rgg_graph.adapters.files.cell_bytes import holds_any
from rgg_graph.adapters.files.layout import CERTAIN_COMMENT, COMMENT_MARKS, WHITESPACE, Layout
from rgg_graph.core.errors import InputError

# Arrow fails on a row that spans two blocks.
_BLOCK_BYTES = 1 << 23
# Each call from Arrow costs as much as parsing ten rows in Python.
_MOST_SKIPPED = 10_000


def parse(contents: bytes, layout: Layout, comments: bool | None) -> pa.Table:
    """Return the rows from `layout.start` on. Comments as wide as the table are still among them."""
    is_split = layout.separator == WHITESPACE and not layout.quoted
    table = _parse_regular(contents, layout, comments)
    if table is None or (is_split and not _single_spaced(contents, layout, table)):
        table = _parse_whitespace(contents, layout, comments) if is_split else _parse_by_row(contents, layout, comments)
    if table.num_columns < 2:
        raise InputError("Expected two columns of node ids. Give the character between them with --separator.")
    if layout.padded:
        table = pa.table([pc.utf8_ltrim(column, " ") for column in table.columns], table.column_names)
    return table


def trimmed_lines(text: bytes) -> pa.Array:
    """Return every line, whatever ends it, without the spaces around it."""
    whole = pa.array([text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")], pa.large_string())
    return pc.ascii_trim_whitespace(pc.split_pattern(whole, "\n").flatten())


def _is_filler(text: str, separator: str, comments: bool | None) -> bool:
    """Return whether a line of the wrong width is blank or a comment."""
    if not text.strip(f' \t"{separator}'):
        return True
    return comments is not False and (text.lstrip().startswith(COMMENT_MARKS) or bool(re.match(CERTAIN_COMMENT, text)))


def _parse_regular(contents: bytes, layout: Layout, comments: bool | None) -> pa.Table | None:
    """Parse with Arrow, on all cores. Return None if the rows differ in width or their quotes need a closer look."""
    has_quotes = layout.quoted and b'"' in contents
    if has_quotes and f'{layout.separator} "'.encode() in contents:
        return None
    if not contents.isascii():
        contents.decode()
    names = [str(column) for column in range(layout.width)]
    skipped = count()

    def on_wrong_width(row: pyarrow.csv.InvalidRow) -> str:
        return "skip" if _is_filler(row.text, layout.separator, comments) and next(skipped) < _MOST_SKIPPED else "error"

    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(contents)[layout.start :],
            pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator,
                quote_char=has_quotes and '"',
                invalid_row_handler=on_wrong_width,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    # Arrow lets a quote that is never closed swallow the rows after it.
    if has_quotes and any(holds_any(column, b"\r\n") for column in table.columns):
        return None
    return table


def _single_spaced(contents: bytes, layout: Layout, table: pa.Table) -> bool:
    if contents.find(b"\t", layout.start) >= 0:
        return False
    return all(pc.min(pc.binary_length(column)).as_py() for column in table.columns) and not any(
        holds_any(column, b"#%") for column in table.columns[2:]
    )


def _parse_by_row(contents: bytes, layout: Layout, comments: bool | None) -> pa.Table:
    reader = csv.reader(
        io.StringIO(contents[layout.start :].decode(), newline=""),
        delimiter=layout.separator,
        quoting=csv.QUOTE_MINIMAL if layout.quoted else csv.QUOTE_NONE,
        skipinitialspace=layout.padded or f'{layout.separator} "'.encode() in contents,
        strict=True,
    )
    rows, line = [], layout.first_line
    try:
        for row in reader:
            if len(row) == layout.width:
                rows.append(tuple(row))
            elif not _is_filler(text := layout.separator.join(row), layout.separator, comments):
                if len(row) < 2 or "".join(row[layout.width :]).strip():
                    raise WrongWidthError(line, len(row), layout.width, text)
                rows.append(tuple(row[: layout.width]))
            line = layout.first_line + reader.line_num
    except csv.Error as error:
        raise InputError(f"Line {line} has a quote that is not closed where its cell ends ({error}).") from None
    columns = [pa.array(column, pa.string()) for column in zip_longest(*rows, fillvalue="")]
    return pa.table(columns, [str(column) for column in range(len(columns))])


def _parse_whitespace(contents: bytes, layout: Layout, comments: bool | None) -> pa.Table:
    text = contents[layout.start :]
    lines = trimmed_lines(text)
    if comments is not False and any(mark in text for mark in (b"#", b"%", b"`")):
        lines = pc.ascii_rtrim_whitespace(pc.replace_substring_regex(lines, rf"{CERTAIN_COMMENT}.*|\s[#%]\s.*", ""))
    rows = pc.ascii_split_whitespace(lines)
    widths = pc.list_value_length(rows).to_numpy()
    kept = pc.binary_length(lines).to_numpy() > 0
    marked = pc.match_substring_regex(lines, "^[#%]").to_numpy(zero_copy_only=False) & (comments is not False)
    first_width = widths[0]
    # A weight may be left out, but rows of many widths are ids with spaces in them, or lists of neighbours.
    odd = np.flatnonzero(kept & ~marked & (widths != first_width))
    width = max(first_width, 3) if len(odd) else first_width
    wrong = odd[(widths[odd] < 2) | (widths[odd] > width) | (widths[odd] != widths[odd[:1]])]
    if not len(wrong) and len(odd):
        longer = pc.list_element(rows.filter(kept & ~marked & (widths == width)), width - 1)
        wrong = odd[:0] if pc.all(pc.match_substring_regex(longer, r"^[-+.]?\d")).as_py() else odd
    if first_width < width and len(odd) > 1 and len(odd) == np.count_nonzero(kept & ~marked) - 1:
        wrong = odd  # the first row alone is short: it gives sizes, or is a header that lacks a name
    if len(wrong):
        raise WrongWidthError(layout.first_line + wrong[0], widths[wrong[0]], first_width, lines[wrong[0]].as_py())
    kept &= ~marked | (widths == first_width)
    starts, widths = rows.offsets.to_numpy()[:-1][kept], widths[kept]
    columns = [rows.values.take(pa.array(starts + column, mask=widths <= column)) for column in range(width)]
    return pa.table(
        [column.fill_null("").cast(pa.string()) for column in columns], [str(column) for column in range(width)]
    )


class WrongWidthError(InputError):
    """A line has more or fewer cells than the first. `finding` says so without the advice for a list of edges."""

    def __init__(self, line: int, found: int, expected: int, text: str) -> None:
        self.finding = (
            f"Line {line} has {found} {'column' if found == 1 else 'columns'} where the first row has {expected}: "
            f"{text!r:.80}."
        )
        super().__init__(
            f"{self.finding} Each line must be one edge, not a node's list of neighbours, "
            "with a name for every column in any header, and quotes around text that holds the separator."
        )
