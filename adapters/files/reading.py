"""Open a graph file, and hand it to the reader for its format."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from rgg_graph.adapters.files import gml, graphml, matrices, pajek, tables
from rgg_graph.adapters.files.edge_columns import with_third_as_weight
from rgg_graph.adapters.files.edge_file import EdgeFile, ReadOptions
from rgg_graph.adapters.weights import Choice, as_choice
from rgg_graph.core.errors import InputError
from rgg_graph.core.memory import require_memory
from rgg_graph.core.progress import stage

# A table and its graph take about this many bytes for each byte of text.
_BYTES_A_BYTE = 6
_CHUNK_BYTES = 1 << 26
_HEAD_BYTES = 1 << 16

_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](?:1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_COMMENTS = rb"(?:\s|[#%][^\r\n]*+)*+"
# Formats are told by how they begin, since names such as .txt, .net and .xml are used for several.
_READERS: dict[bytes, Callable[[bytes, ReadOptions], EdgeFile]] = {
    tables.PARQUET_START: tables.read_parquet,
    rb"(?i)\s*%%?MatrixMarket": matrices.read_matrix_market,
    rb"(?s)\s*<.*<graphml|\s*<graphml": graphml.read_graphml,
    rb"(?i)" + _COMMENTS + rb"\*(?:vertices|network)\b": pajek.read_pajek,
    _COMMENTS + rb'(?:[A-Za-z]\w*\s+(?:"[^"]*"|[\d.]+)\s+)*graph\s*\[': gml.read_gml,
}
_PACKED = {
    rb"(?s).{257}ustar[ \0]": "a tar archive",
    rb"PK\x03\x04": "a zip archive or a workbook",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive",
    rb"\x28\xb5\x2f\xfd|\x04\x22\x4d\x18": "compressed with Zstandard or LZ4",
    b"|".join(_UNPACKERS): "compressed twice",
}
_NOT_READ = {
    rb"\xd0\xcf\x11\xe0": "a workbook",
    rb"\x80[\x02-\x05]|\x93NUMPY|\x89HDF|ARROW1\0|SQLite format|MATLAB \d|%PDF-": "a binary file of another program",
    rb"LEDA\.GRAPH": "a LEDA file",
    rb'\s*(?:\{\s*"|\[\s*[\[{])': "JSON",
    rb"(?i)\s*<(?:\?xml|!doctype|html|gexf)": "XML or HTML, but not GraphML",
    rb"\s*(?:strict\s+)?(?:di)?graph\b[^\r\n,;]*\{": "a Graphviz file",
    rb"(?:c\b.*+\s++)*+p [a-z]+ \d+ \d+\s": "a DIMACS file",
}


def read_edges(
    path: str | os.PathLike[str],
    *,
    source: str | None = None,
    target: str | None = None,
    weight: Choice = True,
    header: bool | None = None,
    separator: str | None = None,
    comments: bool | None = None,
    node_id: str | None = None,
    encoding: str | None = None,
    verbatim: bool = False,
) -> EdgeFile:
    """Read an edge list in text or Parquet, or a GraphML, GML, Pajek or Matrix Market file, compressed or not.

    The options are needed only where the file is ambiguous, and the error then names the one to give.

    Args:
        path: The file, or "-" for standard input.
        source: The column of the edges' starts, by name, or by number counting from 1.
        target: The column of their ends.
        weight: The column or attribute of their weights, likewise; None for no weights. By default a matrix's entries,
            the format's own weights, or whatever is named "weight".
        header: Whether the first row names the columns.
        separator: The character between columns; a space stands for any run of spaces and tabs.
        comments: Whether lines that start with # or % are comments.
        node_id: The node attribute to use as the id, in GraphML, GML, Pajek and APOC's CSV.
        encoding: The encoding of the text, if not UTF-8.
        verbatim: Take ids exactly as they are spelled, spaces around them included.
    """
    options = ReadOptions(source, target, header, separator, comments, node_id, encoding, verbatim, as_choice(weight))
    with opened(path, encoding) as contents:
        loaded = choose_reader(contents, options)(contents, options)
        if ".ncol" in Path(os.fspath(path).lower()).suffixes:  # only its name tells it from a list of edges with times
            loaded = replace(loaded, columns=with_third_as_weight(loaded.columns))
        return loaded.weighted(options.weight)


@contextmanager
def opened(path: str | os.PathLike[str], encoding: str | None) -> Iterator[bytes]:
    """Give a file's contents, unpacked and in UTF-8. Any error in reading them gets the file's name."""
    with naming_errors(path, encoding), stage(f"Reading {Path(_name(path)).name}"):
        contents = _unpacked(_stored_bytes(path))
        if encoding:
            contents = contents.decode(encoding).encode()
        contents = contents.removeprefix(codecs.BOM_UTF8)
        yield contents


@contextmanager
def naming_errors(path: str | os.PathLike[str], encoding: str | None) -> Iterator[None]:
    """Put the file's name before any error in reading it."""
    try:
        codecs.lookup(encoding or "utf-8")
    except LookupError:
        raise InputError(f"No encoding is called {encoding!r}. Usual ones are utf-8, cp1252 and utf-16.") from None
    try:
        yield
    except UnicodeError:
        raise InputError(
            f"{_name(path)}: The file is not {encoding or 'UTF-8'}. If it is text, give its encoding with --encoding, "
            "such as cp1252 or utf-16."
        ) from None
    except (InputError, pa.ArrowException) as error:
        raise InputError(f"{_name(path)}: {' '.join(str(error).splitlines())}") from None


