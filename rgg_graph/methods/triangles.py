"""Tell random components from geometric ones by their triangles, for thousands of small components at once."""

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import BoolArray, IntArray
from rgg_graph.core.graph import edge_ends
from rgg_graph.queries.overlap import shared_neighbours

# This many edges of a component measure its triangles to within a tenth.
_EDGES_A_COMPONENT = 200
# Chance gives between these times the triangles that degrees explain. Geometry gives more, and two sides none.
_BY_CHANCE = (0.5, 1.5)
# Above this share of all pairs, even geometry may have no room for more triangles.
_DENSE = 0.25


def look_random(adjacency: sparse.csr_array, component: IntArray) -> BoolArray:
    """Return whether each component clearly has just the triangles of a random graph with its degrees."""
    sizes, degrees = np.bincount(component), np.diff(adjacency.indptr).astype(float)
    volumes = np.bincount(component, degrees)
    sources, targets = edge_ends(adjacency)
    tried = np.random.default_rng(0).random(len(sources)) * volumes[component[sources]] < 2 * _EDGES_A_COMPONENT
    sources, targets = sources[tried], targets[tried]
    found = np.bincount(component[sources], shared_neighbours(adjacency, sources, targets), len(sizes))
    expected = np.bincount(component[sources], (degrees[sources] - 1) * (degrees[targets] - 1), len(sizes))
    expected = expected * np.bincount(component, degrees * (degrees - 1)) / volumes**2
    margin = 2 * np.sqrt(3 * (found + 1))  # two standard errors, where a triangle may be met at all three edges
    return (
        (_BY_CHANCE[0] * expected < found) & (found + margin < _BY_CHANCE[1] * expected) & (volumes < _DENSE * sizes**2)
    )
