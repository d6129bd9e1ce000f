"""Read a table a part at a time, for files and folders that do not fit in memory."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, cast

import pyarrow as pa

from rgg_graph.adapters.arrays import numbered_names
from rgg_graph.adapters.files import tables
from rgg_graph.adapters.files.comments import without_comments
from rgg_graph.adapters.files.edge_file import ReadOptions
from rgg_graph.adapters.files.header import split_header
from rgg_graph.adapters.files.layout import WHITESPACE, Layout, find_layout
from rgg_graph.adapters.files.parquet_folders import folder_batches, parquet_batches
from rgg_graph.adapters.files.reading import choose_reader, naming_errors, unpacking
from rgg_graph.core.errors import InputError

# A part takes about this much memory. As text, it is more than the head in which the layout is looked for.
PART_BYTES = 1 << 22


@dataclass(frozen=True)
class TableStream:
    """A table's parts, which all have the file's columns. Only text has a `layout`."""

    parts: Iterator[pa.Table]
    has_header: bool = True
    layout: Layout | None = None


@contextmanager
def streamed(path: str | os.PathLike[str], options: ReadOptions) -> Iterator[TableStream]:
    """Open delimited text, Parquet, or a folder of Parquet files."""
    if path != "-" and Path(path).is_dir():
        with naming_errors(path, None):
            yield TableStream(_gathered(folder_batches(Path(path))))
        return
    with (
        naming_errors(path, options.encoding),
        io.BufferedReader(cast(io.RawIOBase, sys.stdin.buffer)) if path == "-" else Path(path).open("rb") as stored,
        unpacking(stored, stored.peek()) as stream,
    ):
        head = stream.read(PART_BYTES)
        if re.match(tables.PARQUET_START, head):
            is_plain_file = stream is stored and stored.seekable()
            yield TableStream(_gathered(parquet_batches(stream if is_plain_file else io.BytesIO(head + stream.read()))))
        else:
            yield _text_stream(_in_utf8(head, stream, options.encoding), options)


def _gathered(batches: Iterator[pa.Table]) -> Iterator[pa.Table]:
    held: list[pa.Table] = []
    size = 0
    for batch in batches:
        held.append(batch)
        size += batch.nbytes
        if size >= PART_BYTES:
            yield pa.concat_tables(held)
            held, size = [], 0
    if held:
        yield pa.concat_tables(held)


def _in_utf8(head: bytes, stream: IO[bytes], encoding: str | None) -> Iterator[bytes]:
    chunks = chain([head], iter(partial(stream.read, PART_BYTES), b""))
    return map(str.encode, codecs.iterdecode(chunks, encoding)) if encoding else chunks


def _text_stream(chunks: Iterator[bytes], options: ReadOptions) -> TableStream:
    head = next(chunks, b"").removeprefix(codecs.BOM_UTF8)
    if choose_reader(head, options) is not tables.read_text:
        raise InputError("Only a table can be read in groups. Save the edges as CSV or Parquet.")
    layout = find_layout(head, options)
    row = _row_pattern(layout)
    blocks = _whole_rows(chain([head[layout.start :]], chunks), row)
    first_block = next(blocks)
    rows = tables.text_rows(first_block, replace(layout, start=0), options)
    header, top = split_header(rows, layout, options)
    names = header or numbered_names(top.num_columns)
    comments_are_usual = layout.separator == WHITESPACE or (layout.separator == "\t" and not header)
    # Every block is parsed under the file's first row, so that its rows are held to the same width.
    leader = found[0] if (found := re.match(row, first_block)) else first_block.splitlines(keepends=True)[0]
    second_line = layout.first_line + _line_count(first_block) - _line_count(leader)

    def later_parts(line: int) -> Iterator[pa.Table]:
        for block in blocks:
            rows = tables.text_rows(leader + block, replace(layout, start=0, first_line=line), options)
            if rows.num_columns != len(names):
                raise InputError(f"Some rows after line {line:,} have more columns than the first.")
            yield without_comments(rows.slice(1), options.comments, comments_are_usual).rename_columns(names)
            line += _line_count(block)

    return TableStream(chain([top.rename_columns(names)], later_parts(second_line)), header is not None, layout)


def _row_pattern(layout: Layout) -> bytes:
    """Match a row with its line end. A quote opens a cell only at the cell's start, and may then hold line ends."""
    plain_quote = rb'(?<=[^%b\r\n "])"++' % re.escape(layout.separator.encode())
    piece = rb'[^"\r\n]++|%b|(?:"[^"]*+")++' % plain_quote if layout.quoted else rb"[^\r\n]++"
    return rb"(?:%b)*+(?:\r?\n|\r(?!\Z))" % piece


def _whole_rows(chunks: Iterator[bytes], row: bytes) -> Iterator[bytes]:
    text = next(chunks)
    for chunk in chunks:
        closed = re.match(rb"(?:%b)++" % row, text) if b'"' in text else None
        # No cell is as long as a part, so a quote that stays open is left for the parser to report.
        end = closed.end() if closed else max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1
        if not end and len(text) > 2 * PART_BYTES:
            raise InputError(f"A line is longer than {len(text):,} bytes, so this is no table of edges.")
        if end:
            yield text[:end]
        text = text[end:] + chunk
    yield text


def _line_count(text: bytes) -> int:
    return text.count(b"\n") or text.count(b"\r")
