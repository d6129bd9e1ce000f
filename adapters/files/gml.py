"""GML. igraph's reader rounds long integers, drops lists, and swaps the ends of undirected edges."""

import json
import re
import sys
from collections.abc import Iterator
from html.entities import html5
from typing import Any

import pyarrow as pa

from rgg_graph.adapters.files.edge_file import EdgeFile, ReadOptions
from rgg_graph.adapters.files.listed_graph import Attributes, ListedGraph, positions_among
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import ENDS

# The usual start of an edge, in one match for speed; a key with its value or its opening bracket; or else a closing
# bracket, a comment or a mistake.
_TOKEN = re.compile(
    r"\s*+(?:edge\s*+\[\s*+source\s++(\d++)\s++target\s++(\d++)"
    r'|(\w++)\s*+("[^"]*+"|\[|[^\s\[\]"]++)|(#.*|\S))'
)
_REFERENCE = re.compile(r"&(?:#(\d{1,7})|#x([0-9a-fA-F]{1,6})|\w+);")
# NetworkX writes a list by repeating its key, and puts this before a lone item.
_LIST_START = '"_networkx_list_start"'


def read_gml(contents: bytes, options: ReadOptions) -> EdgeFile:
    """Read GML. The ids are the nodes' labels or names if those are distinct, and otherwise their numbers."""
    text = contents.decode()
    attributes, counts = {"node": Attributes(), "edge": Attributes()}, {"node": 0, "edge": 0}
    for owner, values in _items(text):
        texts, kinds, row = attributes[owner].texts, attributes[owner].kinds, counts[owner]
        for name, value in values.items():
            if isinstance(value, list):
                value = f'"{_as_json(value)}"'
            elif "&" in value:
                value = without_references(value)
            if value[0] == '"':
                texts[name][row] = value[1:-1]
                kinds[name].add("text")
            else:
                texts[name][row] = value
        counts[owner] += 1
    nodes, edges, count = attributes["node"].spelled(counts["node"]), attributes["edge"], counts["edge"]
    keys = nodes.setdefault("id", pa.nulls(counts["node"], pa.string()))
    if len(keys.drop_null().unique()) < len(keys):
        raise InputError("Not valid GML: not every node has its own id.")
    ends = [pa.array(map(edges.texts.pop(end, {}).get, range(count)), pa.string()) for end in ENDS]
    try:
        sources, targets = (positions_among(keys, end) for end in ends)
    except InputError as error:
        raise InputError(f"Not valid GML: {error}") from None
    for name in edges.texts:
        edges.kinds[name].add("number")
    # igraph identifies a node by its name. For NetworkX and others that is the label, and a name is only data.
    by_igraph = re.match(r'\s*Creator\s+"igraph', text)
    id_attributes = ["name", "label", "id"] if by_igraph else ["label", "name", "id"]
    return ListedGraph(nodes, id_attributes, sources, targets, list(edges.typed(count).items())).edge_file(options)


def _items(text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield "node" or "edge" with its values as spelled: a list if a key repeats, and "a.b" for a nested key."""
    path: list[str] = []
    values: dict[str, Any] = {}
    graphs = 0
    for token in _TOKEN.finditer(text):
        source, target, key, value, other = token.groups()
        if source:
            path.append("edge")
            if len(path) == 2:
                values = {"source": source, "target": target}
        elif value == "[":
            path.append(key)
            if len(path) == 2:
                values = {}
            elif path == ["graph"] and (graphs := graphs + 1) > 1:
                raise InputError("This GML file holds several graphs. Save one.")
        elif value:
            if len(path) > 2:
                key = ".".join([*path[2:], key])
            if key not in values:
                values[key] = value
            elif isinstance(values[key], list):
                values[key].append(value)
            else:
                values[key] = [values[key], value]
        elif other == "]" and path:
            closed = path.pop()
            if len(path) == 1 and closed in ("node", "edge"):
                yield closed, values
                values = {}
        elif other[0] != "#":
            line = text.count("\n", 0, token.end()) + 1
            raise InputError(f"Not valid GML: line {line} has {other!r} where a key and its value should be.")
    if path:
        raise InputError(f"Not valid GML: the file ends before the ] that closes {path[-1]!r}.")


def _as_json(values: list[str]) -> str:
    items = (
        json.dumps(without_references(value[1:-1]), ensure_ascii=False) if value[0] == '"' else value
        for value in values
        if value != _LIST_START
    )
    return f"[{', '.join(items)}]"


def without_references(text: str) -> str:
    """Spell out `&#252;` and `&amp;`. `html.unescape` would also change control characters, and the text `&copy`."""

    def character(reference: re.Match[str]) -> str:
        if not reference.lastindex:
            return html5.get(reference[0][1:], reference[0])
        code = int(reference[1]) if reference[1] else int(reference[2], 16)
        return chr(code) if code <= sys.maxunicode else reference[0]

    return _REFERENCE.sub(character, text)
