"""The slowest modes of a random walk on the graph."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import blocks, in_parallel, kernel
from rgg_graph.methods.lanes import WIDE, add_scaled, load, store, zero

MODES = 2 * WIDE
LANES = (0,) * MODES
# A fixed number of filter passes cannot stall. On a large graph the modes are then smooth but not exact, which serves.
_PASSES, _DEGREE = 3, 8


class Spectrum(NamedTuple):
    """Eigenvalues of the normalised adjacency, largest first and without the trivial one, and their modes.

    Attributes:
        modes: Right eigenvectors of the walk, (nodes, values).
        bulk: The largest eigenvalue that chance alone would give.
    """

    values: FloatArray
    modes: FloatArray
    bulk: float

    @property
    def clear(self) -> int:
        """How many modes stand clear of chance; at least one."""
        return max(1, int((self.values > min(1.05 * self.bulk, 0.7 * self.values[0])).sum()))

    def clear_modes(self, least: int = 1) -> FloatArray:
        """Return the modes that stand clear of chance, or the first `least`, each times its eigenvalue."""
        count = max(self.clear, least)
        return self.modes[:, :count] * self.values[:count].astype(np.float32)


def slow_modes(adjacency: sparse.csr_array, rng: Generator, damping: float = 0.0, discount: float = 0.0) -> Spectrum:
    """Return up to MODES - 1 modes, by Chebyshev-filtered subspace iteration.

    `damping`, in median degrees, keeps modes from settling on dangling nodes. `discount` weights each edge by the
    product of its ends' degrees to the power of minus this, since an edge between hubs says little about nearness.
    """
    count = adjacency.shape[0]
    # Weighting an edge by its ends' `worth` and then normalising is the same as normalising by other "degrees".
    worth = np.diff(adjacency.indptr).astype(np.float32) ** np.float32(-discount)
    strength = worth * (adjacency @ worth)
    inverse = worth**2 / (strength + np.float32(damping) * np.median(strength))
    root = inverse[:, None] ** -0.5
    bulk = 2 * float(np.sqrt(inverse @ (adjacency @ inverse) / count))
    if count < 4 * MODES:
        values, vectors = np.linalg.eigh(adjacency.toarray() / root / root.T)
        return Spectrum(values[::-1][1:MODES], (vectors[:, ::-1] / root / worth[:, None])[:, 1:MODES], bulk)
    modes, cut = rng.standard_normal((count, MODES), np.float32), 0.6 * min(bulk, 0.9)
    for _ in range(_PASSES):
        # Chebyshev polynomials keep [-1, cut] within 1 and grow fast above it.
        middle, half = (cut - 1) / 2, (cut + 1) / 2
        degree = int(np.clip(9 / np.arccosh((1 - middle) / half), 2, _DEGREE))
        previous, modes = modes, _walk(adjacency, inverse / half, modes, -middle / half, modes, 0)
        for _ in range(degree - 1):
            previous, modes = modes, _walk(adjacency, 2 * inverse / half, modes, -2 * middle / half, previous, -1)
        weighted = (modes * root).astype(float)
        sizes, turn = np.linalg.eigh(weighted.T @ weighted)
        modes = modes @ (turn / np.sqrt(np.maximum(sizes, 1e-13 * sizes[-1]))).astype(np.float32)
        values, turn = np.linalg.eigh((modes / inverse[:, None]).T @ _walk(adjacency, inverse, modes, 0, modes, 0))
        modes, cut = modes @ turn, float(np.clip(values[0], 0.3 * min(bulk, 0.9), 0.98))
    return Spectrum(values[::-1][1:].astype(float), modes[:, ::-1][:, 1:] / worth[:, None], bulk)


def _walk(
    adjacency: sparse.csr_array, scales: FloatArray, rows: FloatArray, stay: float, other: FloatArray, share: float
) -> FloatArray:
    """Return `scales * (adjacency @ rows) + stay * rows + share * other`."""
    out = np.empty_like(rows)
    in_parallel(
        lambda part: _walk_rows(
            part.start,
            part.stop,
            adjacency.indptr,
            adjacency.indices,
            scales,
            rows,
            float(stay),
            other,
            float(share),
            out,
        ),
        blocks(len(rows), 50_000 * len(rows) // adjacency.nnz + 1),
    )
    return out


@kernel
def _walk_rows(
    start: int,
    stop: int,
    offsets: IntArray,
    neighbours: IntArray,
    scales: FloatArray,
    rows: FloatArray,
    stay: float,
    other: FloatArray,
    share: float,
    out: FloatArray,
) -> None:
    for node in range(start, stop):
        total = zero(LANES)
        for index in range(np.uint64(offsets[node]), np.uint64(offsets[node + 1])):
            total = add_scaled(total, scales[node], load(rows, neighbours[index], LANES))
        total = add_scaled(total, stay, load(rows, node, LANES))
        store(out, node, add_scaled(total, share, load(other, node, LANES)))
