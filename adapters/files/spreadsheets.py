"""Keep text from turning into a formula when a spreadsheet opens a CSV file."""

import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.files.cell_bytes import first_bytes

_FORMULA_START = r"[\t\r]|\s*[=+\-@]"
# Numbers are safe with a sign, in any country's notation, and so is a lone sign.
_HARMLESS = r"^\s*[-+](?:[\d.,]+(?:[eE][-+]?\d+)?%?|(?i:inf|infinity))?\s*$"


def _formulas(cells: pa.Array) -> pa.Array:
    """Return whether a spreadsheet would evaluate each cell."""
    starts = pc.match_substring_regex(cells, f"^(?:{_FORMULA_START})")
    return pc.and_not(starts, pc.match_substring_regex(cells, _HARMLESS))


def guarded(column: pa.Array) -> tuple[pa.Array, int]:
    """Put an apostrophe, which marks text, before each formula. Return the column and their number."""
    if pa.types.is_primitive(column.type) or pa.types.is_decimal(column.type):
        return column, 0
    cells = column.cast(pa.string())
    first = first_bytes(cells)
    if not ((first <= ord("-")) | (first == ord("=")) | (first == ord("@"))).any():
        return cells, 0
    is_formula = _formulas(cells)
    return pc.if_else(is_formula, pc.utf8_replace_slice(cells, 0, 0, "'"), cells), is_formula.true_count


def unguarded(cells: pa.Array) -> pa.Array:
    """Undo `guarded`."""
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    bare = pc.utf8_slice_codeunits(cells, 1)
    return pc.if_else(pc.and_(pc.starts_with(cells, "'"), _formulas(bare)), bare, cells)
