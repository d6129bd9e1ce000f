"""First guesses from the graph alone: the dimension, and whether there are hubs."""

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.arrays import FloatArray
from rgg_graph.methods.likelihood.cells import subsample
from rgg_graph.methods.likelihood.observed import Observed
from rgg_graph.methods.spectral import MODES, Spectrum

# An axis of a neighbourhood counts as a dimension above this share of the widest one's variance.
_WIDE_AXIS = 0.3


def looks_hubbed(observed: Observed) -> bool:
    """Return whether degrees differ from those of their neighbours by more than chance and uneven density explain."""
    logs, degrees = np.log(observed.degrees)[:, None], observed.degrees
    around = smoothed(observed.adjacency, logs)
    # Density shows in the neighbours' degrees and in theirs in turn; a hub's own pull shows in neither.
    side = np.zeros_like(logs) if observed.side is None else observed.side[:, None]
    design = np.hstack([np.ones_like(logs), side, around, smoothed(observed.adjacency, around)]).astype(float)
    excess = logs - design @ np.linalg.lstsq(design, logs)[0]
    return bool(
        excess.var() > 1.1 * np.mean(1 / degrees) + 0.02 or (logs - around).var() > 2.5 * np.mean(1 / degrees) + 0.15
    )


def directions(spectrum: Spectrum, least: int) -> FloatArray:
    """Return each node's clear modes as a unit vector of MODES entries. That takes out the size of its degree."""
    modes = spectrum.clear_modes(least)
    rows = np.zeros((len(modes), MODES), np.float32)
    rows[:, : modes.shape[1]], rows[:, -1] = modes, np.sqrt(np.square(modes).mean())
    return rows / np.sqrt(np.einsum("nk,nk->n", rows, rows))[:, None]


def guess_dimension(observed: Observed, spectrum: Spectrum, rng: Generator) -> tuple[int, bool]:
    """Count the wide axes of a typical neighbourhood among the modes, and say whether the count could be too high."""
    rows = directions(spectrum, 2)
    size = int(np.clip(observed.degrees.mean(), 20, max(20, len(rows) // 25)))
    spreads = []
    for probe in subsample(np.arange(len(rows)), 40, rng):
        around = observed.adjacency[[probe]]
        around = (
            (around @ observed.adjacency).indices if 20 < len(rows) / 25 > around.nnz**2 / 25 else np.arange(len(rows))
        )
        near = rows[around[np.argsort(-(rows[around] @ rows[probe]))[:size]]]
        near = near - near.mean(axis=0)
        spread = np.linalg.eigvalsh(near.T @ near)[::-1]
        spreads.append(spread / max(spread[0], 1e-20))
    widths = np.median(spreads, axis=0)
    count = max(1, int((widths > _WIDE_AXIS).sum()))
    return count, bool(widths[count] > widths[count - 1] / 4 or spectrum.clear < 4 * count)


def smoothed(adjacency: sparse.csr_array, values: FloatArray, weights: FloatArray | None = None) -> FloatArray:
    """Return the mean of the rows of `values` over each node's neighbours."""
    if weights is None:
        return adjacency @ values / np.diff(adjacency.indptr).astype(np.float32)[:, None]
    return adjacency @ (values * weights[:, None]) / (adjacency @ weights)[:, None]
