"""igraph graphs."""

from collections.abc import Hashable
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from rgg_graph.adapters.columns import listed
from rgg_graph.adapters.weights import Choice, EdgeColumns, with_weights
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import ENDS, Graph, is_missing

BY_INDEX = "index"


def vertex_ends(graph: Any) -> tuple[IntArray, IntArray]:
    """Return the vertex indices at the two ends of each edge."""
    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int32, 2 * graph.ecount())
    return ends[0::2].copy(), ends[1::2].copy()


def vertex_ids(graph: Any, attribute: str) -> list[Hashable] | None:
    """Return a vertex attribute if it can serve as the ids: every vertex has a value of its own."""
    if attribute not in graph.vertex_attributes():
        return None
    values = graph.vs[attribute]
    kinds = set(map(type, values))
    if not all(issubclass(kind, Hashable) for kind in kinds) or len(set(values)) < len(values):
        return None
    if kinds - {str, int} and any(map(is_missing, values)):
        return None
    # igraph's readers, and data frames that also hold a weight, turn whole numbers into floats.
    whole = all(issubclass(kind, float) for kind in kinds) and all(value.is_integer() for value in values)
    return list(map(int, values)) if whole else values


def from_igraph(graph: Any, node_id: str | None = None, weight: Choice = True) -> Graph:
    """Read an igraph graph. Its ids are the attribute `node_id`; by default the names, or without them the indices."""
    ids = None if node_id == BY_INDEX else vertex_ids(graph, node_id or "name")
    if ids is None and node_id not in (None, BY_INDEX):
        usable = [name for name in graph.vertex_attributes() if vertex_ids(graph, name)]
        raise InputError(f"Not every vertex has its own {node_id!r}. These can be ids: {listed([*usable, BY_INDEX])}.")
    if ids:
        numbered = Graph.from_numbered(ids, *vertex_ends(graph), keep_indices=True)
    else:
        numbered = Graph(np.arange(graph.vcount()), *vertex_ends(graph))
    types = graph.vs["type"] if "type" in graph.vertex_attributes() else []
    if numbered.vertex_numbers is not None and types:
        types = [types[vertex] for vertex in np.argsort(numbered.vertex_numbers)]
    read = replace(
        numbered.with_marked_sides(types),
        vertex_numbers=None if node_id else numbered.vertex_numbers,
        end_names=ENDS if graph.is_directed() else None,
        id_attribute=node_id,
    )
    names = graph.edge_attributes()
    columns = EdgeColumns(names, lambda column, rows: (graph.es[:rows] if rows else graph.es)[names[column]])
    return with_weights(read, columns, weight)
