"""Coordinates for plotting: each component scaled from its distances to landmarks, then all set side by side."""

import numpy as np

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.queries.latent_graph import Measure

MOST_DIMENSIONS = 16
# Enough landmarks to fix a view of a curved surface; each costs one distance for every node.
_LANDMARKS = 48
# Components of under this many nodes are drawn small, and make do with fewer.
_SMALL_COMPONENT = 300
_SMALL_LANDMARKS = MOST_DIMENSIONS + 1
_NODES_A_BLOCK = 20_000


def lay_out(component: IntArray, distances: Measure, dimensions: int, gap: float) -> FloatArray:
    """Return points, shape (nodes, dimensions), in the unit of `distances`, with components `gap` apart or more."""
    sizes = np.bincount(component)
    shuffled = np.random.default_rng(0).permutation(len(component)).astype(np.int32)
    members = shuffled[np.argsort(component[shuffled], kind="stable")]
    starts = np.cumsum(sizes) - sizes
    landmark_counts = np.minimum(sizes, np.where(sizes < _SMALL_COMPONENT, _SMALL_LANDMARKS, _LANDMARKS))
    points = np.zeros((len(component), dimensions))
    # Components with as many landmarks are scaled together, so thousands cost no more than one.
    for count in np.unique(landmark_counts[sizes > 1]):
        chosen = landmark_counts == count
        landmarks = members[starts[chosen, None] + np.arange(count)]
        centres, axes = _scale(_squared(distances, landmarks.ravel(), landmarks.repeat(count, axis=0)), dimensions)
        nodes, slot = np.flatnonzero(chosen[component]).astype(np.int32), np.cumsum(chosen) - 1
        for block in np.array_split(nodes, len(nodes) // _NODES_A_BLOCK + 1):
            slots = slot[component[block]]
            offsets = centres[slots] - _squared(distances, block, landmarks[slots])
            points[block, : axes.shape[2]] = np.einsum("nl,nld->nd", offsets, axes[slots])
    if len(sizes) > 1:
        plane = points[members, :2]
        low, high = np.minimum.reduceat(plane, starts), np.maximum.reduceat(plane, starts)
        points[:, :2] += (_pack(high - low + gap) + low[0] - low)[component]
    return points


def _squared(distances: Measure, nodes: IntArray, landmarks: IntArray) -> FloatArray:
    """Return the squared distance from each node to each landmark in its row."""
    return distances(nodes.repeat(landmarks.shape[1]), landmarks.ravel()).reshape(landmarks.shape) ** 2


def _scale(squared: FloatArray, dimensions: int) -> tuple[FloatArray, FloatArray]:
    """Run classical scaling on a stack of square matrices; return the means and axes that place any other node."""
    count = squared.shape[1]
    squared = squared.reshape(-1, count, count)
    means = squared.mean(1)
    gram = (means[:, :, None] + means[:, None, :] - means.mean(1)[:, None, None] - squared) / 2
    values, vectors = (part[..., ::-1][..., :dimensions] for part in np.linalg.eigh(gram))
    # An axis along which the landmarks hardly spread would only magnify noise.
    lengths = np.sqrt(np.where(values > 1e-4 * values[:, :1], values, np.inf))
    return means, vectors / (2 * lengths[:, None, :])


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
