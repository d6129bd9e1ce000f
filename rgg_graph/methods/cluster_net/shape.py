"""Whether the net's distances are those of a manifold, and of what dimension."""

from dataclasses import dataclass

import numpy as np

from rgg_graph.methods.cluster_net.distances import NetDistances
from rgg_graph.methods.cluster_net.scales import Scales

MOST_DIMENSIONS = 6
_PATCHES = 40
# A patch holds this share of the centres, within these counts: wide against the noise, yet too small to wrap round.
_PATCH_SHARE, _PATCH_SIZES = 0.12, (25, 200)
# A true direction has at least this share of the widest one's variance, and this many times the first false one's.
_LEAST_SHARE, _LEAST_GAP = 0.25, 1.5

# Noisy paths branch like a tree and look thin, so a line must be far thinner than that.
_THIN_SHARE = 0.1


@dataclass(frozen=True)
class Shape:
    """What a table of distances says about the space.

    Attributes:
        dimension: The likeliest dimension.
        clear: Whether it stands out.
        edge_surplus: The edges that the link gives at these distances, over those of the graph. It is well above 1
            if paths are shorter than the hops they replace, as when the link has the wrong shape.
    """

    dimension: int
    clear: bool
    edge_surplus: float


def read_shape(run: NetDistances, scales: Scales) -> Shape:
    """Count the directions in which small patches of the net extend, by classical scaling of each."""
    table, covered = run.table, np.bincount(run.cover)
    size = min(int(np.clip(_PATCH_SHARE * len(table), *_PATCH_SIZES)), len(table))
    spectra = np.zeros((min(_PATCHES, len(table)), max(size, MOST_DIMENSIONS + 2)))
    centring = np.eye(size) - 1 / size
    for spectrum, row in zip(spectra, table, strict=False):  # centres come in random order
        patch = np.argsort(row, kind="stable")[:size]
        squares = np.square(table[np.ix_(patch, patch)], dtype=float) * (1 - np.eye(size))
        values = np.linalg.eigvalsh(-centring @ squares @ centring)[::-1]
        spectrum[:size] = values / max(values[0], 1e-300)
    shares = np.maximum(np.median(spectra, 0), 1e-3)[: MOST_DIMENSIONS + 1]
    gaps = shares[:-1] / shares[1:]
    gaps[2:] *= shares[2:-1] >= _LEAST_SHARE
    gaps[0] = np.inf if shares[1] < _THIN_SHARE else 0
    density = np.average([scales.chances(row) @ covered for row in table], weights=covered) / len(run.cover)
    return Shape(int(gaps.argmax()) + 1, bool(gaps.max() >= _LEAST_GAP), float(density / scales.density))
