"""Keep text from turning into a formula when a spreadsheet opens a CSV file."""

import pyarrow as pa
import pyarrow.compute as pc

_FORMULA_START = r"[\t\r]|\s*[=+\-@]"
# Numbers are safe with a sign, in any country's notation, and so is a lone sign.
_HARMLESS = r"^\s*[-+](?:[\d.,]+(?:[eE][-+]?\d+)?%?|(?i:inf|infinity))?\s*$"


def formulas(cells: pa.Array) -> pa.Array:
    """Return whether a spreadsheet would evaluate each cell."""
    starts = pc.match_substring_regex(cells, f"^(?:{_FORMULA_START})")
    return pc.and_not(starts, pc.match_substring_regex(cells, _HARMLESS)) if pc.any(starts).as_py() else starts


def guarded(cells: pa.Array, is_formula: pa.Array) -> pa.Array:
    """Put an apostrophe before each formula, which marks it as text."""
    return pc.if_else(is_formula, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def unguarded(cells: pa.Array) -> pa.Array:
    """Undo `guarded`."""
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    bare = pc.utf8_slice_codeunits(cells, 1)
    return pc.if_else(pc.and_(pc.starts_with(cells, "'"), formulas(bare)), bare, cells)