def _name(path: str | os.PathLike[str]) -> str:
    return "standard input" if path == "-" else os.fspath(path)


def refuse_packed(contents: bytes, rows: str) -> None:
    """Raise `InputError` for an archive or a workbook. `rows` says what the file was to hold."""
    for pattern, kind in _PACKED.items():
        if re.match(pattern, contents):
            raise InputError(f"This is {kind}. Take out the file of {rows}, or save a sheet as CSV, and give that.")


def _require_room(size: int) -> None:
    require_memory(_BYTES_A_BYTE * size, "Reading the file", "Keep only the two columns of node ids.")


def _stored_bytes(path: str | os.PathLike[str]) -> bytes:
    if path == "-":
        return sys.stdin.buffer.read()
    try:
        _require_room(Path(path).stat().st_size)
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{error.strerror}.") from None


def _unpacked(stored: bytes) -> bytes:
    if not re.match(b"|".join(_UNPACKERS), stored):
        return stored
    contents = io.BytesIO()
    with unpacking(io.BytesIO(stored), stored) as stream:
        while contents.write(stream.read(_CHUNK_BYTES)):
            _require_room(contents.tell())
    return contents.getvalue()


@contextmanager
def unpacking(stored: IO[bytes], head: bytes) -> Iterator[IO[bytes]]:
    """Give a stream of the contents of one that starts with `head`, and may be compressed."""
    unpack = next((unpack for magic, unpack in _UNPACKERS.items() if re.match(magic, head)), None)
    if unpack is None:
        yield stored
        return
    try:
        with unpack(stored) as stream:
            yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"The compressed file is damaged or cut short ({error}).") from None


def declared_reader(contents: bytes) -> Callable[[bytes, ReadOptions], EdgeFile] | None:
    """Return the reader of a format that says at its start which it is."""
    return next((reader for pattern, reader in _READERS.items() if re.match(pattern, contents[:_HEAD_BYTES])), None)


def choose_reader(contents: bytes, options: ReadOptions) -> Callable[[bytes, ReadOptions], EdgeFile]:
    head = contents[:_HEAD_BYTES]
    refuse_packed(head, "edges")
    if reader := declared_reader(head):
        if options.source and reader is not tables.read_parquet:
            raise InputError(
                "--source and --target are for tables, and this format marks the ends of its edges itself."
            )
        return reader
    for pattern, kind in _NOT_READ.items():
        if re.match(pattern, head):
            raise InputError(f"This is {kind}. Save the edges as CSV, Parquet, GraphML, GML, Pajek or Matrix Market.")
    return tables.read_text
