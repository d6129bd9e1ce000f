"""Whether the net's distances are those of a manifold, and of what dimension."""

from dataclasses import dataclass

import numpy as np

from rgg_graph.core.arrays import FloatArray

MOST_DIMENSIONS = 6
_PATCHES = 40
# A patch holds this share of the centres, within these counts: wide against the noise, yet too small to wrap round.
_PATCH_SHARE, _PATCH_SIZES = 0.12, (25, 200)
# A true direction has at least this share of the widest one's variance, and this many times the first false one's.
_LEAST_SHARE, _LEAST_GAP = 0.25, 1.5


@dataclass(frozen=True)
class Shape:
    """The likeliest dimension, and whether it stands out."""

    dimension: int
    clear: bool


def read_shape(table: FloatArray) -> Shape:
    """Count the directions in which small patches of the net extend, by classical scaling of each."""
    size = min(int(np.clip(_PATCH_SHARE * len(table), *_PATCH_SIZES)), len(table))
    spectra = np.zeros((min(_PATCHES, len(table)), max(size, MOST_DIMENSIONS + 2)))
    centring = np.eye(size) - 1 / size
    for spectrum, row in zip(spectra, table, strict=False):  # centres come in random order
        patch = np.argsort(row, kind="stable")[:size]
        squares = np.square(table[np.ix_(patch, patch)], dtype=float) * (1 - np.eye(size))
        values = np.linalg.eigvalsh(-centring @ squares @ centring)[::-1]
        spectrum[:size] = values / max(values[0], 1e-300)
    shares = np.maximum(np.median(spectra, 0), 1e-3)[: MOST_DIMENSIONS + 1]
    gaps = np.where(shares[:-1] >= _LEAST_SHARE, shares[:-1] / shares[1:], 0)
    return Shape(int(gaps.argmax()) + 1, bool(gaps.max() >= _LEAST_GAP))
