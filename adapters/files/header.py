"""Decide whether a table's first row is a header."""

import re
import warnings
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.columns import are_paired, likely_ends, listed, plain
from rgg_graph.adapters.files.comments import without_comments
from rgg_graph.adapters.files.edge_file import ReadOptions
from rgg_graph.adapters.files.layout import COMMENT_MARKS, WHITESPACE, Layout, cells, names_the_ends
from rgg_graph.core.errors import InputError

_SAMPLE_ROWS = 1000
# Among this few edges, an id often equals their number by chance.
_FEW_EDGES = 20
# A cell is unlike the ids below it if no more than this share of them has its shape.
_RARE = 0.02
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?")


def split_header(table: pa.Table, layout: Layout, options: ReadOptions) -> tuple[list[str] | None, pa.Table]:
    """Return the columns' names, if the file gives them, and the rows of data."""
    if not len(table):
        raise InputError("The file holds no edges.")
    first = _row(table, 0)
    if options.comments is not False and first[0].startswith(COMMENT_MARKS):
        bare = [first[0].lstrip("#%"), *first[1:]]
        if options.header is not False and (names_the_ends(bare, options) or are_paired(*bare[:2])):
            first = bare
    if options.header or (options.header is None and (names_the_ends(first, options) or _is_asked_for(first, options))):
        return first, without_comments(table.slice(1), options.comments, layout.separator == WHITESPACE)
    table = without_comments(table, options.comments, layout.separator in (WHITESPACE, "\t"))
    if options.header is None and len(table) > 1 and _starts_with_header(table):
        return _row(table, 0), table.slice(1)
    return _commented_header(layout, options, table.num_columns), table


def _is_asked_for(row: list[str], options: ReadOptions) -> bool:
    """Return whether a row has the name that the user gave for the weights or the groups."""
    names = (name for name in (options.weight, options.group_by) if isinstance(name, str) and not name.isdecimal())
    return len(row) > 2 and bool({*map(plain, names)} & {*map(plain, row)} - {""})


def _row(table: pa.Table, index: int) -> list[str]:
    return [column[index].as_py().strip() for column in table.columns]


def _commented_header(layout: Layout, options: ReadOptions, width: int) -> list[str] | None:
    """Return the names in a comment just above the data, as SNAP and `numpy.savetxt` write them."""
    if not layout.preamble or options.header is False:
        return None
    names = cells(layout.preamble[-1].lstrip("#% "), layout.separator)
    return names if len(names) == width and (names_the_ends(names, options) or are_paired(*names[:2])) else None


def _shape(text: str) -> str:
    """Return "Aa0" for "Node12", and "0" for any number."""
    if _NUMBER.fullmatch(text):
        return "0"
    kinds = ("0" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in text)
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))


def _starts_with_header(table: pa.Table) -> bool:
    first, body = _row(table, 0), table.slice(1)
    below = [
        Counter(_shape(cell.strip()) for cell in column[:_SAMPLE_ROWS].to_pylist() if cell) for column in body.columns
    ]
    over_numbers = [
        _shape(cell) == "0" for cell, shapes in zip(first, below, strict=True) if shapes["0"] > 0.95 * shapes.total()
    ]
    if first == [str(column) for column in range(len(first))] and not (below[0] + below[1])["0"]:
        return True  # pandas' default names
    if first[0] == "" and len(first) > 2:
        return True  # an index column
    if len(body) > _FEW_EDGES and all(map(str.isdecimal, first)) and str(len(body)) in first[1:3]:
        sources = body[0][:_SAMPLE_ROWS].to_pylist()
        if all(cell.isdecimal() and (len(cell), cell) <= (len(first[0]), first[0]) for cell in sources):
            raise InputError(
                f"The first row ({listed(first)}) may be the numbers of nodes and edges. "
                "Remove it or, if it is an edge, give --no-header."
            )
    if any(over_numbers) or "0" in map(_shape, first[:2]):
        return False
    if over_numbers:
        return True
    ends = likely_ends(first) or (0, 1)
    names = pa.array([first[end] for end in ends])
    if any(pc.any(pc.is_in(pc.utf8_trim_whitespace(body[end]), names)).as_py() for end in ends):
        return False
    id_shapes = below[ends[0]] + below[ends[1]]
    usual = [shape for end in ends if id_shapes[shape := _shape(first[end])] > _RARE * id_shapes.total()]
    if any("0" in shape for shape in usual):
        return False
    if are_paired(first[ends[0]], first[ends[1]]):
        return True
    if not usual:
        warnings.warn(
            f"Took the first row ({listed(first)}) for a header. If it is an edge, give --no-header.", stacklevel=2
        )
        return True
    raise InputError(f"Cannot tell if the first row ({listed(first)}) is a header. Give --header or --no-header.")
