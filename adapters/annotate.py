"""Put a value for each edge back on the user's graph."""

from dataclasses import replace
from typing import Any

import numpy as np

from rgg_graph.adapters.dispatch import as_graph, is_a
from rgg_graph.adapters.igraph_graphs import BY_INDEX, from_igraph, vertex_ids
from rgg_graph.adapters.sides import prefix_sides
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph, pair_keys
from rgg_graph.core.ids import ABSENT


def annotate(target: Any, graph: Graph, values: np.ndarray, name: str) -> None:
    """Set the edge attribute `name` on an igraph or NetworkX graph, or that column on a pandas data frame.

    `values` holds one value for each edge of `graph`. Edges are matched by their ends, so `target` may be
    reordered or a subgraph. If it has an edge that `graph` lacks, nothing is set.
    """
    if is_a(target, "igraph", "Graph"):
        target.es[name] = values[_matching_igraph_edges(target, graph)].tolist()
    elif is_a(target, "networkx", "Graph"):
        matched = values[matching_edges(as_graph(target, weight=None), graph)].tolist()
        for (_, _, attributes), value in zip(target.edges(data=True), matched, strict=True):
            attributes[name] = value
    elif is_a(target, "pandas", "DataFrame"):
        matched = values[matching_edges(as_graph(target, weight=None), graph)]
        if len(matched) != len(target):
            raise InputError("Only a data frame with one row for each edge can be annotated.")
        target[name] = matched
    else:
        raise InputError(
            f"Cannot annotate {type(target).__name__}: pass an igraph or NetworkX graph or a pandas data frame, "
            "or use edge_distances, which follows the order of the input."
        )


def _matching_igraph_edges(target: Any, fitted: Graph) -> IntArray:
    """A fit knows the vertices by name or, as a fit of their matrix does, by index."""
    named = vertex_ids(target, fitted.id_attribute or "name") is not None and fitted.id_attribute != BY_INDEX
    if named:
        try:
            return matching_edges(from_igraph(target, fitted.id_attribute, None), fitted)
        except InputError:
            # A subgraph has indices of its own, which could match by chance.
            if fitted.id_attribute or fitted.vertex_numbers is not None or target.vcount() != fitted.node_count:
                raise
    by_index = from_igraph(target, BY_INDEX, None)
    if fitted.vertex_numbers is not None and target.vcount() <= fitted.node_count:
        by_index = replace(by_index, ids=fitted.ids[fitted.vertex_numbers[: target.vcount()]])
    return matching_edges(by_index, fitted)


def matching_edges(own: Graph, fitted: Graph) -> IntArray:
    """Return for each edge of `own` the position of an edge of `fitted` between the same two nodes."""
    if fitted.prefixed and (fitted.find(own.ids[:1]) == ABSENT).all():
        own = prefix_sides(replace(own, end_names=fitted.end_names))
    number = fitted.find(own.ids)
    renumbered = replace(fitted, sources=number[own.sources], targets=number[own.targets])
    wanted, known = (pair_keys(graph.sources, graph.targets) for graph in (renumbered, fitted))
    if np.array_equal(wanted, known):
        return np.arange(len(known))
    order = np.argsort(known)
    positions = order[np.minimum(np.searchsorted(known[order], wanted), len(known) - 1)]
    if (strangers := np.flatnonzero(known[positions] != wanted)).size:
        source, target = own.ids.item(own.sources[strangers[0]]), own.ids.item(own.targets[strangers[0]])
        raise InputError(
            f"The edge ({source!r}, {target!r}) is not in the graph that was fitted, so nothing was set. "
            "Fit this graph, or ask pair_distances for pairs that are not edges."
        )
    return positions
