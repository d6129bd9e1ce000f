"""Pajek. igraph's reader refuses the attributes that NetworkX writes, and swaps the ends of undirected edges."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.files.edge_columns import table_columns
from rgg_graph.adapters.files.edge_file import EdgeFile, ReadOptions
from rgg_graph.adapters.files.gml import without_references
from rgg_graph.adapters.files.listed_graph import Attributes, ListedGraph, numbers_from_one, positions_among, typed
from rgg_graph.adapters.files.parsing import trimmed_lines
from rgg_graph.adapters.files.sizes import require_room_for_graph
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import ENDS

_HEADING = re.compile(r"\n[ \t]*\*(\w+)(.*)")
_ESCAPED = r'(?:[^"\\]|\\["\\])*+'
# NetworkX before 3.7 does not escape a quote in a label, but always puts two coordinates after the label.
_VERTEX = re.compile(rf'(\d+)(?:\s+(?:"({_ESCAPED}|.*?)"(?=(?:\s+[-+.\d]\S*){{2}})|"(.*?)"(?!\S)|(\S+)))?(?!\S)')
_WORD = re.compile(rf'"({_ESCAPED}|.*?)"(?!\S)|(\S+)')
# After a label come coordinates, perhaps a shape, and then pairs of a name and a value.
_PLACE_AND_SHAPE = re.compile(r"(?:\s+[-+.\d]\S*)*(?:\s+(?:ellipse|box|diamond|triangle|cross|empty)(?!\S))?")
_EDGE = r"^(?:(?P<relation>\d+):\s*)?(?P<source>\d+)\s+(?P<target>\d+)"
_EDGE += r"(?:\s+(?P<weight>[-+.\d]\S*|(?i:nan|inf)))?(?:\s+(?P<rest>.*))?$"


def read_pajek(contents: bytes, options: ReadOptions) -> EdgeFile:
    """Read Pajek. The ids are the nodes' labels if those are distinct, and otherwise their numbers."""
    try:
        graph, first_side, weights = _parsed("\n" + contents.decode().replace("\r\n", "\n").replace("\r", "\n"))
    except InputError as error:
        raise InputError(f"Not valid Pajek: {error}") from None
    loaded = graph.edge_file(options, np.arange(len(graph.nodes["id"])) >= first_side if first_side else None)
    if weights is None:
        return loaded
    return replace(loaded, columns=table_columns(loaded.table.set_column(2, "weight", weights)))


def _parsed(text: str) -> tuple[ListedGraph, int, pa.ChunkedArray | None]:
    """Return the graph; if it has two modes, the number of nodes in the first; and the weights, if any line has one."""
    nodes: dict[str, pa.Array] = {}
    first_side, parts = 0, []
    for heading, details, lines in _sections(text):
        if heading == "vertices":
            sizes = re.match(r"(\d{1,18})(?:\s+(\d{1,18}))?", details)
            if nodes or not sizes:
                raise InputError("*Vertices must come once, with the number of nodes.")
            nodes, first_side = _vertices(int(sizes[1]), lines.to_pylist()), int(sizes[2] or 0)
        elif heading in ("edges", "arcs", "edgeslist", "arcslist", "matrix") and nodes:
            if heading == "matrix":
                lines = _matrix_as_edges(lines, len(nodes["id"]), first_side)
            elif heading.endswith("list"):
                lines = _lists_as_edges(lines)
            parts.append(_edges(lines, relation=details.lstrip(":") if details.startswith(":") else ""))
        elif heading != "network":
            if not parts:
                raise InputError(f"*{heading} stands where *Vertices and then the edges should be.")
            if heading not in ("partition", "vector", "permutation", "cluster", "hierarchy"):
                raise InputError(f"*{heading} is not a section of edges.")
            break  # a project file goes on with values for the nodes
    if not nodes:
        raise InputError("There is no *Vertices line.")
    edges = pa.concat_tables(parts or [_edges(pa.array([], pa.string()), "")])
    sources, targets = (positions_among(nodes["id"], _bare(edges[end].combine_chunks())) for end in ENDS)
    left_out = pc.equal(edges["weight"], "")  # which the format takes for 1
    weights = None if pc.all(left_out, min_count=0).as_py() else pc.if_else(left_out, "1", edges["weight"])
    return ListedGraph(nodes, ["name", "id"], sources, targets, _edge_attributes(edges)), first_side, weights


