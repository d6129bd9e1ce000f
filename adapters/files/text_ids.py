"""Number the nodes of an edge table. A file's ids are text, whatever they look like."""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.files.doubtful_ids import check_ids
from rgg_graph.adapters.files.edge_file import ReadOptions
from rgg_graph.adapters.files.spreadsheets import unguarded
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph

# From this many cells, a compiled kernel repays the time to load it.
_MANY_CELLS = 2_000_000


def number_edges(table: pa.Table, end_names: tuple[str, str], verbatim: bool) -> tuple[Graph, pa.Table]:
    """Return the graph whose edges are the first two columns, and the table without its blank rows."""
    if not len(table):
        raise InputError("The file holds no edges.")
    ends = [as_text(column) for column in table.columns[:2]]
    spellings, positions = _distinct(pa.chunked_array(ends[0].chunks + ends[1].chunks))
    ids = spellings if verbatim else pc.utf8_trim_whitespace(spellings)
    if (is_empty := pc.binary_length(ids).to_numpy() == 0).any():
        return number_edges(_without_blank_rows(table, is_empty[positions].reshape(2, -1).any(0)), end_names, verbatim)
    if not ids.equals(spellings):
        for end, column in enumerate(ends):
            table = table.set_column(end, table.column_names[end], pc.utf8_trim_whitespace(column))
    ids = ids if verbatim else _canonical(ids)
    if not ids.equals(spellings):
        ids, merged = _distinct(pa.chunked_array([ids]))
        positions = merged[positions]
    if not verbatim:
        check_ids(ids, *ends)
    # Arrow sorts text as `id_order` does, so these node numbers are those of any other adapter.
    order = pc.sort_indices(ids)
    number = np.empty(len(order), np.int32)
    number[order.to_numpy()] = np.arange(len(order))
    sources, targets = np.split(number[positions], 2)
    return Graph(ids.take(order).to_numpy(zero_copy_only=False), sources, targets, end_names=end_names), table


def tidy_ids(spellings: pa.Array, options: ReadOptions) -> pa.Array:
    """Return ids as `number_edges` spells them."""
    return spellings if options.verbatim else _canonical(pc.utf8_trim_whitespace(spellings))


def group_names(column: pa.ChunkedArray, options: ReadOptions) -> tuple[list[str], IntArray]:
    """Return a column's distinct values as text, tidied as ids are, and the position of each cell among them."""
    if pa.types.is_nested(column.type):
        raise InputError(f"Groups are named by text, numbers or dates, not by {column.type}.")
    encoded = column.cast(pa.string()).fill_null("").dictionary_encode().combine_chunks()
    names = tidy_ids(encoded.dictionary, options).dictionary_encode()
    return names.dictionary.to_pylist(), names.indices.to_numpy()[encoded.indices.to_numpy()]


def printed(column: pa.ChunkedArray) -> list[str]:
    """Return any column's cells as text. Python's own types could not hold them all: a time may have nanoseconds."""
    try:
        return column.cast(pa.string()).fill_null("").to_pylist()
    except pa.ArrowException:  # lists, records and bytes, of which it only matters whether they are there
        return ["..." if is_there else "" for is_there in column.is_valid().to_pylist()]


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return a column of ids as text, empty where one is missing."""
    if pa.types.is_floating(column.type):
        try:
            column.cast(pa.int64()).cast(column.type)  # fails beyond the range in which floats tell integers apart
        except pa.ArrowInvalid as error:
            raise InputError(f"Node ids held as floats must be exact whole numbers ({error}).") from None
        column = column.cast(pa.int64())
    text = column if column.type == pa.string() else column.cast(pa.string())
    return text.fill_null("") if text.null_count else text


def _distinct(cells: pa.ChunkedArray) -> tuple[pa.Array, IntArray]:
    """Return the distinct cells, and the position of each cell among them."""
    if len(cells) >= _MANY_CELLS:
        from rgg_graph.adapters.files.hashing import distinct_by_hash

        if found := distinct_by_hash(cells):
            return found
    encoded = cells.dictionary_encode().combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def _canonical(ids: pa.Array) -> pa.Array:
    """Spell alike what reads alike: macOS stores an accent apart from its letter."""
    if not pc.all(pc.string_is_ascii(ids)).as_py():
        ids = pa.array([unicodedata.normalize("NFC", node) for node in ids.to_pylist()], ids.type)
    return unguarded(ids)


def _without_blank_rows(table: pa.Table, lacks_end: np.ndarray) -> pa.Table:
    rows = np.flatnonzero(lacks_end)
    for row, cells in zip(rows, zip(*map(printed, table.take(rows).columns), strict=True), strict=True):
        texts = [cell.strip() for cell in cells]
        if any(texts):
            raise InputError(
                f"Data row {row + 1:,} has no {'target' if texts[0] else 'source'}: {','.join(texts)!r:.80}. "
                "Remove rows that are not edges, such as units and totals."
            )
    return table.filter(~lacks_end)
