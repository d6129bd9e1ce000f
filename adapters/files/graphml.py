"""GraphML. igraph's reader rounds long integers, and misplaces or drops what NetworkX and APOC write."""

import re
from dataclasses import dataclass
from xml.parsers import expat

import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.files.edge_file import EdgeFile, ReadOptions
from rgg_graph.adapters.files.listed_graph import Attributes, Kind, ListedGraph, positions_among
from rgg_graph.core.errors import InputError

_KINDS: dict[str, Kind] = {
    "int": "integer",
    "long": "integer",
    "float": "number",
    "double": "number",
    "boolean": "boolean",
}


@dataclass
class _Key:
    """An attribute's declaration. One without a name holds an editor's drawing."""

    name: str | None
    kind: Kind = "text"
    default: str | None = None


class _Document:
    """Collects the nodes and edges as the parser meets them."""

    def __init__(self) -> None:
        self.keys: dict[tuple[str, str], _Key] = {}
        self.node_ids: list[str | None] = []
        self.edge_ids: list[str | None] = []
        self.sources: list[str | None] = []
        self.targets: list[str | None] = []
        self.attributes = {"node": Attributes(), "edge": Attributes()}
        self.text: list[str] = []
        self._has_graph = False
        self._owner, self._row = "", 0
        self._key = _Key(None)

    def start(self, tag: str, given: dict[str, str]) -> None:
        self.text.clear()
        if tag == "data":
            # APOC does not declare a property whose values differ in type.
            name = given.get("key", "")
            self._key = self.keys.get((self._owner, name)) or _Key(name)
        elif tag == "edge":
            self._owner, self._row = tag, len(self.sources)
            self.edge_ids.append(given.get("id"))
            self.sources.append(given.get("source"))
            self.targets.append(given.get("target"))
        elif tag == "node":
            self._owner, self._row = tag, len(self.node_ids)
            self.node_ids.append(given.get("id"))
        elif tag == "key":
            self._declare(given)
        elif tag in ("graph", "hyperedge"):
            if self._has_graph:
                raise InputError(
                    "This GraphML file holds several graphs, nested groups or hyperedges. Save one flat graph."
                )
            self._has_graph = True

    def end(self, tag: str) -> None:
        if tag == "data":
            if self._owner and self._key.name:
                attributes = self.attributes[self._owner]
                attributes.texts[self._key.name][self._row] = "".join(self.text)
                attributes.kinds[self._key.name].add(self._key.kind)
        elif tag == self._owner:
            self._owner = ""
        elif tag == "default":
            self._key.default = "".join(self.text)

    def _declare(self, given: dict[str, str]) -> None:
        key_id, domain = given.get("id", ""), given.get("for", "all")
        name = given.get("attr.name", None if "yfiles.type" in given else key_id)
        self._key = _Key(name, _KINDS.get(given.get("attr.type", ""), "text"))
        for owner, attributes in self.attributes.items():
            if domain in (owner, "all"):
                self.keys[owner, key_id] = self._key
                if name and domain == owner:
                    attributes.texts.setdefault(name, {})  # so that the columns come in the keys' order

    def with_defaults(self, owner: str, count: int) -> Attributes:
        """Return the attributes of "node" or "edge", with the keys' defaults where values are left out."""
        attributes = self.attributes[owner]
        for (domain, _), key in self.keys.items():
            if domain == owner and key.name and key.default is not None:
                attributes.texts[key.name] = dict.fromkeys(range(count), key.default) | attributes.texts[key.name]
                attributes.kinds[key.name].add(key.kind)
        return attributes

    def has_made_up_ids(self) -> bool:
        """igraph and APOC call the nodes n0, n1, ... NetworkX, whose keys are d0, d1, ..., writes the user's own."""
        by_networkx = any(
            key.name == "name" and re.fullmatch(r"d\d+", key_id) for (_, key_id), key in self.keys.items()
        )
        return not by_networkx and all(re.fullmatch(r"n\d+", node or "") for node in self.node_ids)


def read_graphml(contents: bytes, options: ReadOptions) -> EdgeFile:
    """Read GraphML. The ids are the nodes' own, unless the writer made those up and the nodes have names."""
    document = _parsed(contents, options)
    sources, targets = pa.array(document.sources, pa.string()), pa.array(document.targets, pa.string())
    ends = pc.unique(pa.concat_arrays([sources, targets])).drop_null()
    keys = pa.array(document.node_ids, pa.string())
    # APOC's export of a query may leave nodes out, or name the edges' ends by a property.
    unlisted = ends.filter(pc.invert(pc.is_in(ends, keys)))
    if len(unlisted) == len(ends):
        keys, nodes = ends, {}
    else:
        keys = pa.concat_arrays([keys, unlisted])
        nodes = document.with_defaults("node", len(keys)).spelled(len(keys))
    own_id = _id_name(nodes)
    edges = document.with_defaults("edge", len(sources)).typed(len(sources))
    if any(document.edge_ids):
        edges[_id_name(edges)] = pa.array(document.edge_ids, pa.string())
    return ListedGraph(
        nodes | {own_id: keys},
        ["name", own_id] if document.has_made_up_ids() else [own_id],
        positions_among(keys, sources),
        positions_among(keys, targets),
        list(edges.items()),
    ).edge_file(options)


def _id_name(attributes: dict[str, pa.Array]) -> str:
    return "graphml_id" if "id" in attributes else "id"


def _parsed(contents: bytes, options: ReadOptions) -> _Document:
    document = _Document()
    # With --encoding, the text is UTF-8 by now, whatever it declares.
    parser = expat.ParserCreate("utf-8" if options.encoding else None)
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = document.start, document.end
    parser.CharacterDataHandler = document.text.append
    try:
        parser.Parse(contents.lstrip(), True)
    except InputError:
        raise
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise InputError(f"Not valid GraphML: {error}.") from None
    return document
