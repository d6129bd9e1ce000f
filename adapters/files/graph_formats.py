"""Formats that list nodes as well as edges: GraphML, GML and Pajek through igraph, Matrix Market through SciPy."""

import html
import io
import re
import warnings
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.parsers import expat

import numpy as np
import pyarrow as pa

from rgg_graph.adapters.columns import listed
from rgg_graph.adapters.files.edge_file import EdgeFile, ReadOptions
from rgg_graph.adapters.igraph_graphs import vertex_ends
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph
from rgg_graph.core.memory import require_memory

_BYTES_A_NODE = 300
_BYTES_AN_ENTRY = 80


def read_graphml(contents: bytes, options: ReadOptions) -> EdgeFile:
    """Read GraphML. The ids are the nodes' own, unless igraph or APOC made those up and the nodes have names."""
    contents = contents.lstrip()
    edge_ids, long_names = _outline(contents)
    # igraph would round 64-bit integers to floats, and version 1.0 gives edges the ids of the nodes.
    graph = _read_with_igraph("GraphML", re.sub(rb"""(attr\.type\s*=\s*["'])long""", rb"\1string", contents), options)
    for name in long_names & set(graph.edge_attributes()):
        with suppress(ValueError):
            graph.es[name] = [int(value) if value else None for value in graph.es[name]]
    if any(edge_ids):
        graph.es["id"] = edge_ids
    made_up = all(re.fullmatch(r"n\d+", node) for node in _attribute(graph, "id") or [])
    return _from_igraph(graph, options, ["name", "id"] if made_up else ["id"])


def _outline(contents: bytes) -> tuple[list[str | None], set[str | None]]:
    """Check that GraphML holds one plain graph. Return its edges' ids and the names of its 64-bit attributes."""
    edge_ids: list[str | None] = []
    keys: list[dict[str, str]] = []
    graphs: list[str] = []

    def on_element(tag: str, attributes: dict[str, str]) -> None:
        if tag == "edge":
            edge_ids.append(attributes.get("id"))
        elif tag == "key":
            keys.append(attributes)
        elif tag in ("graph", "hyperedge"):
            graphs.append(tag)

    parser = expat.ParserCreate()
    parser.StartElementHandler = on_element
    try:
        parser.Parse(contents, True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise InputError(f"Not valid GraphML: {error}.") from None
    if len(graphs) > 1:
        raise InputError("This GraphML file holds several graphs, nested groups or hyperedges. Save one flat graph.")
    id_is_data = any(key.get("attr.name") == "id" and key.get("for") != "node" for key in keys)
    return [] if id_is_data else edge_ids, {key.get("attr.name") for key in keys if key.get("attr.type") == "long"}


def read_gml(contents: bytes, options: ReadOptions) -> EdgeFile:
    """Read GML. The ids are the nodes' names or labels if those are distinct, and otherwise their numbers."""
    graph = _read_with_igraph("GML", contents, options)
    # igraph leaves numeric references, as NetworkX writes accents, as they are.
    for items in (graph.vs, graph.es):
        for name in items.attributes():
            items[name] = [_without_references(value) if isinstance(value, str) else value for value in items[name]]
    return _from_igraph(graph, options, ["name", "label", "id"])


def read_pajek(contents: bytes, options: ReadOptions) -> EdgeFile:
    """Read Pajek. The ids are the nodes' labels if those are distinct, and otherwise their numbers."""
    if declared := re.search(rb"(?im)^\s*\*vertices\s+(\d{1,18})", contents):
        _require_room(int(declared[1]), 0)
    lines = [line for line in contents.splitlines() if line.strip() and not line.lstrip().startswith(b"%")]
    return _from_igraph(_read_with_igraph("Pajek", b"\n".join([*lines, b""]), options), options, ["name", "id"])


def read_matrix_market(contents: bytes, options: ReadOptions) -> EdgeFile:
    """Read Matrix Market. The ids count from 1, as in the file; a matrix that is not square is a bipartite graph."""
    from scipy import io as matrix_io
    from scipy import sparse

    _refuse_columns(options)
    contents = contents.strip().replace(b"\r\n", b"\n").replace(b"\r", b"\n") + b"\n"
    try:
        rows, columns, entries, storage, field, symmetry = matrix_io.mminfo(io.BytesIO(contents))
        _require_room(rows + columns, entries)
        matrix = sparse.coo_array(matrix_io.mmread(io.BytesIO(contents)))
    except (ValueError, OverflowError) as error:
        raise InputError(f"Not valid Matrix Market: {error}") from None
    # The reader appends the mirror image of a symmetric matrix to the entries in the file.
    kept = np.flatnonzero(matrix.data[:entries] if storage == "coordinate" else matrix.data)
    if storage == "array" and symmetry != "general":
        kept = kept[matrix.row[kept] >= matrix.col[kept]]
    values = matrix.data[kept].astype(str) if field == "complex" else matrix.data[kept]
    attributes = {} if field == "pattern" else {"weight": pa.array(values)}
    if rows == columns:
        return _edge_file(_numbers(rows), matrix.row[kept], matrix.col[kept], attributes)
    ids = _numbers(rows, "row:") + _numbers(columns, "column:")
    return _edge_file(ids, matrix.row[kept], matrix.col[kept] + rows, attributes)


def _require_room(nodes: int, entries: int) -> None:
    needed = _BYTES_A_NODE * nodes + _BYTES_AN_ENTRY * entries
    require_memory(needed, "Reading the graph that the file declares", "Check the sizes at its top.")


def _refuse_columns(options: ReadOptions) -> None:
    if options.source:
        raise InputError("--source and --target are for tables, and this format marks the ends of its edges itself.")


def _numbers(count: int, prefix: str = "") -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]


