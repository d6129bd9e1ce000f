"""Nodes of so few edges that false ones could outvote the true. Each goes to the mean of its possible places."""

from dataclasses import replace

import numpy as np

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import chunks
from rgg_graph.methods.likelihood.manifold.curved import Curved
from rgg_graph.methods.likelihood.model.predictor import squared_lengths
from rgg_graph.methods.likelihood.solver.parameters import Parameters
from rgg_graph.methods.likelihood.solver.rounds import Round

# With more edges than this, the true ones always agree on one place.
_MOST_EDGES = 10
# With fewer false edges a node than this, no node is in doubt.
_FEWEST_FALSE = 0.05
# In median edges.
_SAME_PLACE = 1.5
_NODES_A_CHUNK = 5000


def hedged(fit: Round, parameters: Parameters) -> tuple[Parameters, FloatArray]:
    """Return `parameters` with such nodes moved, and the variance that this adds to each of their coordinates."""
    whole, points = fit.observed, parameters.points
    count, variances = whole.node_count, np.zeros(whole.node_count, np.float32)
    few = whole.degrees <= _MOST_EDGES
    if whole.marks or whole.all_short or not few.any():
        return parameters, variances
    # Divided by this, the odds of an edge from a node's place are the chance that a true edge ends there.
    crowds = (fit.information.degrees + 1) / np.exp(parameters.effects)
    starts, ends = whole.adjacency[np.flatnonzero(few)].nonzero()
    starts = np.flatnonzero(few)[starts].astype(np.int32)
    lengths = np.sqrt(squared_lengths(whole.edges._replace(sources=starts, targets=ends), points))
    false = np.bincount(
        starts, np.exp(parameters.link(lengths) + parameters.effects[ends]) * count < crowds[starts], count
    )
    if (false_a_node := float(false[few].mean())) < _FEWEST_FALSE:
        return parameters, variances
    moved = points.copy()
    for degree in range(1, _MOST_EDGES + 1):
        doubtful = np.flatnonzero((whole.degrees == degree) & ((false > 0) | (degree <= 2)))
        for nodes in (doubtful[rows] for rows in chunks(len(doubtful), _NODES_A_CHUNK)):
            around = whole.adjacency[nodes].indices.reshape(-1, degree)
            moved[nodes], variances[nodes] = _posterior(parameters, nodes, around, crowds, false_a_node)
    return replace(parameters, points=moved), variances / parameters.manifold.dimension


def _posterior(
    parameters: Parameters, nodes: IntArray, around: IntArray, crowds: FloatArray, false_a_node: float
) -> tuple[FloatArray, FloatArray]:
    """Weigh the places of each node's neighbours, and anywhere at all. Return the mean place and the squared spread."""
    points, link, count = parameters.points, parameters.link, len(crowds)
    places, masses = points[around], np.exp(parameters.effects[around])
    # (nodes, places, edges). At a neighbour's place, a node is still a usual edge away from it.
    odds = np.exp(link(np.maximum(np.linalg.norm(places[:, :, None] - places[:, None], axis=3), 1)))
    true = max(around.shape[1] - false_a_node, 1) * masses[:, None] * odds / crowds[around][:, :, None]
    explained = true / (true + false_a_node / count)
    room = crowds[around] / np.exp(link(np.ones(1))) / np.exp(parameters.effects).mean()  # in nodes
    logs = np.log1p(true * count / false_a_node).sum(axis=2) + np.log(
        room / count / np.maximum(explained.sum(axis=2), 1)
    )
    logs = np.column_stack([logs, np.zeros(len(nodes))])
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    weights /= weights.sum(axis=1, keepdims=True)

    # The fit has found the best spot among the neighbours that it is near.
    means = explained**2 @ places / (explained**2).sum(axis=2, keepdims=True)
    kept = np.linalg.norm(means - points[nodes, None], axis=2, keepdims=True) < _SAME_PLACE
    centre = points.mean(axis=0)
    options = np.concatenate([np.where(kept, points[nodes, None], means), np.tile(centre, (len(nodes), 1, 1))], axis=1)
    if isinstance(parameters.manifold, Curved):  # which holds no means
        mean = options[np.arange(len(nodes)), weights[:, :-1].argmax(axis=1)]
    else:
        mean = np.einsum("nk,nka->na", weights, options)
    spread = (weights * np.square(options - mean[:, None]).sum(axis=2)).sum(axis=1)
    return mean, spread + weights[:, -1] * points.var(axis=0).sum()
