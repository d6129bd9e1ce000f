"""Numbers in Arrow's columns, and in text as programs and spreadsheets of different countries write them."""

from collections.abc import Sized
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.core.arrays import BoolArray, FloatArray
from rgg_graph.core.errors import NotANumberError
from rgg_graph.core.graph import is_missing

_MISSING = r"(?i)^(?:|#?n/?a|nan|<na>|null|none|\\N)$"
# Spaces of any width, and Switzerland's apostrophe, only ever group digits.
_GROUPING = r"[\pZ'\x{2019}]"
# Either mark could group these digits, or be the decimal one.
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_WHOLE = r"^[-+]?[1-9]\d*$"


def arrow_numbers(cells: Any, separator: str | None) -> FloatArray:
    """Return a column as floats, by way of Arrow."""
    cells = _as_arrow(cells)
    if pa.types.is_duration(cells.type):
        return np.asarray(cells) / np.timedelta64(1, "s")
    if isinstance(cells.type, pa.BaseExtensionType):  # such as pandas' periods, which are stored as integers
        raise NotANumberError(0, str(cells.type))
    if separator != ";":  # there, 1.234 may be over a thousand
        with suppress(pa.ArrowException):
            is_text = cells.type in (pa.string(), pa.large_string())
            filled = pc.if_else(pc.equal(cells, ""), None, cells) if is_text else cells
            return np.array(filled.cast(pa.float64(), safe=False))
    try:
        encoded = pa.chunked_array(cells.cast(pa.string()).fill_null("")).dictionary_encode().combine_chunks()
    except pa.ArrowException:  # lists and records
        row = max(pc.index(cells.is_valid(), True).as_py(), 0)
        raise NotANumberError(row, str(cells[row])) from None
    positions = encoded.indices.to_numpy()
    try:
        return _parsed(encoded.dictionary, separator)[positions]
    except NotANumberError as error:
        raise NotANumberError(int(np.argmax(positions == error.row)), error.cell, error.reason) from None


def _as_arrow(cells: Any) -> pa.Array | pa.ChunkedArray:
    if isinstance(cells, pa.Array | pa.ChunkedArray):
        return cells
    try:
        return pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):  # mixed types, or ones that Arrow lacks
        spelled = ("" if not isinstance(cell, Sized) and is_missing(cell) else str(cell) for cell in cells)
        return pa.array([text.encode(errors="replace") for text in spelled], pa.string())


def _matches(texts: pa.Array, pattern: str) -> BoolArray:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def _notation(decimal: str, grouping: str) -> str:
    # India groups in twos before the last three digits.
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:[{grouping}]|{_GROUPING})\d{{2,3}})*(?:[{grouping}]|{_GROUPING})\d{{3}})"
    return rf"(?i)^[-+]?(?:(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d+)?|inf|infinity)$"


def _parsed(spellings: pa.Array, separator: str | None) -> FloatArray:
    texts = pc.replace_substring(pc.utf8_trim_whitespace(spellings), "\N{MINUS SIGN}", "-")
    missing = _matches(texts, _MISSING)
    with_point, with_comma = (missing | _matches(texts, _notation(*marks)) for marks in (".,", ",."))

    def refuse(wrong: BoolArray, reason: str) -> None:
        if wrong.any():
            raise NotANumberError(int(wrong.argmax()), spellings[wrong.argmax()].as_py(), reason)

    refuse(~with_point & ~with_comma, "is not a number")
    if not with_point.all() and not with_comma.all():
        refuse(~max(with_point, with_comma, key=np.sum), "has another decimal mark than the other rows")
    has_decimal_comma = not with_point.all()
    if with_point.all() and with_comma.all():
        marked, has_commas = _matches(texts, _EITHER), _matches(texts, ",").any()
        # If every number has the mark, the two readings differ only in their unit.
        if (separator != "," if has_commas else separator == ";") and _matches(texts, _WHOLE).any():
            refuse(marked, "could have a decimal mark or a thousands separator; save it without the latter")
        has_decimal_comma = separator == ";" and bool(has_commas)
    bare = pc.replace_substring_regex(texts, rf"^\+|{_GROUPING}|[{'.' if has_decimal_comma else ','}]", "")
    return np.array(pc.if_else(missing, None, pc.replace_substring(bare, ",", ".")).cast(pa.float64()))
