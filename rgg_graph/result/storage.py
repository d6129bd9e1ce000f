"""A result as one file: a ZIP archive of a JSON manifest and NumPy arrays, without pickle."""

import json
import zipfile
import zlib
from dataclasses import MISSING, fields, is_dataclass, replace
from functools import cache
from importlib import import_module
from os import PathLike
from pathlib import Path
from pkgutil import walk_packages
from typing import Any

import numpy as np

from rgg_graph import methods
from rgg_graph.core import report as report_module
from rgg_graph.core.atomic import whole_file
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph
from rgg_graph.core.report import Report
from rgg_graph.methods.patchwork import Patchwork
from rgg_graph.result.stored_ids import decode_ids, encode_ids

FORMAT = "rgg-graph result"
# Raise this when a stored class or field is renamed, removed or changes meaning, and keep reading the older files.
VERSION = 1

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


class _UnknownRecordError(Exception):
    """The file holds a class, or fields of one, that this release does not have."""


def write_result(path: str | PathLike[str], graph: Graph, geometry: Patchwork, report: Report) -> None:
    """Write the three parts of a result. The same result always gives the same bytes."""
    arrays: dict[str, np.ndarray] = {}
    if graph.has_numbers_for_ids:  # a file goes by the names alone, since its reader could not say which are meant
        graph = replace(graph, vertex_numbers=None)
    parts = {"graph": graph, "geometry": geometry, "report": report}
    manifest = {"format": FORMAT, "version": VERSION} | {name: _encode(part, arrays) for name, part in parts.items()}
    with whole_file(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, allow_nan=False), zipfile.ZIP_DEFLATED, 1)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_result(path: str | PathLike[str]) -> tuple[Graph, Patchwork, Report]:
    """Read what `write_result` wrote, or raise `InputError`."""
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
            graph, geometry, report = (_decode(manifest[name], archive) for name in ("graph", "geometry", "report"))
            _require_consistent(graph, geometry, report)
    except InputError:
        raise
    except _UnknownRecordError as error:
        raise InputError(f"{path} holds a kind of {error} that this release does not know. {upgrade}") from None
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged or incomplete ({error}). Copy or save it again.") from None
    return graph, geometry, report


@cache
def _storable_classes() -> list[type]:
    """Return the only classes that a file may name: `Graph`, and the dataclasses of the report and the methods."""
    names = [module.name for module in walk_packages(methods.__path__, f"{methods.__name__}.")]
    return [Graph] + [
        value
        for module in (report_module, *map(import_module, names))
        for value in vars(module).values()
        if isinstance(value, type) and is_dataclass(value) and value.__module__ == module.__name__
    ]


def _class_for(name: str, stored: set[str]) -> type:
    """Find a class by its bare name and fields, so that it may move between modules and gain fields with defaults."""

    def accepts(kind: type) -> bool:
        given = [field for field in fields(kind) if field.init]
        required = {field.name for field in given if field.default is MISSING and field.default_factory is MISSING}
        return required <= stored <= {field.name for field in given}

    matches = [kind for kind in _storable_classes() if kind.__name__ == name and accepts(kind)]
    if len(matches) != 1:
        raise _UnknownRecordError(repr(name))
    return matches[0]


def _encode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Return `value` in JSON's types, and add its arrays to `arrays` under their names in the archive."""
    if isinstance(value, np.generic):
        # A float32 that came back as a Python float would round differently in the same sums.
        return {"scalar": encode_ids([value])[0]}
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and np.isfinite(value)):
        return value
    if isinstance(value, float):
        return {"scalar": encode_ids([value])[0]}
    if isinstance(value, tuple):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"ids": encode_ids(value)}
        arrays[name := f"arrays/{len(arrays)}.npy"] = value
        return {"array": name}
    if type(value) not in _storable_classes():
        raise TypeError(f"A result cannot be stored with a {type(value).__qualname__} in it.")
    stored = {field.name: _encode(getattr(value, field.name), arrays) for field in fields(value) if field.init}
    _class_for(type(value).__name__, set(stored))  # two classes that look alike could be saved but never loaded
    return {"class": type(value).__name__, "fields": stored}


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    match value:
        case list():
            return tuple(_decode(item, archive) for item in value)
        case {"scalar": scalar}:
            return decode_ids([scalar])[0]
        case {"ids": ids}:
            return np.fromiter(decode_ids(ids), object, len(ids))
        case {"array": name}:
            with archive.open(name) as member:
                return np.lib.format.read_array(member, allow_pickle=False)
        case {"class": name, "fields": stored}:
            return _class_for(name, set(stored))(**{key: _decode(item, archive) for key, item in stored.items()})
        case dict():
            raise _UnknownRecordError("value")
    return value


def _require_consistent(graph: Any, geometry: Any, report: Any) -> None:
    if not (isinstance(graph, Graph) and isinstance(geometry, Patchwork) and isinstance(report, Report)):
        raise ValueError("it lacks a graph, a geometry or a report")
    ends = np.stack([graph.sources, graph.targets])
    if not (len(geometry.component) == graph.node_count > ends.max() and ends.min() >= 0):
        raise ValueError("its graph and its geometry do not match")
