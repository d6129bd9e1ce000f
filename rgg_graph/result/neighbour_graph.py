"""Nearest neighbours as the sparse matrix that scikit-learn takes for metric="precomputed"."""

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.queries.latent_graph import LatentGraph, ranks_within
from rgg_graph.queries.neighbours import nearest

# scikit-learn refuses infinity, so nodes of other components are this many times as far as the farthest neighbour.
_FAR = 10


def neighbour_graph(latent: LatentGraph, nodes: IntArray, k: int, among: IntArray, node_count: int) -> sparse.csr_array:
    """Return a row for each of `nodes` and a column for each of `among`, with k + 1 entries a row, nearest first.

    That is the form of `KNeighborsTransformer`: estimators drop a row's first entry where it is the node itself.
    """
    column = np.full(node_count, -1, np.int32)
    column[among] = np.arange(len(among))
    if np.count_nonzero(column >= 0) < len(among):
        raise InputError("The columns of a neighbour graph are distinct nodes, but a node is named twice.")
    width = min(k + 1, len(among))
    distinct, row = np.unique(nodes, return_inverse=True)
    found = nearest(latent, distinct, max(width, 1), column >= 0)
    is_own = column[distinct] >= 0
    columns, distances = np.full((len(distinct), width + 1), -1, np.int32), np.zeros((len(distinct), width + 1))
    columns[is_own, 0] = column[distinct[is_own]]
    rows = np.searchsorted(distinct, found.sources)
    places = rows, found.ranks - 1 + is_own[rows]
    columns[places], distances[places] = column[found.targets], found.distances
    columns, distances = columns[:, :width], distances[:, :width]

    # It also refuses a short row. Those of small components are filled with the first columns that they lack.
    short = np.flatnonzero((columns < 0).any(axis=1))
    held = columns[short]
    lacking = np.ones((len(short), width + 1), bool)
    lacking[np.arange(len(short))[:, None], np.minimum(held, width)] = False
    owners, spare = np.nonzero(lacking[:, :width])
    distances[columns < 0] = _FAR * (distances.max(initial=0) or 1)
    columns[columns < 0] = spare[ranks_within(owners) < (held < 0).sum(axis=1)[owners]]
    starts = width * np.arange(len(nodes) + 1, dtype=sparse.get_index_dtype(maxval=width * len(nodes)))
    return sparse.csr_array((distances[row].ravel(), columns[row].ravel(), starts), (len(nodes), len(among)))
