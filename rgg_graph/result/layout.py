"""Coordinates for plotting: each component scaled from its distances to landmarks, then all set side by side."""

import numpy as np

from rgg_graph.core.arrays import MOST_COORDINATES, BoolArray, FloatArray, IntArray
from rgg_graph.methods.mds import landmark_mds
from rgg_graph.queries.latent_graph import Measure, ranks_within

# Enough landmarks to fix a view of a curved surface; each costs one distance for every node.
_LANDMARKS = 48
# Components of under this many nodes are drawn small, and make do with fewer.
_SMALL_COMPONENT = 300
_SMALL_LANDMARKS = MOST_COORDINATES + 1


def lay_out(component: IntArray, fitted: BoolArray, distances: Measure, dimensions: int, gap: float) -> FloatArray:
    """Return points, shape (nodes, dimensions), in the unit of `distances`, with components `gap` apart or more.

    `fitted` has a value for each component. One that was not fitted is drawn as a regular polygon.
    """
    sizes = np.bincount(component)
    starts = np.cumsum(sizes) - sizes
    # Nodes go by component, in a random order within it, and the first of each are its landmarks.
    shuffled = np.random.default_rng(0).permutation(len(component)).astype(np.int32)
    nodes = shuffled[np.argsort(component[shuffled], kind="stable")]
    owner = component[nodes]
    counts = fitted * np.minimum(sizes, np.where(sizes < _SMALL_COMPONENT, _SMALL_LANDMARKS, _LANDMARKS))
    to_landmarks = np.zeros((counts.max(), len(nodes)))
    for landmark, row in enumerate(to_landmarks):
        measured = np.flatnonzero(counts[owner] > landmark)
        # Landmarks are the sources, since hop counts cost a search for each source.
        row[measured] = distances(nodes[starts[owner[measured]] + landmark], nodes[measured])

    points = np.zeros((len(nodes), dimensions))
    angles = 2 * np.pi * ranks_within(owner) / sizes[owner]
    points[:, :2] = gap / 2 * np.column_stack([np.cos(angles), np.sin(angles)])[:, :dimensions]
    for start, size, count in zip(starts[fitted], sizes[fitted], counts[fitted], strict=True):
        members = slice(start, start + size)
        points[members] = landmark_mds(to_landmarks[:count, members], np.arange(count), dimensions)
    if len(sizes) > 1:
        low, high = np.minimum.reduceat(points[:, :2], starts), np.maximum.reduceat(points[:, :2], starts)
        points[:, :2] += (_pack(high - low + gap) + low[0] - low)[owner]
    return points[np.argsort(nodes)]


def _pack(boxes: FloatArray) -> FloatArray:
    """Return the low corner of each box: the first at the origin, the others on shelves to its right."""
    if boxes.shape[1] == 1:
        return np.cumsum(boxes, axis=0) - boxes
    order = 1 + np.argsort(-boxes[1:, 1], kind="stable")
    widths, heights = boxes[order].T
    shelf_width = np.sqrt(2 * widths @ heights)  # about twice as wide as high, like a page's picture
    lefts = np.cumsum(widths) - widths
    _, firsts, shelf = np.unique(lefts // shelf_width, return_index=True, return_inverse=True)
    corners = np.zeros_like(boxes)
    corners[order, 0] = boxes[0, 0] + lefts - lefts[firsts][shelf]
    corners[order, 1] = (np.cumsum(heights[firsts]) - heights[firsts])[shelf]
    return corners
