"""Coordinates for plotting: each component scaled from its distances to landmarks, then all set side by side.

A component that has bearings is instead turned and moved to where an earlier result drew it.
"""

import numpy as np
from scipy.linalg import orthogonal_procrustes

from rgg_graph.core.arrays import MOST_COORDINATES, BoolArray, FloatArray, IntArray
from rgg_graph.core.ids import ABSENT
from rgg_graph.methods.mds import landmark_mds
from rgg_graph.methods.patchwork import Bearings, Patchwork
from rgg_graph.queries.latent_graph import Measure, ranks_within

# Enough landmarks to fix a view of a curved surface; each costs one distance for every node.
_LANDMARKS = 48
# Components of under this many nodes are drawn small, and make do with fewer.
_SMALL_COMPONENT = 300
_SMALL_LANDMARKS = MOST_COORDINATES + 1
# So many nodes of a component fix its frame far better than any one of them is known, even when half have gone.
_BEARINGS = 4 * _LANDMARKS


def lay_out(geometry: Patchwork, dimensions: int) -> FloatArray:
    """Return points, shape (nodes, dimensions), in the unit of the distances, with components an edge apart or more.

    A component that was not fitted is drawn as a regular polygon.
    """
    bearings = geometry.bearings or (geometry.placed and take_bearings(geometry))
    gap = geometry.edge_length * geometry.scale
    return _drawn(geometry.component, geometry.fitted, geometry.distances, dimensions, gap, bearings)


def take_bearings(geometry: Patchwork) -> Bearings:
    """Return where some nodes of each fitted component are drawn. Nodes placed since have no say in the frame."""
    nodes = np.arange(len(geometry.component), dtype=np.int32)
    if geometry.placed:
        nodes = nodes[~geometry.placed.nodes]
    labels = geometry.component[nodes]
    component, fitted = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels], geometry.fitted[nodes]
    bearings = geometry.bearings and geometry.bearings._replace(nodes=np.searchsorted(nodes, geometry.bearings.nodes))

    def distances(sources: IntArray, targets: IntArray) -> FloatArray:
        return geometry.distances(nodes[sources], nodes[targets])

    points = _drawn(component, fitted, distances, MOST_COORDINATES, geometry.edge_length * geometry.scale, bearings)
    order = _landmarks_first(component, bearings)
    chosen = order[fitted[order] & (ranks_within(component[order]) < _BEARINGS)]
    return Bearings(nodes[chosen], points[chosen])


def carried_bearings(before: Patchwork, later: IntArray, after: Patchwork) -> Bearings | None:
    """Return the bearings that keep `after` in the frame of `before`, given each old node's `later` number."""

    def usable(nodes: IntArray) -> BoolArray:
        return (later[nodes] != ABSENT) & after.fitted[later[nodes]]

    bearings = before.bearings
    if bearings:  # they serve until many have gone, since new ones cost a layout
        sizes = np.bincount(before.component, before.fitted)
        left = np.bincount(before.component[bearings.nodes], usable(bearings.nodes), len(sizes))
    if not bearings or (2 * left < np.minimum(sizes, _BEARINGS)).any():
        bearings = take_bearings(before)
    nodes, points = (column[usable(bearings.nodes)] for column in bearings)
    # Components that have merged were drawn apart, so the one that was largest sets the frame.
    was, now = before.component[nodes], after.component[later[nodes]]
    largest = np.full(after.component.max() + 1, len(later))
    np.minimum.at(largest, now, was)
    kept = was == largest[now]
    return Bearings(later[nodes[kept]], points[kept]) if kept.any() else None


def _landmarks_first(component: IntArray, bearings: Bearings | None) -> IntArray:
    """Return the nodes by component: within each, any with bearings and then the others in a random order."""
    shuffled = np.random.default_rng(0).permutation(len(component)).astype(np.int32)
    if bearings:
        shuffled = np.r_[bearings.nodes.astype(np.int32), shuffled[~np.isin(shuffled, bearings.nodes)]]
    return shuffled[np.argsort(component[shuffled], kind="stable")]


def _drawn(
    component: IntArray, fitted: BoolArray, distances: Measure, dimensions: int, gap: float, bearings: Bearings | None
) -> FloatArray:
    sizes, nodes = np.bincount(component), _landmarks_first(component, bearings)
    starts, owner = np.cumsum(sizes) - sizes, component[nodes]
    counts = fitted[nodes[starts]] * np.minimum(sizes, np.where(sizes < _SMALL_COMPONENT, _SMALL_LANDMARKS, _LANDMARKS))
    to_landmarks = np.zeros((counts.max(), len(nodes)))
    for landmark, row in enumerate(to_landmarks):
        measured = np.flatnonzero(counts[owner] > landmark)
        # Landmarks are the sources, since hop counts cost a search for each source.
        row[measured] = distances(nodes[starts[owner[measured]] + landmark], nodes[measured])

    points, known = np.zeros((len(nodes), dimensions)), np.zeros(len(sizes), int)
    angles = 2 * np.pi * ranks_within(owner) / sizes[owner]
    points[:, :2] = gap / 2 * np.column_stack([np.cos(angles), np.sin(angles)])[:, :dimensions]
    if bearings:
        known = np.bincount(component[bearings.nodes], minlength=len(sizes))
        earlier = np.split(
            bearings.points[np.argsort(component[bearings.nodes], kind="stable")], np.cumsum(known)[counts > 0]
        )
    for rank, label in enumerate(np.flatnonzero(counts)):
        members, count = slice(starts[label], starts[label] + sizes[label]), counts[label]
        own = landmark_mds(
            to_landmarks[:count, members], np.arange(count), MOST_COORDINATES if known[label] else dimensions
        )
        points[members] = moved_on_to(own, own[: known[label]], earlier[rank])[:, :dimensions] if known[label] else own
    return side_by_side(
        points[np.argsort(nodes)], component, gap, known > 0 if known.any() and dimensions > 1 else None
    )


def side_by_side(points: FloatArray, component: IntArray, gap: float, stay: BoolArray | None = None) -> FloatArray:
    """Return the points with their components `gap` apart or more on the first two axes.

    Those that `stay`, by default the largest, are not moved, and the others go to their right.
    """
    points, sizes = np.array(points, float), np.bincount(component)
    stay = np.arange(len(sizes)) == 0 if stay is None else stay
    if not stay.all():
        grouped, starts = points[np.argsort(component, kind="stable"), :2], np.cumsum(sizes) - sizes
        low, high = np.minimum.reduceat(grouped, starts), np.maximum.reduceat(grouped, starts)
        corner, shifts = low[stay].min(axis=0), np.zeros_like(low)
        boxes = np.vstack([high[stay].max(axis=0) - corner, (high - low)[~stay]])
        shifts[~stay] = _pack(boxes + gap)[1:] + corner - low[~stay]
        points[:, :2] += shifts[component]
    return points


def moved_on_to(points: FloatArray, some: FloatArray, goals: FloatArray, centred: bool = False) -> FloatArray:
    """Return the points under the rigid motion that takes `some` nearest to `goals`; if `centred`, about the origin."""
    middle, goal = (0 if centred else rows.mean(axis=0, dtype=float) for rows in (some, goals))
    turn = orthogonal_procrustes(some - middle, goals - goal)[0]
    return ((points - middle) @ turn + goal).astype(points.dtype)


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
