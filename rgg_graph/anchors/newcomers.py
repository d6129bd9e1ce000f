"""Give new nodes positions without moving any other: each lies among the old nodes as it does in the fit."""

from dataclasses import replace

import numpy as np

from rgg_graph.anchors.cells import nearest_among
from rgg_graph.anchors.geometry import RADIUS_IN_ERRORS, Anchored
from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.compiled import chunks
from rgg_graph.methods.likelihood.manifold.cells import within_reach
from rgg_graph.methods.patchwork import Patchwork

# So many of the nearest old nodes surround a new one and average out their own errors. They lie within so many edges.
_NEAREST, _REACH = 16, 2.0
# Of their squared distances. It keeps a node that lies outside its neighbours from being thrown far beyond them.
_RIDGE = 0.05
_NODES_A_CHUNK = 2000


def with_positions(old: Anchored, fit: Patchwork, later: IntArray, nodes: IntArray, order: IntArray) -> Anchored:
    """Return `fit`, which is the old one with more nodes, under the old anchors.

    Args:
        later: The new number of each old node.
        nodes: The new numbers of the nodes of the new edges.
        order: The old number of each component; new ones come after the old.
    """
    placement, frame, count = old.placement, old.placement.anchors.frame, len(fit.component)
    points, radii, known = (
        np.full((count, placement.points.shape[1]), np.nan),
        np.full(count, np.nan),
        np.zeros(count, bool),
    )
    points[later], radii[later], known[later] = placement.points, placement.radii, True
    more = 0, len(order) - len(placement.scales)
    usual = {"scales": old.scale, "fixed": False, "own_shares": 1, "spacings": 1}
    by_component = {
        name: np.pad(getattr(placement, name), more, constant_values=value)[order] for name, value in usual.items()
    }
    newcomers = np.flatnonzero(~known & np.isin(fit.component, fit.component[nodes[np.isfinite(radii[nodes])]]))
    near = _nearest_placed(fit, newcomers, nodes, np.isfinite(radii)) if len(newcomers) else newcomers
    for rows in chunks(len(newcomers), _NODES_A_CHUNK):
        new, beside = newcomers[rows].astype(np.int32), near[rows]
        weights, squares = _affine_weights(fit, new, beside)
        points[new] = frame.nearest_points(np.einsum("nk,nka->na", weights, points[beside]))
        own = RADIUS_IN_ERRORS[frame.dimension] * by_component["scales"][fit.component[new]] * np.sqrt(squares)
        # An anchor's radius of 0 says nothing of the map around it.
        shared = np.square(radii[beside]).sum(axis=1) / np.maximum((radii[beside] > 0).sum(axis=1), 1)
        radii[new] = np.sqrt(np.maximum(shared, own**2))
    anchors = replace(placement.anchors, nodes=later[placement.anchors.nodes])
    placement = replace(placement, anchors=anchors, points=points, radii=radii, **by_component)
    return replace(Anchored.of(fit, placement), absent=old.absent)


def _nearest_placed(fit: Patchwork, newcomers: IntArray, around: IntArray, placed: BoolArray) -> IntArray:
    """Return the placed nodes nearest to each newcomer in the fit, of those `around` the new edges. Some may repeat."""
    points = fit.embedding()
    sites = within_reach(points, points[around], _REACH * fit.edge_length)
    sites = sites[placed[sites]].astype(np.int32)
    # Components overlap in the embedding, so one more axis parts them.
    gap = 2 * np.ptp(points[np.r_[sites, newcomers]], axis=0).sum() + fit.edge_length
    old, new = (np.c_[points[nodes], gap * fit.component[nodes]] for nodes in (sites, newcomers))
    near = sites[nearest_among(old, new, _NEAREST)[1]]
    return np.where(fit.component[near] == fit.component[newcomers, None], near, near[:, :1])


def _affine_weights(fit: Patchwork, nodes: IntArray, beside: IntArray) -> tuple[FloatArray, FloatArray]:
    """Return the mix of those `beside` each node that comes nearest to it, and the variance of its own place.

    The mix needs distances alone, as in Roweis and Saul's locally linear embedding.
    """
    count = beside.shape[1]
    pairs = nodes.repeat(count), beside.ravel()
    to_node = fit.distances(*pairs).reshape(beside.shape) ** 2
    among = fit.distances(beside.repeat(count), np.tile(beside, count).ravel()).reshape(-1, count, count) ** 2
    values, axes = np.linalg.eigh((to_node[:, :, None] + to_node[:, None] - among) / 2)
    values = values.clip(0) + _RIDGE * to_node.mean(axis=1, keepdims=True) + np.finfo(np.float32).tiny
    weights = np.einsum("nkj,nj->nk", axes, axes.sum(axis=1) / values)
    errors = fit.standard_errors(*pairs).reshape(beside.shape).min(axis=1)
    return weights / weights.sum(axis=1, keepdims=True), errors**2