def _sections(text: str) -> Iterator[tuple[str, str, pa.Array]]:
    """Yield each heading in lower case, the rest of its line, and the lines below it other than comments."""
    _, *parts = _HEADING.split(text)
    for heading, details, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        lines = trimmed_lines(body.encode())
        is_filler = pc.or_(pc.equal(lines, ""), pc.starts_with(lines, "%"))
        yield heading.lower(), details.strip(), lines.filter(pc.invert(is_filler)).cast(pa.string())


def _bare(numbers: pa.Array) -> pa.Array:
    """Drop the zeros that pad numbers to one width."""
    return numbers.cast(pa.int64()).cast(pa.string())


def _vertices(count: int, lines: list[str]) -> dict[str, pa.Array]:
    require_room_for_graph(count, 0)
    labels: dict[str, str | None] = {}
    more: defaultdict[str, dict[str, str | None]] = defaultdict(dict)
    for line in lines:
        if not (vertex := _VERTEX.match(line)):
            raise InputError(f"{line!r:.60} is not a node's number and label.")
        label = _unescaped(vertex[2] or "") or vertex[3] or vertex[4]
        labels[key := str(int(vertex[1]))] = without_references(label) if label and "&#" in label else label
        for name, value in _pairs(_PLACE_AND_SHAPE.sub("", line[vertex.end() :], count=1)):
            more["vertex_name" if name == "name" else name][key] = value  # the label is the name
    # NetworkX numbers the nodes by their attribute `id`, if they have one.
    keys = pa.array(list(labels), pa.string()) if len(labels) == count else numbers_from_one(count)
    attributes, in_order = more | ({"name": labels} if any(labels.values()) else {}), keys.to_pylist()
    columns = {name: pa.array(list(map(values.get, in_order)), pa.string()) for name, values in attributes.items()}
    return columns | {"id": keys}


def _pairs(text: str) -> Iterator[tuple[str, str]]:
    """Return the names and values that take turns at the end of a line."""
    words = [_unescaped(quoted) or bare for quoted, bare in _WORD.findall(text)]
    return zip(words[::2], [*words[1::2], ""], strict=False)


def _unescaped(quoted: str) -> str:
    """Undo NetworkX's escapes. A backslash before anything else shows that the writer made none."""
    return re.sub(r"\\(.)", r"\1", quoted) if "\\" in quoted and re.fullmatch(_ESCAPED, quoted) else quoted


def _lists_as_edges(lines: pa.Array) -> pa.Array:
    rows = map(str.split, lines.to_pylist())
    return pa.array([f"{row[0]} {target}" for row in rows for target in row[1:]], pa.string())


def _matrix_as_edges(lines: pa.Array, count: int, first_side: int) -> pa.Array:
    cells, width = pc.ascii_split_whitespace(lines).flatten(), count - first_side
    if len(cells) != (expected := (first_side or count) * width):
        raise InputError(f"*Matrix has {len(cells):,} entries, not {expected:,}.")
    kept = np.flatnonzero(cells.cast(pa.float64()).to_numpy())
    entries = zip(kept // width + 1, kept % width + first_side + 1, cells.take(kept).to_pylist(), strict=True)
    return pa.array([f"{row} {column} {weight}" for row, column, weight in entries], pa.string())


def _edges(lines: pa.Array, relation: str) -> pa.Table:
    parts = pc.extract_regex(lines, _EDGE)
    if parts.null_count:
        raise InputError(f"{lines.filter(parts.is_null())[0].as_py()!r:.60} is not two numbers of nodes.")
    edges = pa.Table.from_struct_array(parts)
    return edges.set_column(0, "relation", pc.if_else(pc.equal(edges[0], ""), relation, edges[0]))


def _edge_attributes(edges: pa.Table) -> list[tuple[str, pa.Array]]:
    """Return the weights, the relations, and the pairs of a name and a value that may follow a weight."""
    given = {name: edges[name].combine_chunks() for name in ("weight", "relation", "rest")}
    given = {name: cells for name, cells in given.items() if pc.max(pc.binary_length(cells)).as_py()}
    more = Attributes()
    for row, rest in enumerate(given.pop("rest").to_pylist() if "rest" in given else []):
        for name, value in _pairs(rest):
            more.texts[name][row] = value
    if "weight" in given:
        given["weight"] = typed(given["weight"], {"number"})
    return [*given.items(), *more.typed(len(edges)).items()]
