"""The slowest modes of a random walk on the graph."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import blocks, chunks, in_parallel, kernel
from rgg_graph.methods.simd import WIDE, add_scaled, lanes_of, load, minus, store, zero

MODES = 2 * WIDE
LANES = (0,) * MODES
# A fixed number of filter passes cannot stall. On a large graph the modes are then smooth but not exact, which serves.
_PASSES, _DEGREE = 3, 8
_ENTRIES_A_THREAD = 50_000  # which repay handing them over
_ROWS_A_CHUNK = 4096  # which stay in the cache
# Median degrees added to each node's, and the power of its ends' degrees by which an edge is discounted.
_AMONG_HUBS = (0.25, 0.5)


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

    def directions(self, least: int) -> FloatArray:
        """Return each node's clear modes as a unit vector of MODES entries. That takes out the size of its degree."""
        modes = self.clear_modes(least)
        rows = np.zeros((len(modes), MODES), np.float32)
        rows[:, : modes.shape[1]], rows[:, -1] = modes, np.sqrt(np.square(modes).mean())
        rows /= np.sqrt(np.einsum("nk,nk->n", rows, rows))[:, None]
        return rows


def slow_modes(adjacency: sparse.csr_array, rng: Generator, among_hubs: bool = False) -> Spectrum:
    """Return up to MODES - 1 modes, by Chebyshev-filtered subspace iteration.

    `among_hubs` discounts edges between hubs, which say little about nearness, and damps the modes of dangling nodes.
    """
    count, (damping, discount) = adjacency.shape[0], _AMONG_HUBS if among_hubs else (0, 0)
    # Weighting an edge by its ends' `worth` and then normalising is the same as normalising by other "degrees".
    worth = adjacency.sum(axis=1) ** np.float32(-discount)
    strength = worth * (adjacency @ worth)
    inverse = worth**2 / (strength + np.float32(damping) * np.median(strength))
    root = inverse[:, None] ** -0.5
    squares = sparse.csr_array((np.square(adjacency.data), adjacency.indices, adjacency.indptr), adjacency.shape)
    varying = (
        1 - (adjacency.data.sum() / count) ** 2 / squares.data.sum()
    )  # the share of their squares that is variance
    bulk = 2 * float(np.sqrt(inverse @ (squares @ inverse) / count * varying))
    if count < 4 * MODES:
        values, vectors = np.linalg.eigh(adjacency.toarray() / root / root.T)
        return Spectrum(values[::-1][1:MODES], (vectors[:, ::-1] / root / worth[:, None])[:, 1:MODES], bulk)
    modes, cut = rng.standard_normal((count, MODES), np.float32), 0.6 * min(bulk, 0.9)
    for _ in range(_PASSES):
        # Chebyshev polynomials keep [-1, cut] within 1 and grow fast above it.
        middle, half = (cut - 1) / 2, (cut + 1) / 2
        degree = int(np.clip(9 / np.arccosh((1 - middle) / half), 2, _DEGREE))
        previous, modes = modes, walk(adjacency, inverse / half, modes, -middle / half)
        for _ in range(degree - 1):
            previous, modes = modes, walk(adjacency, 2 * inverse / half, modes, -2 * middle / half, previous)
        sizes, turn = np.linalg.eigh(_products(modes, modes, 1 / inverse))
        modes = modes @ (turn / np.sqrt(np.maximum(sizes, 1e-13 * sizes[-1]))).astype(np.float32)
        values, turn = np.linalg.eigh(_products(modes, walk(adjacency, inverse, modes), 1 / inverse))
        modes, cut = modes @ turn.astype(np.float32), float(np.clip(values[0], 0.3 * min(bulk, 0.9), 0.98))
    return Spectrum(values[::-1][1:], modes[:, ::-1][:, 1:] / worth[:, None], bulk)


def _products(left: FloatArray, right: FloatArray, weights: FloatArray) -> FloatArray:
    """Return the weighted inner products of two sets of modes, in double precision."""
    pieces = chunks(len(left), _ROWS_A_CHUNK)
    return np.sum(in_parallel(lambda at: (left[at].T * weights[at].astype(float)) @ right[at].astype(float), pieces), 0)


def walk(
    adjacency: sparse.csr_array,
    scales: FloatArray,
    rows: FloatArray,
    stay: float = 0.0,
    less: FloatArray | None = None,
) -> FloatArray:
    """Return `scales * (adjacency @ rows) + stay * rows - less`, for padded rows. `less` is overwritten with it."""
    out, graph = np.zeros_like(rows) if less is None else less, (adjacency.indptr, adjacency.indices, adjacency.data)
    in_parallel(
        lambda nodes: _walk(nodes.start, nodes.stop, *graph, scales, rows, float(stay), out, lanes_of(rows)),
        blocks(len(rows), _ENTRIES_A_THREAD * len(rows) // adjacency.nnz + 1),
    )
    return out


@kernel
def _walk(
    start: int,
    stop: int,
    offsets: IntArray,
    neighbours: IntArray,
    weights: FloatArray,
    scales: FloatArray,
    rows: FloatArray,
    stay: float,
    out: FloatArray,
    lanes: tuple[int, ...],
) -> None:
    for node in range(start, stop):
        total = zero(lanes)
        for index in range(np.uint64(offsets[node]), np.uint64(offsets[node + 1])):
            total = add_scaled(total, weights[index], load(rows, neighbours[index], lanes))
        total = add_scaled(add_scaled(zero(lanes), scales[node], total), stay, load(rows, node, lanes))
        store(out, node, minus(total, load(out, node, lanes)))
