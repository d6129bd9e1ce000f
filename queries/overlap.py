"""How far two nodes' neighbourhoods overlap."""

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import FloatArray, IntArray

# Rows are copied to be compared, about this many entries at a time.
_ENTRIES_A_CHUNK = 2_000_000


def shared_neighbours(adjacency: sparse.csr_array, sources: IntArray, targets: IntArray) -> FloatArray:
    """Count the neighbours that the two nodes of each pair have in common."""
    degrees = np.diff(adjacency.indptr)
    cuts = np.flatnonzero(np.diff(np.cumsum(degrees[sources] + degrees[targets]) // _ENTRIES_A_CHUNK)) + 1
    pieces = zip(np.split(sources, cuts), np.split(targets, cuts), strict=True)
    return np.concatenate([(adjacency[here] * adjacency[there]).sum(axis=1) for here, there in pieces])
