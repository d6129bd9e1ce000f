"""Look at the bytes behind Arrow's text columns, which is many times faster than asking each cell."""

import numpy as np
import pyarrow as pa

from rgg_graph.core.arrays import IntArray


def text_buffers(cells: pa.Array) -> tuple[IntArray, IntArray]:
    """Return the bytes behind a string array, and the offset in them of each cell and of the last one's end."""
    _, offsets, text = cells.buffers()
    return np.frombuffer(text or b"", np.uint8), np.frombuffer(offsets, np.uint32)[cells.offset :][: len(cells) + 1]


def holds_any(column: pa.ChunkedArray, characters: bytes) -> bool:
    """Return whether any cell holds one of `characters`."""
    buffers = (text_buffers(chunk) for chunk in column.chunks if len(chunk))
    texts = (text[offsets[0] : offsets[-1]].tobytes() for text, offsets in buffers)
    return any(character in text for text in texts for character in characters)


def first_bytes(cells: pa.Array) -> IntArray:
    """Return the first byte of each cell that is not empty."""
    text, offsets = text_buffers(cells)
    return text[offsets[:-1][offsets[:-1] < offsets[1:]]]
