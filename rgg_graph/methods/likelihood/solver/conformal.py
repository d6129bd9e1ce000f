"""Moves that keep every neighbourhood's shape, and swell each reach with it.

Only the faint drift of the edges resists them, so a descent that moved nodes and reaches apart would never get there.
"""

import numpy as np

from rgg_graph.core.arrays import FloatArray
from rgg_graph.methods.likelihood.manifold.interface import Settled
from rgg_graph.methods.likelihood.model.predictor import Pairs
from rgg_graph.methods.likelihood.solver.preconditioner import Moves

# Enough edges to measure how stiff the moves are.
_EDGES = 20_000
# In median edges. The drift fades as a map grows, and beyond this RMS radius the rest of the fit's errors outweigh it.
_WIDEST = 25


def drift_is_felt(points: FloatArray) -> bool:
    """Return whether conformal moves would find a better density than the start had."""
    return bool(points.var(axis=0).sum() < _WIDEST**2)


def whitening(swells: FloatArray, ties: Pairs, on_reach: FloatArray) -> FloatArray:
    """Return the mixtures of some conformal fields that are independent, and each one standard error long."""
    stride = 1 + len(ties.sources) // _EDGES
    sources, targets = ties.sources[::stride], ties.targets[::stride]
    shares = stride * on_reach[sources] / np.bincount(ties.sources)[sources]
    changes = (swells[:, targets] - swells[:, sources]) / 2  # in the log of an edge's length over its reach
    values, axes = np.linalg.eigh((changes * shares) @ changes.T)
    return (axes / np.sqrt(values + 1)).T.astype(np.float32)


def conformal_moves(moves: Moves, settled: Settled, ties: Pairs, on_reach: FloatArray) -> FloatArray:
    """Return such vectors of `moves`, as rows. The last of its effects is the log reach."""
    shifts, swells = settled.manifold.conformal_fields(settled.points)
    vectors = np.zeros((len(swells), moves.size), np.float32)
    for vector, shift, swell in zip(vectors, shifts, swells, strict=True):
        along, effects, _, _ = moves.parts(vector)
        along[:] = np.einsum("nka,na->nk", moves.steps, shift) / np.square(moves.steps).sum(axis=2)
        effects[-1] = swell / moves.effect_steps[-1]
    return whitening(swells, ties, on_reach) @ vectors
