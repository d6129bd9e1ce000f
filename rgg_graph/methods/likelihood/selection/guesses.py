"""First guesses from the graph alone: the dimension, and whether there are hubs."""

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.arrays import FloatArray
from rgg_graph.methods.likelihood.manifold.cells import subsample
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.solver.coarsening import Level

# An axis of a neighbourhood counts as a dimension above this share of the widest one's variance.
_WIDE_AXIS = 0.3
# A neighbourhood has as many nodes as a degree, but enough to show its axes and too few to show its curvature.
_PROBES, _FEWEST_NEAR, _LARGEST_SHARE = 40, 20, 1 / 25


def looks_hubbed(observed: Observed) -> bool:
    """Return whether degrees differ from those of their neighbours by more than chance and uneven density explain."""
    logs, degrees = np.log(observed.degrees)[:, None], observed.degrees
    around = smoothed(observed.adjacency, logs)
    # Density shows in the neighbours' degrees and in theirs in turn; a hub's own effect shows in neither.
    side = np.zeros_like(logs) if observed.side is None else observed.side[:, None]
    design = np.hstack([np.ones_like(logs), side, around, smoothed(observed.adjacency, around)]).astype(float)
    excess = logs - design @ np.linalg.lstsq(design, logs)[0]
    return bool(
        excess.var() > 1.1 * np.mean(1 / degrees) + 0.02 or (logs - around).var() > 2.5 * np.mean(1 / degrees) + 0.15
    )


def guess_dimension(observed: Observed, level: Level, rng: Generator) -> int:
    """Count the wide axes of a typical neighbourhood among the slow modes."""
    rows, degree = level.rows, level.adjacency.nnz / len(level.rows)
    size = int(np.clip(degree, _FEWEST_NEAR, max(_FEWEST_NEAR, _LARGEST_SHARE * len(rows))))
    spreads = []
    for similarities in subsample(rows, _PROBES, rng) @ rows.T:
        near = rows[np.argpartition(-similarities, min(size, len(rows) - 1))[:size]]
        near = near - near.mean(axis=0)
        spread = np.linalg.eigvalsh(near.T @ near)[::-1]
        spreads.append(spread / max(spread[0], 1e-20))
    # At a low degree, neighbourhoods are threads between holes, whatever the dimension.
    return max(1 + observed.low_degree, int((np.median(spreads, axis=0) > _WIDE_AXIS).sum()))


def smoothed(adjacency: sparse.csr_array, values: FloatArray, weights: FloatArray | None = None) -> FloatArray:
    """Return the mean of the rows of `values` over each node's neighbours."""
    if weights is None:
        return adjacency @ values / np.diff(adjacency.indptr).astype(np.float32)[:, None]
    return adjacency @ (values * weights[:, None]) / (adjacency @ weights)[:, None]
