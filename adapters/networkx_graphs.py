"""NetworkX graphs, directed or not, with or without parallel edges."""

from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from rgg_graph.core.graph import Graph


def from_networkx(graph: Any) -> Graph:
    """Read a NetworkX graph. Its edges keep the order of `graph.edges`."""
    position = {node: index for index, node in enumerate(graph)}
    ends = np.fromiter(map(position.__getitem__, chain.from_iterable(graph.edges())), np.int32)
    numbered = Graph.from_numbered(position, ends[0::2], ends[1::2])
    if any("bipartite" in attributes for attributes in islice(graph.nodes.values(), 1)):
        numbered = numbered.with_marked_sides([graph.nodes[node].get("bipartite") for node in numbered.ids.tolist()])
    return replace(numbered, end_names=("source", "target")) if graph.is_directed() else numbered
