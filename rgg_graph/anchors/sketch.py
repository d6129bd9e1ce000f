"""Place components that have too few anchors to show any distortion: each map is only turned, scaled and moved."""

import numpy as np

from rgg_graph.core.arrays import FloatArray, IntArray

# A radius is about this share of a node's distance from the anchors. On real networks that holds nine nodes in ten.
_DISTORTION = 1.0
# A radius is this many times the RMS error, in about two dimensions.
_RADIUS_AN_ERROR = 1.75
# Anchors fix no direction in which they spread less than a tenth as far as in the widest. This is its square.
_FLATTEST = 0.01


def scales_of(fitted: FloatArray, component: IntArray, anchors: IntArray, known: FloatArray) -> FloatArray:
    """Return the true length of 1 on each component's map; NaN unless it has two anchors apart in both."""
    owner, count = component[anchors], component.max() + 1
    true, drawn = (
        np.bincount(owner, np.square(points - _means(points, owner, count)[owner]).sum(axis=1), count)
        for points in (_from_first(known, owner, count), _from_first(fitted[anchors], owner, count))
    )
    return np.sqrt(np.divide(true, drawn, out=np.full(count, np.nan), where=(true > 0) & (drawn > 0)))


def sketch(
    fitted: FloatArray,
    errors: FloatArray,
    component: IntArray,
    anchors: IntArray,
    known: FloatArray,
    scales: FloatArray,
) -> tuple[FloatArray, FloatArray]:
    """Return a point and a radius for each node, by Procrustes' method; NaN in a component without anchors.

    Where the anchors leave a map free to turn or be mirrored, a node is put midway, and its radius covers every choice.
    """
    owner, count = component[anchors], len(scales)
    middles = _means(known, owner, count)
    offsets = (fitted - _means(fitted[anchors], owner, count)[component]) * scales[component, None]
    products = np.zeros((count, fitted.shape[1], known.shape[1]))
    np.add.at(products, owner, offsets[anchors, :, None] * (known - middles[owner])[:, None])
    left, strengths, right = np.linalg.svd(products, full_matrices=False)
    turns = left * (strengths > _FLATTEST * strengths[:, :1])[:, None] @ right
    turned = np.einsum("nk,nkd->nd", offsets, turns[component])
    reach = np.square(offsets).sum(axis=1)
    unfixed = np.maximum(reach - np.square(turned).sum(axis=1), 0)
    points = middles[component] + turned
    misfit = _means(np.square(points[anchors] - known).sum(axis=1, keepdims=True), owner, count)[component, 0]
    spread = _means(reach[anchors, None], owner, count)[component, 0]
    noise = _RADIUS_AN_ERROR**2 * (misfit + np.square(scales[component] * errors))
    return points, np.sqrt(unfixed + noise + _DISTORTION**2 * (reach + spread) / 2)


def _from_first(points: FloatArray, owner: IntArray, count: int) -> FloatArray:
    """Equal points then differ by exactly 0, which a rounded mean would not give."""
    firsts = np.zeros((count, points.shape[1]))
    firsts[owner] = points
    return points - firsts[owner]


def _means(points: FloatArray, owner: IntArray, count: int) -> FloatArray:
    sums = np.column_stack([np.bincount(owner, axis, count) for axis in points.T])
    sizes = np.bincount(owner, minlength=count)
    return sums / np.where(sizes > 0, sizes, np.nan)[:, None]
