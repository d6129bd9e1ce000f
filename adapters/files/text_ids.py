"""Number the nodes of an edge table. A file's ids are text, whatever they look like."""

import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.files.doubtful_ids import check_ids
from rgg_graph.adapters.files.edge_file import EdgeFile
from rgg_graph.adapters.files.spreadsheets import unguarded
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph
from rgg_graph.core.ids import distinct_ids

# From this many cells, a compiled kernel repays the time to load it.
_MANY_CELLS = 2_000_000


def number_edges(table: pa.Table, sides: tuple[str, str] | None, verbatim: bool) -> EdgeFile:
    """Return the graph whose edges are the first two columns, without the table's blank rows.

    With `sides`, each column has its own ids, and the graph's are "side:id".
    """
    if not len(table):
        raise InputError("The file holds no edges.")
    ends = [_as_text(column) for column in table.columns[:2]]
    spellings, positions = _distinct(pa.chunked_array(ends[0].chunks + ends[1].chunks))
    ids = spellings if verbatim else pc.utf8_trim_whitespace(spellings)
    if (is_empty := pc.binary_length(ids).to_numpy() == 0).any():
        return number_edges(_without_blank_rows(table, is_empty[positions].reshape(2, -1).any(0)), sides, verbatim)
    if not ids.equals(spellings):
        for end, column in enumerate(ends):
            table = table.set_column(end, table.column_names[end], pc.utf8_trim_whitespace(column))
    ids = ids if verbatim else _canonical(ids)
    if not ids.equals(spellings):
        ids, merged = _distinct(pa.chunked_array([ids]))
        positions = merged[positions]
    if not verbatim:
        check_ids(ids, *ends)
    if sides:
        positions = positions + np.repeat(np.array([0, len(ids)], np.int32), len(table))
        used, positions = distinct_ids(positions)
        ids = pa.concat_arrays([pc.utf8_replace_slice(ids, 0, 0, f"{side}:") for side in sides]).take(used)
    # Arrow sorts text as `id_order` does, so these node numbers are those of any other adapter.
    order = pc.sort_indices(ids)
    number = np.empty(len(order), np.int32)
    number[order.to_numpy()] = np.arange(len(order))
    return EdgeFile(Graph(ids.take(order).to_numpy(zero_copy_only=False), *np.split(number[positions], 2)), table)


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(column.type):
        try:
            column = column.cast(pa.int64())
        except pa.ArrowInvalid as error:
            raise InputError(f"Node ids held as floats must be whole numbers ({error}).") from None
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
    for row, cells in zip(rows, zip(*table.take(rows).columns, strict=True), strict=True):
        texts = ["" if cell.as_py() is None else str(cell.as_py()).strip() for cell in cells]
        if any(texts):
            raise InputError(
                f"Data row {row + 1:,} has no {'target' if texts[0] else 'source'}: {','.join(texts)!r:.80}. "
                "Remove rows that are not edges, such as units and totals."
            )
    return table.filter(~lacks_end)
