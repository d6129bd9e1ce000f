"""Two kinds of node: tell them apart where the input numbers each kind on its own."""

from dataclasses import replace

import numpy as np

from rgg_graph.adapters.id_spaces import ids_are_unrelated
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import ENDS, Graph
from rgg_graph.core.ids import distinct_ids
from rgg_graph.queries.sides import edges_within, find_sides


def with_sides(graph: Graph, two_sided: bool | None) -> Graph:
    """Return the graph as `two_sided` says to read it. With None, refuse one whose ids seem to name two nodes each."""
    if graph.side is not None or not len(graph.sources):
        return graph
    if graph.end_names is None and not two_sided:
        return graph
    starting, ending = (np.bincount(end, minlength=graph.node_count) for end in (graph.sources, graph.targets))
    if not (in_both := np.count_nonzero(np.minimum(starting, ending))):
        return replace(graph, side=ending > 0)
    if two_sided:
        return _two_sided(graph)
    joined = graph.with_zeros_as_no_edge()
    # As in a symmetric matrix, each id may start just as many edges as it ends.
    is_balanced = joined.no_edge is None and np.array_equal(starting, ending)
    if two_sided is None and not is_balanced and ids_are_unrelated(graph.node_count, *joined.joined):
        source, target = graph.end_names or ENDS
        raise InputError(
            f"{source!r} and {target!r} seem to number two kinds of node separately: the {in_both:,} ids "
            "that are in both have unrelated edges in each. If so, pass two_sided=True or --two-sided. "
            "If an id means the same node in both, pass two_sided=False or --one-sided."
        )
    return graph


def _two_sided(graph: Graph) -> Graph:
    joined = graph.with_zeros_as_no_edge()
    if graph.end_names is None or runs_both_ways(joined):
        side = find_sides(joined.adjacency, fewest_cycles=0)
        if side is None:
            raise InputError(
                "The graph is not two-sided: however its nodes are split, many edges stay within a side. If two kinds "
                "of node were merged because they share ids, pass the table of edges that it was built from."
            )
        return replace(graph, side=side)
    # Ids that are all different already, in edges that point either way, would be cut in two.
    side = find_sides(joined.adjacency)
    return prefix_sides(graph) if side is None or edges_within(joined.adjacency, side) else replace(graph, side=side)


def runs_both_ways(graph: Graph) -> bool:
    """Return whether every edge is also given reversed, as in a symmetric matrix. A full table is so by force."""
    sources, targets = (ends.astype(np.int64) for ends in graph.joined)
    if len(sources) == graph.node_count**2 and np.count_nonzero(sources == targets) == graph.node_count:
        return False
    return np.array_equal(np.sort(sources << 32 | targets), np.sort(targets << 32 | sources))


def side_prefixed(name: str, node: object) -> str:
    return f"{name}:{node}"


def prefix_sides(graph: Graph, shape: tuple[int, int] | None = None) -> Graph:
    """Give the starts and the ends of the edges ids of their own, such as "user_id:1" and "item_id:1".

    A node without edges has no side, and is left out, unless it is a row or a column of a matrix of this `shape`.
    """
    names = graph.end_names if graph.end_names and len(set(graph.end_names)) == 2 else ENDS
    if shape:
        starts, ends, sources, targets = np.arange(shape[0]), np.arange(shape[1]), graph.sources, graph.targets
    else:
        (starts, sources), (ends, targets) = map(distinct_ids, (graph.sources, graph.targets))
    texts = [
        side_prefixed(name, node) for name, used in zip(names, (starts, ends), strict=True) for node in graph.ids[used]
    ]
    if len(set(texts)) < len(texts):
        raise InputError("Some different ids read alike as text, as 1 and '1' do. Give each column ids of one type.")
    numbered = Graph.from_numbered(texts, sources, len(starts) + targets)
    side = np.zeros(len(texts), bool)
    side[numbered.find(texts[len(starts) :])] = True
    renumbered = {name: getattr(numbered, name) for name in ("ids", "sources", "targets", "vertex_numbers")}
    return replace(graph, **renumbered, end_names=names, side=side, prefixed=True, id_attribute=None)
