"""Read Parquet a batch at a time: one file, or a folder as Spark, Hive, Dask and pandas write it."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NoReturn
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import parquet

from rgg_graph.adapters.columns import listed
from rgg_graph.adapters.files.tables import PARQUET_START, refusing_damaged_parquet
from rgg_graph.adapters.files.writing import PARQUET_SUFFIXES
from rgg_graph.core.errors import InputError

_BUFFER_BYTES = 1 << 20
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
# Their files include rows that were deleted or replaced.
_VERSIONED = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}


def parquet_batches(file: Path | IO[bytes]) -> Iterator[pa.Table]:
    """Yield a file's rows, with categories as plain values."""
    with refusing_damaged_parquet(), parquet.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False) as stored:
        schema = _plain(stored.schema_arrow)
        for batch in stored.iter_batches():
            yield pa.table(batch.columns, batch.schema.names).cast(schema)


def folder_batches(folder: Path) -> Iterator[pa.Table]:
    """Yield the rows of all files, in the order of their names, with the columns that any of them has.

    A subfolder such as `day=monday` gives a column, as text: Arrow's own reader would turn 007 into 7.
    """
    files = _parquet_files(folder)
    schema = pa.schema([])
    for file in files:
        with _naming(file, folder), refusing_damaged_parquet():
            own = _plain(parquet.read_schema(file))
            keys = pa.schema((key, pa.string()) for key in _partitions(file, folder) if key not in own.names)
            schema = pa.unify_schemas([schema, own, keys], promote_options="permissive")
    for file in files:
        with _naming(file, folder):
            values = _partitions(file, folder)
            for batch in parquet_batches(file):
                columns = [
                    batch[field.name].cast(field.type)
                    if field.name in batch.column_names
                    else pa.repeat(
                        pa.scalar(values.get(field.name), pa.string() if field.name in values else field.type),
                        len(batch),
                    )
                    for field in schema
                ]
                yield pa.table(columns, schema.names)


def _plain(schema: pa.Schema) -> pa.Schema:
    return pa.schema(
        (field.name, field.type.value_type if pa.types.is_dictionary(field.type) else field.type) for field in schema
    )


def _partitions(file: Path, folder: Path) -> dict[str, str | None]:
    pairs = (name.split("=", 1) for name in file.parent.relative_to(folder).parts if "=" in name)
    return {unquote(key): None if value == _NO_VALUE else unquote(value) for key, value in pairs}


def _parquet_files(folder: Path) -> list[Path]:
    for mark, kind in _VERSIONED.items():
        if any(folder.glob(mark)):
            raise InputError(f"This is a table of {kind}, whose files hold old rows too. Export it as plain Parquet.")
    files: list[Path] = []
    others: list[str] = []
    for parent, subfolders, names in os.walk(folder, onerror=_fail, followlinks=True):
        # Writers keep their marks, checksums and unfinished work under such names.
        subfolders[:] = sorted(name for name in subfolders if "=" in name or not name.startswith((".", "_")))
        for file in (Path(parent, name) for name in sorted(names) if not name.startswith((".", "_"))):
            if _is_parquet(file):
                files.append(file)
            else:
                others.append(str(file.relative_to(folder)))
    if not files:
        raise InputError("The folder holds no Parquet file. For text, give one file, or pipe several in with cat.")
    if others:
        warnings.warn(f"Skipped the files that are not Parquet: {listed(others, 5)}.", stacklevel=2)
    return files


def _is_parquet(file: Path) -> bool:
    """Hive gives its files no suffix, and a damaged file must not be passed over."""
    if file.suffix.lower() in PARQUET_SUFFIXES or not file.is_file():
        return file.suffix.lower() in PARQUET_SUFFIXES
    with file.open("rb") as stream:
        return bool(re.match(PARQUET_START, stream.read(len(PARQUET_START))))


def _fail(error: OSError) -> NoReturn:
    raise error


@contextmanager
def _naming(file: Path, folder: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, pa.ArrowException) as error:
        raise InputError(f"{file.relative_to(folder)}: {error}") from None
