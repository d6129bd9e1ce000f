"""Measure at some nodes, and carry what was found to the rest."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.methods.likelihood.manifold.cells import Cells, tree_order

# Landmarks that are all equally far share the weight.
_TIE = 1e-9


class Field(NamedTuple):
    """A value at each node, and its standard error."""

    values: FloatArray
    errors: FloatArray


def stratified(points: FloatArray, count: int) -> IntArray:
    """Return up to `count` rows, each from a cell that holds an equal share of the points."""
    count = min(count, len(points))
    return tree_order(points)[(2 * np.arange(count) + 1) * len(points) // (2 * count)]


def blend(points: FloatArray, landmarks: FloatArray, overlap: int) -> sparse.csr_array:
    """Return smooth weights on each point's `overlap` nearest landmarks, shape (points, landmarks). Rows sum to 1."""
    chords, members = cKDTree(landmarks).query(points, min(overlap + 1, len(landmarks)))
    weights = (1 - np.square(chords[:, :-1] / np.maximum(chords[:, -1:], np.finfo(float).tiny))) ** 2 + _TIE
    return Cells(len(landmarks), members[:, :-1], weights / weights.sum(axis=1, keepdims=True)).matrix()


def tangent_frames(patches: FloatArray, dimension: int) -> FloatArray:
    """Return the widest directions of each patch of points, shape (patches, axes, dimension)."""
    centred = patches - patches.mean(axis=1, keepdims=True)
    return np.linalg.eigh(centred.mT @ centred)[1][:, :, -dimension:]


def bearings(patches: FloatArray, dimension: int) -> FloatArray:
    """Return the direction from each patch's first point to each other, as unit vectors in its tangent space."""
    flat = (patches - patches[:, :1]) @ tangent_frames(patches, dimension)
    return flat / np.maximum(np.linalg.norm(flat, axis=2, keepdims=True), np.finfo(flat.dtype).tiny)
