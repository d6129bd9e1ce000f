"""Write a table as CSV, TSV or Parquet."""

import bz2
import csv
import gzip
import io
import lzma
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rgg_graph.adapters.files.neo4j_files import is_for_import
from rgg_graph.adapters.files.spreadsheets import guarded
from rgg_graph.core.atomic import naming_failures, whole_file
from rgg_graph.core.errors import InputError
from rgg_graph.core.progress import Advance, stage

_ROWS_A_BATCH = 1 << 16
# Level 1 is several times faster than gzip's default, for files about a tenth larger.
_PACKERS: dict[str, Callable[..., Any]] = {
    ".gz": partial(gzip.open, compresslevel=1),
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
PARQUET_SUFFIXES = (".parquet", ".pq")
_SEPARATORS = {"": ",", ".csv": ",", ".txt": ",", ".tsv": "\t", ".tab": "\t"}


def _suffixes(path: str | os.PathLike[str] | None) -> tuple[str, str]:
    """Return the suffixes of the format and of the compression, such as (".csv", ".gz")."""
    name = Path(os.fspath(path or "").lower())
    return (Path(name.stem).suffix, name.suffix) if name.suffix in _PACKERS else (name.suffix, "")


def beside(path: Path, ending: str) -> Path:
    """Return the path of a table's name with another ending in place of its suffixes."""
    return path.with_name(path.name[: len(path.name) - len("".join(_suffixes(path)))] + ending)


def check_format(path: str | os.PathLike[str] | None, table: pa.Table | None = None) -> None:
    """Raise `InputError` if `path` names a format that is not written, or that cannot hold the table's columns."""
    suffix, packing = _suffixes(path)
    if suffix not in _SEPARATORS and (suffix not in PARQUET_SUFFIXES or packing):
        raise InputError(f"Cannot write {suffix}{packing} files. Name the output .csv, .tsv, .csv.gz or .parquet.")
    if table is None:
        return
    if suffix in PARQUET_SUFFIXES:
        if len(set(table.column_names)) < table.num_columns:
            raise InputError("Parquet cannot hold two columns of one name. Name the output .csv.")
        return
    for field, column in zip(table.schema, table.columns, strict=True):
        try:
            (column if "binary" in str(field.type) else column[:1]).cast(pa.large_string())
        except pa.ArrowException:
            raise InputError(f"CSV cannot hold the column {field.name!r}. Name the output .parquet.") from None


def write_table(table: Any, path: str | os.PathLike[str] | None = None, *, verbatim: bool = False) -> None:
    """Write an Arrow table or a data frame, whole or not at all, in the format that the name's suffix says.

    Without a path, CSV goes to standard output. In CSV and TSV, text that a spreadsheet would evaluate gets an
    apostrophe before it, unless `verbatim` or the header is that of Neo4j's import tool.
    """
    if not isinstance(table, pa.Table):
        table = pa.Table.from_pandas(table, preserve_index=False)
    write_parts([table], len(table), path, verbatim=verbatim)


def write_parts(parts: Iterable[pa.Table], rows: int, path: str | os.PathLike[str] | None, *, verbatim: bool) -> None:
    """Like `write_table`, for a table that comes in one or more parts with the same columns, and `rows` in all."""
    parts = _checked(parts, path)
    first = next(parts)
    parts = chain([first], parts)
    suffix, packing = _suffixes(path)
    verbatim = verbatim or is_for_import(first)
    if path is None:
        with naming_failures("Standard output"):
            sys.stdout.flush()
            _write_text(first.column_names, parts, sys.stdout.buffer, ",", verbatim, lambda rows: None)
            sys.stdout.buffer.flush()
        return
    with stage(f"Writing {Path(path).name}", rows) as advance, whole_file(path) as temporary:
        if suffix in PARQUET_SUFFIXES:
            from pyarrow import parquet

            with temporary.open("wb") as stream, parquet.ParquetWriter(stream, first.schema) as writer:
                for part in parts:
                    writer.write_table(part)
                    advance(len(part))
            return
        with _PACKERS.get(packing, open)(temporary, "wb") as stream:
            _write_text(first.column_names, parts, stream, _SEPARATORS[suffix], verbatim, advance)


def _checked(parts: Iterable[pa.Table], path: str | os.PathLike[str] | None) -> Iterator[pa.Table]:
    for part in parts:
        check_format(path, part)
        yield part


def _write_text(
    titles: list[str], parts: Iterable[pa.Table], stream: IO[bytes], separator: str, verbatim: bool, advance: Advance
) -> None:
    names, guards = (pa.array(titles), 0) if verbatim else guarded(pa.array(titles))
    header = io.StringIO()
    csv.writer(header, delimiter=separator, lineterminator="\n").writerow(names.to_pylist())
    stream.write(header.getvalue().encode())
    batches, threads = (batch for part in parts for batch in part.to_batches(_ROWS_A_BATCH)), pa.cpu_count()
    with ThreadPoolExecutor(threads) as pool:
        # A few batches at a time bound the memory, and let Ctrl-C through.
        while group := list(islice(batches, 4 * threads)):
            for text, count in pool.map(partial(_formatted, separator=separator, verbatim=verbatim), group):
                stream.write(text)
                guards += count
            advance(sum(map(len, group)))
    if guards:
        warnings.warn(
            f"Cells that a spreadsheet would run as formulas now start with an apostrophe: {guards:,}. "
            "--verbatim or Parquet output leaves them as they are.",
            stacklevel=2,
        )


def _formatted(batch: pa.RecordBatch, separator: str, verbatim: bool) -> tuple[pa.Buffer, int]:
    """Return the rows as text, and the number of cells that were guarded."""
    columns, guards = batch.columns, 0
    if not verbatim:
        safe, counts = zip(*map(guarded, columns), strict=True)
        columns, guards = list(safe), sum(counts)

    def as_csv(columns: list[pa.Array], quoting: str) -> pa.Buffer:
        sink = pa.BufferOutputStream()
        options = pyarrow.csv.WriteOptions(include_header=False, delimiter=separator, quoting_style=quoting)
        pyarrow.csv.write_csv(pa.record_batch(columns, batch.schema.names), sink, options)
        return sink.getvalue()

    # With quotes, Arrow writes empty text as "" and a null as nothing. Neo4j tells the two apart.
    keeps_empty_text = is_for_import(batch)
    if not (keeps_empty_text and any(_is_text(cells) and pc.any(pc.equal(cells, "")).as_py() for cells in columns)):
        with suppress(pa.ArrowInvalid):  # a cell holds a separator, a quote or a line break
            return as_csv(columns, "none"), guards
    if not keeps_empty_text:
        columns = [pc.if_else(pc.equal(cells, ""), None, cells) if _is_text(cells) else cells for cells in columns]
    return as_csv(columns, "needed"), guards


def _is_text(cells: pa.Array) -> bool:
    return cells.type in (pa.string(), pa.large_string())
