"""Number the nodes of an edge table. A file's ids are text, whatever they look like."""

import unicodedata
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.files.edge_file import EdgeFile
from rgg_graph.adapters.files.spreadsheets import unguarded
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph
from rgg_graph.core.ids import distinct_ids

# Any number of this many digits fits in 64 bits.
_MOST_DIGITS = 18


def number_edges(table: pa.Table, sides: tuple[str, str] | None, verbatim: bool) -> EdgeFile:
    """Return the graph whose edges are the first two columns, without the table's blank rows.

    With `sides`, each column has its own ids, and the graph's are "side:id".
    """
    if not len(table):
        raise InputError("The file holds no edges.")
    with ThreadPoolExecutor(min(2, pa.cpu_count())) as pool:
        spellings, positions = zip(*pool.map(_distinct, map(_as_text, table.columns[:2])), strict=True)
    trimmed = spellings if verbatim else [pc.utf8_trim_whitespace(each) for each in spellings]
    empty = [pc.binary_length(each).to_numpy() == 0 for each in trimmed]
    if empty[0].any() or empty[1].any():
        rest = _without_blank_rows(table, empty[0][positions[0]] | empty[1][positions[1]])
        return number_edges(rest, sides, verbatim)
    for end in (0, 1):
        if not trimmed[end].equals(spellings[end]):
            table = table.set_column(end, table.column_names[end], pc.utf8_trim_whitespace(_as_text(table[end])))
    ids = list(trimmed if verbatim else map(_canonical, trimmed))
    if sides:
        ids = [pc.utf8_replace_slice(each, 0, 0, f"{side}:") for each, side in zip(ids, sides, strict=True)]
    elif not verbatim:
        _check_decimal_points(*ids)
    nodes, numbers = _sorted_distinct(pa.concat_arrays(ids))
    source_numbers, target_numbers = np.split(numbers, [len(ids[0])])
    return EdgeFile(Graph(nodes, source_numbers[positions[0]], target_numbers[positions[1]]), table)


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(column.type):
        try:
            column = column.cast(pa.int64())
        except pa.ArrowInvalid as error:
            raise InputError(f"Node ids held as floats must be whole numbers ({error}).") from None
    text = column if column.type == pa.string() else column.cast(pa.string())
    return text.fill_null("") if text.null_count else text


def _distinct(column: pa.ChunkedArray) -> tuple[pa.Array, IntArray]:
    """Return a column's distinct values, and the position of each cell among them."""
    if pc.all(pc.ascii_is_decimal(column[:100])).as_py() and pc.all(pc.ascii_is_decimal(column)).as_py():
        lengths = pc.binary_length(column).to_numpy()
        if lengths.max() <= _MOST_DIGITS:
            # Several times faster than hashing text.
            values, positions = distinct_ids(column.cast(pa.int64()).to_numpy())
            length = np.empty(len(values), lengths.dtype)
            length[positions] = lengths
            if np.array_equal(length[positions], lengths):  # otherwise "01" stands beside "1"
                row = np.empty(len(values), np.int64)
                row[positions] = np.arange(len(positions))
                return column.take(row).combine_chunks(), positions
    encoded = column.dictionary_encode().combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def _sorted_distinct(ids: pa.Array) -> tuple[np.ndarray, IntArray]:
    """Return the distinct ids in the order of `id_order`, and the position of each of `ids` among them."""
    encoded = ids.dictionary_encode()
    order = pc.sort_indices(encoded.dictionary)
    rank = np.empty(len(order), np.int32)
    rank[order.to_numpy()] = np.arange(len(order))
    return encoded.dictionary.take(order).to_numpy(zero_copy_only=False), rank[encoded.indices.to_numpy()]


def _canonical(ids: pa.Array) -> pa.Array:
    """Spell alike what reads alike: macOS stores an accent apart from its letter."""
    if not pc.all(pc.string_is_ascii(ids)).as_py():
        ids = pa.array([unicodedata.normalize("NFC", node) for node in ids.to_pylist()], ids.type)
    return unguarded(ids)


def _without_blank_rows(table: pa.Table, lacks_end: np.ndarray) -> pa.Table:
    rows = np.flatnonzero(lacks_end)
    for row, cells in zip(rows, zip(*table.take(rows).columns, strict=True), strict=True):
        texts = ["" if cell.as_py() is None else str(cell.as_py()).strip() for cell in cells]
        if any(texts):
            raise InputError(
                f"Data row {row + 1:,} has no {'target' if texts[0] else 'source'}: {','.join(texts)!r:.80}. "
                "Remove rows that are not edges, such as units and totals."
            )
    return table.filter(~lacks_end)


def _check_decimal_points(sources: pa.Array, targets: pa.Array) -> None:
    """Catch "12.0" beside "12", which a program writes once it has held a column of ids as floats."""
    ids = pa.concat_arrays([sources, targets])
    pointed = ids.filter(pc.ends_with(ids, ".0"))
    if not len(pointed):
        return
    twins = ids.filter(pc.is_in(ids, pc.utf8_slice_codeunits(pointed, 0, -2)))
    if len(twins := twins.filter(pc.ascii_is_decimal(twins))):
        message = f"The ids '{twins[0]}' and '{twins[0]}.0' both occur"
        if any(pc.all(pc.ends_with(column, ".0")).as_py() for column in (sources, targets)):
            raise InputError(f"{message}. Write both columns as integers, or give --verbatim if the nodes differ.")
        warnings.warn(f"{message}, and are two nodes.", stacklevel=2)
