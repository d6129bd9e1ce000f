"""Coordinates for plotting: each component scaled from its distances to landmarks, then all set side by side.

A component that has bearings is instead turned and moved to where an earlier result drew it.
"""

from functools import cache

import numpy as np
from scipy.linalg import orthogonal_procrustes

from rgg_graph.core.arrays import MOST_COORDINATES, BoolArray, FloatArray, IntArray
from rgg_graph.core.ids import ABSENT
from rgg_graph.methods.mds import landmark_mds
from rgg_graph.methods.patchwork import Bearings, Patchwork
from rgg_graph.queries.latent_graph import ranks_within

# Enough landmarks to fix a view of a curved surface; each costs one distance for every node.
_LANDMARKS = 48
# Components of under this many nodes are drawn small, and make do with fewer.
_SMALL_COMPONENT = 300
_SMALL_LANDMARKS = MOST_COORDINATES + 1
# So many nodes of a component fix its frame far better than any one of them is known, even when half have gone.
_BEARINGS = 4 * _LANDMARKS
# To draw every node of a large graph would take a fifth of an update's time.
_DRAWN_FOR_BEARINGS = 5000


def lay_out(geometry: Patchwork, dimensions: int) -> FloatArray:
    """Return points, shape (nodes, dimensions), in the unit of the distances, with components an edge apart or more.

    A component that was not fitted is drawn as a regular polygon.
    """
    count = len(geometry.component)
    bearings = geometry.bearings or (geometry.placed and _take_bearings(geometry, count))
    nodes = _landmarks_first(geometry, np.arange(count, dtype=np.int32), bearings)
    points, stay = _own_maps(geometry, nodes, dimensions, bearings)
    gap = geometry.edge_length * geometry.scale
    return side_by_side(points[np.argsort(nodes)], geometry.component, gap, stay if dimensions > 1 else None)


def _take_bearings(geometry: Patchwork, most: int) -> Bearings:
    """Return where some nodes of each fitted component are drawn, found by drawing at `most` so many of them.

    Nodes that were placed after the fit have no say in the frame.
    """
    count, component = len(geometry.component), geometry.component
    old = np.arange(count) if geometry.placed is None else np.flatnonzero(~geometry.placed.nodes)
    order = _landmarks_first(geometry, old.astype(np.int32), geometry.bearings)
    nodes = order[ranks_within(component[order]) < most]
    points, stay = _own_maps(geometry, nodes, MOST_COORDINATES, geometry.bearings)
    sizes, embedding = np.bincount(component[old], minlength=len(stay)), cache(geometry.embedding)
    for label in np.flatnonzero((sizes > most) & ~stay):
        # A map is centred on all its nodes. The embedding shows where their middle lies among those drawn.
        drawn = component[nodes] == label
        offsets = embedding()[nodes[drawn]] - embedding()[old[component[old] == label]].mean(axis=0)
        points[drawn] -= np.linalg.lstsq(np.column_stack([np.ones(most), offsets]), points[drawn])[0][0]
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    gap, stay = geometry.edge_length * geometry.scale, stay[np.argsort(ranks)][: np.count_nonzero(sizes)]
    points = side_by_side(points, ranks[component[nodes]], gap, stay)
    chosen = geometry.fitted[nodes] & (ranks_within(component[nodes]) < _BEARINGS)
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
        bearings = _take_bearings(before, _DRAWN_FOR_BEARINGS)
    nodes, points = (column[usable(bearings.nodes)] for column in bearings)
    # Components that have merged were drawn apart, so the one that was largest sets the frame.
    was, now = before.component[nodes], after.component[later[nodes]]
    largest = np.full(after.component.max() + 1, len(later))
    np.minimum.at(largest, now, was)
    kept = was == largest[now]
    return Bearings(later[nodes[kept]], points[kept]) if kept.any() else None


def _landmarks_first(geometry: Patchwork, nodes: IntArray, bearings: Bearings | None) -> IntArray:
    """Return the nodes by component: within each, any with bearings and then the others in a random order."""
    shuffled = nodes[np.random.default_rng(0).permutation(len(nodes))]
    if bearings:
        shuffled = np.r_[bearings.nodes, shuffled[~np.isin(shuffled, bearings.nodes)]]
    return shuffled[np.argsort(geometry.component[shuffled], kind="stable")]


def _own_maps(
    geometry: Patchwork, nodes: IntArray, dimensions: int, bearings: Bearings | None
) -> tuple[FloatArray, BoolArray]:
    """Return a point for each of `nodes`, and whether each component has bearings. Any other is about the origin."""
    owner, labels = geometry.component[nodes], geometry.component.max() + 1
    sizes, fitted = np.bincount(owner, minlength=labels), np.bincount(owner, geometry.fitted[nodes], labels) > 0
    starts = np.cumsum(sizes) - sizes
    counts = fitted * np.minimum(sizes, np.where(sizes < _SMALL_COMPONENT, _SMALL_LANDMARKS, _LANDMARKS))
    to_landmarks = np.zeros((counts.max(), len(nodes)))
    for landmark, row in enumerate(to_landmarks):
        measured = np.flatnonzero(counts[owner] > landmark)
        # Landmarks are the sources, since hop counts cost a search for each source.
        row[measured] = geometry.distances(nodes[starts[owner[measured]] + landmark], nodes[measured])

    points = np.zeros((len(nodes), dimensions))
    angles, radius = 2 * np.pi * ranks_within(owner) / sizes[owner], geometry.edge_length * geometry.scale / 2
    points[:, :2] = radius * np.column_stack([np.cos(angles), np.sin(angles)])[:, :dimensions]
    earlier, goals = bearings or (nodes[:0], points[:0])
    known = np.bincount(geometry.component[earlier], minlength=labels)
    by_component = np.split(goals[np.argsort(geometry.component[earlier], kind="stable")], np.cumsum(known)[fitted])
    for start, size, count, goals in zip(starts[fitted], sizes[fitted], counts[fitted], by_component, strict=False):
        members = slice(start, start + size)
        # Axes of equal width, as on a sphere, can change places, so all of them are turned before any is dropped.
        own = landmark_mds(
            to_landmarks[:count, members], np.arange(count), MOST_COORDINATES if len(goals) else dimensions
        )
        points[members] = moved_on_to(own, own[: len(goals)], goals)[:, :dimensions] if len(goals) else own
    return points, known > 0


def side_by_side(points: FloatArray, component: IntArray, gap: float, stay: BoolArray | None = None) -> FloatArray:
    """Return the points with their components `gap` apart or more on the first two axes.

    Those that `stay`, by default the largest, are not moved, and the others go to their right.
    """
    points, sizes = np.array(points, float), np.bincount(component)
    stay = np.arange(len(sizes)) == 0 if stay is None or not stay.any() else stay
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
