"""Choose the adapter for whatever the user passed."""

import inspect
import os
import sys
from collections.abc import Iterable
from typing import Any

from scipy import sparse

from rgg_graph.adapters import arrays
from rgg_graph.adapters.igraph_graphs import from_igraph
from rgg_graph.adapters.networkx_graphs import from_networkx
from rgg_graph.adapters.weights import Choice, Weight, as_choice, is_listed, with_listed_weights, without_weights
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph


def is_a(value: Any, library: str, kind: str) -> bool:
    """Like `isinstance`, without importing the library: if it is not loaded, none of its objects exist."""
    return isinstance(value, getattr(sys.modules.get(library), kind, ()))


def as_graph(source: Any, two_sided: bool | None = None, node_id: str | None = None, weight: Weight = True) -> Graph:
    """Return `source` in NumPy form. `two_sided` lets a matrix be of any shape; `with_sides` does the rest."""
    if is_listed(weight):
        return with_listed_weights(_read(source, two_sided, node_id, None), weight)
    return _read(source, two_sided, node_id, as_choice(weight))


def _read(source: Any, two_sided: bool | None, node_id: str | None, weight: Choice) -> Graph:
    if is_a(source, "igraph", "Graph"):
        return from_igraph(source, node_id, weight)
    if isinstance(source, str | os.PathLike):
        from rgg_graph.adapters.files import read_edges

        return read_edges(source, node_id=node_id, weight=weight).graph
    if node_id is not None:
        raise InputError(f"node_id is for igraph graphs and the paths of files, not for {type(source).__name__}.")
    if isinstance(source, Graph):
        return _as_weighted_already(source, weight)
    if hasattr(source, "read_graph"):
        if weight is not True and "weight" in inspect.signature(source.read_graph).parameters:
            return source.read_graph(weight=weight)
        return _as_weighted_already(source.read_graph(), weight)
    if sparse.issparse(source):
        return arrays.from_matrix(source, two_sided, weight)
    if is_a(source, "networkx", "Graph"):
        return from_networkx(source, weight)
    if is_a(source, "pandas", "DataFrame") or hasattr(source, "__arrow_c_stream__"):
        from rgg_graph.adapters.frames import from_frame

        return from_frame(source, two_sided, weight)
    if hasattr(source, "__array__"):
        return arrays.from_array(source, two_sided, weight)
    if isinstance(source, Iterable) and not isinstance(source, bytes | dict):
        return arrays.from_pairs(source, weight)
    raise InputError(
        f"Cannot read a graph from {type(source).__name__}. Pass an igraph or NetworkX graph, a Neo4jGraph, "
        "an adjacency matrix, a data frame, a list or array of edges, or the path of a file."
    )


def _as_weighted_already(graph: Graph, weight: Choice) -> Graph:
    if weight is None:
        return without_weights(graph)
    if weight is not True and (graph.weights is None or weight != (graph.weight_name or "weight")):
        raise InputError(f"This graph holds no {weight!r}. Choose the weight where it is read, or pass the values.")
    return graph
