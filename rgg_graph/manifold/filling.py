"""Whether the nodes fill the rigid shape that was fitted. If so its topology is theirs, in any dimension."""

import numpy as np
from numpy.random import Generator
from scipy.spatial import cKDTree

from rgg_graph.core.arrays import FloatArray
from rgg_graph.manifold.regions import Region

# An empty ball is a gap if as wide a one beside it holds this many nodes. One probe in 2^20 finds that by chance.
_NODES_MISSING, _PROBES = 20, 2000


def filled_to(region: Region, points: FloatArray, rng: Generator) -> float | None:
    """Return the width of the least gap that would have shown among these of its points, or None if one did.

    Flat space has no bounds of its own, so there the nodes must fill the space between them.
    """
    if region.shape == "flat":
        probes = points[rng.integers(len(points), size=(2, _PROBES))].mean(axis=0)
    else:
        factors = region.dimension if region.shape == "torus" else 1
        radii = np.linalg.norm(points[0].reshape(factors, -1), axis=1, keepdims=True)
        directions = rng.normal(size=(_PROBES, factors, points.shape[1] // factors))
        probes = (radii * directions / np.linalg.norm(directions, axis=2, keepdims=True)).reshape(_PROBES, -1)
    tree = cKDTree(points)
    empty, beside = tree.query(probes)
    crowded = tree.query(points[beside], [_NODES_MISSING + 1])[0][:, 0]
    return 2 * float(np.median(crowded)) if (empty <= crowded).all() else None
