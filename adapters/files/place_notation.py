"""Read all the coordinates of a text file with one decimal mark, since they must keep one unit."""

import pyarrow as pa
import pyarrow.compute as pc

# For each mark, a cell in which it cannot group thousands.
_DECIMAL = {mark: rf"^\s*[-+]?(?:\d+[{mark}](?:\d{{1,2}}|\d{{4,}})|(?:0|\d{{4,}})[{mark}]\d+)\s*$" for mark in ",."}
# No number of degrees has thousands.
_DECIMAL_DEGREES = {mark: rf"\d[{mark}]\d" for mark in ",."}


def with_notation_settled(columns: list[pa.ChunkedArray], is_earth: bool) -> list[pa.ChunkedArray]:
    """If the columns show one decimal mark, end those that have no other with an extra cell that shows it.

    Alone, a column of cells like 2,345 could as well hold thousands.
    """
    shown = [
        mark
        for mark, pattern in (_DECIMAL_DEGREES if is_earth else _DECIMAL).items()
        if any(pc.any(pc.match_substring_regex(column, pattern)).as_py() for column in columns)
    ]
    if len(shown) != 1:
        return columns
    (mark,) = shown
    return [
        pa.chunked_array([*column.chunks, pa.array([f"0{mark}5"], column.type)])
        if pc.all(pc.match_substring_regex(column, rf"^[^.,]*(?:[{mark}]\d+\s*)?$")).as_py()
        else column
        for column in columns
    ]