def _without_references(text: str) -> str:
    return re.sub(r"&#x?[0-9a-fA-F]+;", lambda reference: html.unescape(reference[0]), text) if "&#" in text else text


def _read_with_igraph(format_name: str, contents: bytes, options: ReadOptions) -> Any:
    import igraph

    _refuse_columns(options)
    if format_name != "GraphML":  # which declares its own encoding
        contents.decode()
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        # They concern drawing hints and other attributes that igraph passes over.
        warnings.simplefilter("ignore", RuntimeWarning)
        copy = Path(folder) / "graph"
        copy.write_bytes(contents)
        try:
            return getattr(igraph.Graph, f"Read_{format_name}")(str(copy))
        except igraph.InternalError as error:
            cause = re.sub(r"^Error at \S+: | -- .*$", "", " ".join(str(error).split()))
            raise InputError(f"Not valid {format_name}: {cause}") from None


def _text(value: Any) -> str:
    """igraph holds every number as a float, and a missing one as NaN."""
    if isinstance(value, float):
        return "" if np.isnan(value) else str(int(value)) if value.is_integer() else str(value)
    return "" if value is None else str(value)


def _attribute(graph: Any, name: str) -> list[str] | None:
    """Return a node attribute as text, if every node has its own value."""
    if name not in graph.vertex_attributes():
        return None
    values = list(map(_text, graph.vs[name]))
    return values if all(values) and len(set(values)) == len(values) else None


def _from_igraph(graph: Any, options: ReadOptions, id_attributes: list[str]) -> EdgeFile:
    if options.node_id and _attribute(graph, options.node_id) is None:
        usable = [name for name in graph.vertex_attributes() if _attribute(graph, name)]
        raise InputError(
            f"Not every node has its own {options.node_id!r}. These can be ids: {listed(usable) or 'none'}."
        )
    candidates = (_attribute(graph, name) for name in ([options.node_id] if options.node_id else id_attributes))
    ids = next(filter(None, candidates), None) or _numbers(graph.vcount())
    attributes = {name: _column(graph.es[name]) for name in graph.edge_attributes()}
    return _edge_file(ids, *vertex_ends(graph), attributes)


def _column(values: list[Any]) -> pa.Array:
    return pa.array([None if value != value else value for value in values])


def _edge_file(ids: list[str], sources: IntArray, targets: IntArray, attributes: dict[str, pa.Array]) -> EdgeFile:
    if not len(sources):
        raise InputError("The file holds no edges.")
    text = pa.array(ids, pa.string())
    names = [f"edge_{name}" if name in ("source", "target") else name for name in attributes]
    table = pa.table([text.take(sources), text.take(targets), *attributes.values()], ["source", "target", *names])
    return EdgeFile(Graph.from_numbered(ids, sources, targets), table)
