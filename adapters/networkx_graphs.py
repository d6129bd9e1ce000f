"""NetworkX graphs, directed or not, with or without parallel edges."""

from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from rgg_graph.adapters.weights import Choice, EdgeColumns, with_weights
from rgg_graph.core.graph import ENDS, Graph


def from_networkx(graph: Any, weight: Choice = True) -> Graph:
    """Read a NetworkX graph. Its edges keep the order of `graph.edges`."""
    position = {node: index for index, node in enumerate(graph)}
    triples = list(chain.from_iterable(graph.edges(data=True)))
    sources, targets = (np.fromiter(map(position.__getitem__, triples[end::3]), np.int32) for end in (0, 1))
    numbered = Graph.from_numbered(position, sources, targets)
    if any("bipartite" in attributes for attributes in islice(graph.nodes.values(), 1)):
        numbered = numbered.with_marked_sides([graph.nodes[node].get("bipartite") for node in numbered.ids.tolist()])
    numbered = replace(numbered, end_names=ENDS if graph.is_directed() else None)
    return numbered if weight is None else with_weights(numbered, EdgeColumns.of_records(triples[2::3]), weight)
