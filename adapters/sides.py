"""Two kinds of node: tell them apart where the input numbers each kind on its own."""

from dataclasses import replace

import numpy as np

from rgg_graph.adapters.id_spaces import ids_are_unrelated
from rgg_graph.core.arrays import BoolArray, IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph
from rgg_graph.core.ids import distinct_ids, id_array, id_order
from rgg_graph.queries.sides import edges_within, find_sides

_UNNAMED_ENDS = ("source", "target")


def with_sides(graph: Graph, two_sided: bool | None) -> Graph:
    """Return the graph as `two_sided` says to read it. With None, refuse one whose ids seem to name two nodes each."""
    if graph.side is not None or not len(graph.sources):
        return graph
    if graph.end_names is None and not two_sided:
        return graph
    starts, ends = _used(graph, graph.sources), _used(graph, graph.targets)
    if not (starts & ends).any():
        return replace(graph, side=ends)
    if two_sided:
        return _two_sided(graph)
    if two_sided is None and ids_are_unrelated(graph):
        source, target = graph.end_names or _UNNAMED_ENDS
        raise InputError(
            f"{source!r} and {target!r} seem to number two kinds of node separately: the {(starts & ends).sum():,} ids "
            "that are in both have unrelated edges in each. If so, pass two_sided=True or --two-sided. "
            "If an id means the same node in both, pass two_sided=False or --one-sided."
        )
    return graph


def _used(graph: Graph, nodes: IntArray) -> BoolArray:
    used = np.zeros(graph.node_count, bool)
    used[nodes] = True
    return used


def _two_sided(graph: Graph) -> Graph:
    if graph.end_names is None or runs_both_ways(graph):
        side = find_sides(graph.adjacency, fewest_cycles=0)
        if side is None:
            raise InputError(
                "The graph is not two-sided: however its nodes are split, many edges stay within a side. If two kinds "
                "of node were merged because they share ids, pass the table of edges that it was built from."
            )
        return replace(graph, side=side)
    # Ids that are all different already, in edges that point either way, would be cut in two.
    side = find_sides(graph.adjacency)
    return prefix_sides(graph) if side is None or edges_within(graph.adjacency, side) else replace(graph, side=side)


def runs_both_ways(graph: Graph) -> bool:
    """Return whether every edge is also given reversed, as in a symmetric matrix."""
    sources, targets = graph.sources.astype(np.int64), graph.targets.astype(np.int64)
    return np.array_equal(np.sort(sources << 32 | targets), np.sort(targets << 32 | sources))


def prefix_sides(graph: Graph, shape: tuple[int, int] | None = None) -> Graph:
    """Give the starts and the ends of the edges ids of their own, such as "user_id:1" and "item_id:1".

    A node without edges has no side, and is left out, unless it is a row or a column of a matrix of this `shape`.
    """
    names = graph.end_names if graph.end_names and len(set(graph.end_names)) == 2 else _UNNAMED_ENDS
    if shape:
        starts, ends, sources, targets = np.arange(shape[0]), np.arange(shape[1]), graph.sources, graph.targets
    else:
        (starts, sources), (ends, targets) = map(distinct_ids, (graph.sources, graph.targets))
    texts = [f"{name}:{node}" for name, used in zip(names, (starts, ends), strict=True) for node in graph.ids[used]]
    if len(set(texts)) < len(texts):
        raise InputError("Some different ids read alike as text, as 1 and '1' do. Give each column ids of one type.")
    ids = id_array(texts)
    order = id_order(ids)
    number = np.argsort(order).astype(np.int32)
    return Graph(
        ids[order], number[sources], number[len(starts) + targets], None, names, order >= len(starts), prefixed=True
    )
