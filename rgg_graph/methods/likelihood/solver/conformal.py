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


def conformal_moves(moves: Moves, settled: Settled, ties: Pairs, on_reach: FloatArray) -> FloatArray:
    """Return vectors of `moves`, (moves, size), each of one standard error. The last of its effects is the log reach."""
    shifts, swells = settled.manifold.conformal_fields(settled.points)
    stride = 1 + len(ties.sources) // _EDGES
    sources, targets = ties.sources[::stride], ties.targets[::stride]
    shares = stride * on_reach[sources] / np.bincount(ties.sources)[sources]
    changes = (swells[:, targets] - swells[:, sources]) / 2  # in the log of an edge's length over its reach
    values, axes = np.linalg.eigh((changes * shares) @ changes.T)
    vectors = np.zeros((len(swells), moves.size), np.float32)
    for vector, shift, swell in zip(vectors, shifts, swells, strict=True):
        along, effects, _, _ = moves.parts(vector)
        along[:] = np.einsum("nka,na->nk", moves.steps, shift) / np.square(moves.steps).sum(axis=2)
        effects[-1] = swell / moves.effect_steps[-1]
    return (axes / np.sqrt(values + 1)).T.astype(np.float32) @ vectors
