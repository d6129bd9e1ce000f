"""NetworkX graphs, directed or not, with or without parallel edges."""

from itertools import chain
from typing import Any

import numpy as np

from rgg_graph.core.graph import Graph


def from_networkx(graph: Any) -> Graph:
    """Read a NetworkX graph. Its edges keep the order of `graph.edges`."""
    position = {node: index for index, node in enumerate(graph)}
    ends = np.fromiter(map(position.__getitem__, chain.from_iterable(graph.edges())), np.int32)
    return Graph.from_numbered(position, ends[0::2], ends[1::2])
