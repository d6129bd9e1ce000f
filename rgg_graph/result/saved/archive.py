"""A result as one file: a ZIP archive of a JSON manifest and NumPy arrays, without pickle."""

import json
import zipfile
import zlib
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from rgg_graph.core.atomic import whole_file
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph
from rgg_graph.core.report import Report
from rgg_graph.methods.patchwork import Patchwork
from rgg_graph.result.saved.fields import Fields, UnknownKindError
from rgg_graph.result.saved.migration import from_version_1
from rgg_graph.result.saved.records import read_records, write_records

FORMAT = "rgg-graph result"
# Raise this when a stored field is renamed, removed or changes meaning, and migrate the older files.
VERSION = 2

_MANIFEST = "manifest.json"
_ZIP_START = b"PK\x03\x04"
# What the readers of ZIP, JSON, arrays and ids raise for content that they did not expect.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


def write_result(path: str | PathLike[str], graph: Graph, geometry: Patchwork, report: Report) -> None:
    """Write the three parts of a result. The same result always gives the same bytes."""
    arrays: dict[str, np.ndarray] = {}
    manifest = {"format": FORMAT, "version": VERSION} | _without_arrays(write_records(graph, geometry, report), arrays)
    with whole_file(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, allow_nan=False), zipfile.ZIP_DEFLATED, 1)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.ascontiguousarray(array), allow_pickle=False)


def read_result(path: str | PathLike[str]) -> tuple[Graph, Patchwork, Report]:
    """Read what `write_result` wrote in this or any earlier release, or raise `InputError`."""
    foreign = InputError(f"{path} is not a saved result. Make one with `rgg-graph fit --save` or `result.save`.")
    upgrade = "Upgrade rgg-graph to read it."
    try:
        file = Path(path).open("rb")  # noqa: SIM115 - failing to open is reported apart from failing to read
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        with file:
            if file.read(len(_ZIP_START)) != _ZIP_START:
                raise foreign
            archive = zipfile.ZipFile(file)
            if name := archive.testzip():
                raise zipfile.BadZipFile(f"{name} fails its checksum")
            manifest = json.loads(archive.read(_MANIFEST)) if _MANIFEST in archive.namelist() else None
            if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
                raise foreign
            if manifest["version"] > VERSION:
                raise InputError(
                    f"{path} is in version {manifest['version']} of the format, "
                    f"and this release reads up to version {VERSION}. {upgrade}"
                )
            records = _with_arrays(manifest, archive)
            return read_records(Fields(from_version_1(records) if manifest["version"] == 1 else records))
    except InputError:
        raise
    except UnknownKindError as error:
        raise InputError(f"{path} holds a kind of {error} that this release does not know. {upgrade}") from None
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged or incomplete ({error}). Copy or save it again.") from None


def _without_arrays(value: Any, arrays: dict[str, np.ndarray], place: str = "") -> Any:
    """Return `value` in JSON's types, and move its arrays to `arrays`, each named after its place."""
    match value:
        case np.ndarray():
            arrays[name := f"{place[1:]}.npy"] = value
            return {"array": name}
        case np.generic():
            return _without_arrays(value.item(), arrays)
        case float() if not np.isfinite(value):
            return {"number": repr(value)}
        case {"ids": list()}:
            return value
        case dict():
            return {key: _without_arrays(item, arrays, f"{place}/{key}") for key, item in value.items()}
        case list() | tuple():
            return [_without_arrays(item, arrays, f"{place}/{index}") for index, item in enumerate(value)]
    return value


def _with_arrays(value: Any, archive: zipfile.ZipFile) -> Any:
    match value:
        case {"array": str(name)}:
            with archive.open(name) as member:
                return np.lib.format.read_array(member, allow_pickle=False)
        case {"number": str(text)}:
            return float(text)
        case {"ids": list()} | {"scalar": _}:
            return value
        case dict():
            return {key: _with_arrays(item, archive) for key, item in value.items()}
        case list():
            return [_with_arrays(item, archive) for item in value]
    return value
