"""igraph graphs."""

from itertools import chain
from typing import Any

import numpy as np

from rgg_graph.core.arrays import IntArray
from rgg_graph.core.graph import Graph


def vertex_ends(graph: Any) -> tuple[IntArray, IntArray]:
    """Return the vertex indices at the two ends of each edge."""
    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int32, 2 * graph.ecount())
    return ends[0::2].copy(), ends[1::2].copy()


def vertex_names(graph: Any) -> list[str] | None:
    """Return the vertices' names if they can serve as ids: all text, and all different."""
    if "name" not in graph.vertex_attributes():
        return None
    names = graph.vs["name"]
    all_text = all(issubclass(kind, str) for kind in set(map(type, names)))
    return names if all_text and len(set(names)) == len(names) else None


def from_igraph(graph: Any) -> Graph:
    """Read an igraph graph. Its ids are the vertex names, or without names the indices."""
    names = vertex_names(graph)
    if not names:
        return Graph(np.arange(graph.vcount()), *vertex_ends(graph))
    return Graph.from_numbered(names, *vertex_ends(graph), keep_indices=True)
