"""Choose the adapter for whatever the user passed."""

from typing import Any

import numpy as np

from rgg_graph.core.graph import Graph


def as_graph(source: Any) -> Graph:
    """Return `source` in NumPy form."""
    if isinstance(source, Graph):
        return source
    if hasattr(source, "read_graph"):
        return source.read_graph()
    return Graph(np.arange(source.shape[0]), *source.nonzero())
