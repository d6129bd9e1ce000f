"""Rivals without geometry: degrees alone, and degrees with communities."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.methods.likelihood.model.levels import enough_to_learn_on, first_levels, fit_levels, log_chances
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.ties.ranking import scores_of

# Nodes are pooled in classes this wide in log degree, and in the log of their block's size.
_CLASS_WIDTH = 0.35
# Enough for the mean weight between each two of some dozens of blocks.
_EDGES_FOR_KINDS = 200_000


class Rival(NamedTuple):
    """A model's held-out log-likelihood, and its `Prediction`."""

    score: float
    held_logits: FloatArray
    held_levels: FloatArray | float


def degrees_only(observed: Observed) -> Rival:
    return block_model(observed, np.zeros(observed.node_count, int))


def block_model(observed: Observed, blocks: IntArray) -> Rival:
    """A degree-corrected block model, in which each pair of blocks has an affinity of its own."""
    blocks = np.unique(2 * blocks + _sides(observed), return_inverse=True)[1]
    first, classes = _classes(observed, blocks)
    between = _count(blocks, *observed.ties[:2])
    affinity = np.log((between + 0.5) / np.outer(between.sum(axis=0), between.sum(axis=0)))
    affinity = affinity[np.ix_(blocks[first], blocks[first])]
    sizes = np.bincount(classes)
    unseen = (1 + observed.directed) * (np.outer(sizes, sizes) - np.diag(sizes)) - _count(classes, *observed.ties[:2])
    held = _count(classes, *observed.held_ties[:2])
    score, logits = _fit(observed, first, classes, [affinity - affinity.mean()], held, unseen)
    sources, targets = observed.held_ties[:2]
    size = blocks.max() + 1
    of_levels = _held_levels(
        observed, lambda u, v: np.minimum(blocks[u], blocks[v]) * size + np.maximum(blocks[u], blocks[v])
    )
    return Rival(score + float(np.sum(of_levels)), logits[classes[sources], classes[targets]], of_levels)


def planted_model(observed: Observed, blocks: IntArray) -> Rival:
    """The same for any number of blocks, which differ only in size: a pair is within one or it is not."""
    size = np.log(np.bincount(blocks, observed.degrees)[blocks])
    first, classes = _classes(observed, 2 * (size / _CLASS_WIDTH).astype(int) + _sides(observed))
    sizes, members = np.bincount(classes), sparse.csr_array((np.ones(len(blocks)), (blocks, classes)))
    together = (members.T @ members).toarray()

    def apart_and_together(sources: IntArray, targets: IntArray) -> FloatArray:
        same = blocks[sources] == blocks[targets]
        return np.array([_count(classes, sources[which], targets[which]) for which in (~same, same)])

    unseen = (1 + observed.directed) * np.array([np.outer(sizes, sizes) - together, together - np.diag(sizes)])
    unseen -= apart_and_together(*observed.ties[:2])
    within = np.arange(2.0)[:, None, None]
    terms = [within, within * (size[first] + size[first, None] - 2 * size.mean())]
    score, logits = _fit(observed, first, classes, terms, apart_and_together(*observed.held_ties[:2]), unseen)
    sources, targets = observed.held_ties[:2]
    logits = logits[(blocks[sources] == blocks[targets]).astype(int), classes[sources], classes[targets]]
    of_levels = _held_levels(observed, lambda u, v: (blocks[u] == blocks[v]).astype(int))
    return Rival(score + float(np.sum(of_levels)), logits, of_levels)


def _held_levels(observed: Observed, kind_of: Callable[[IntArray, IntArray], IntArray]) -> FloatArray | float:
    """Predict the levels of held-out edges from how strong their ends' edges are, and those of their kind."""
    if not (scale := observed.scale):
        return 0.0
    start, held = first_levels(scale, observed.ties, observed.node_count), observed.held_ties
    seen = observed.ties.part(slice(None, None, 1 + observed.edge_count // _EDGES_FOR_KINDS))
    kinds, held_kinds = kind_of(*seen[:2]), kind_of(*held[:2])
    residuals = scores_of(scale.shares)[seen.levels] - start.own[seen.sources] - start.own[seen.targets]
    size = max(kinds.max(), held_kinds.max()) + 1
    means = np.bincount(kinds, residuals, size) / (np.bincount(kinds, minlength=size) + 1)
    sums = np.column_stack([means[held_kinds], start.own[held.sources] + start.own[held.targets]])
    some = enough_to_learn_on(len(sums), 0)
    unit = replace(start, own=np.ones(1, np.float32))  # so that the fit returns its coefficient
    found = fit_levels(scale, held.levels[some], np.ones(len(sums[some])), sums[some], unit)
    predictors = found.link(np.ones(1)) + sums @ np.r_[found.coupling, found.own]
    return log_chances(predictors, found.cuts, held.levels)


def _sides(observed: Observed) -> IntArray:
    return np.zeros(observed.node_count, int) if observed.side is None else observed.side.astype(int)


def _classes(observed: Observed, kinds: IntArray) -> tuple[IntArray, IntArray]:
    """Split each kind of node by degree. Return a node of each class, and each node's class."""
    keys = kinds * 1000 + (np.log(observed.degrees) / _CLASS_WIDTH).astype(int)
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def _count(labels: IntArray, sources: IntArray, targets: IntArray) -> FloatArray:
    """Count ordered pairs by the labels of their ends."""
    size = labels.max() + 1
    counts = np.bincount(labels[sources] * size + labels[targets], minlength=size**2).reshape(size, size)
    return counts + counts.T


def _fit(
    observed: Observed,
    first: IntArray,
    classes: IntArray,
    terms: list[FloatArray],
    held: FloatArray,
    unseen: FloatArray,
) -> tuple[float, FloatArray]:
    """Regress held-out edges on `terms` and on degrees, all tabulated by pair of classes."""
    logs = np.log(observed.degrees, dtype=float)
    level = np.bincount(classes, logs - logs.mean()) / np.bincount(classes)
    # Squares and a product let the effect of degree saturate, as it does among hubs.
    terms = [*terms, np.ones(1), level + level[:, None], level**2 + level[:, None] ** 2, np.outer(level, level)]
    possible = unseen > 0
    if observed.side is not None:
        possible &= observed.side[first] != observed.side[first, None]
    design = np.column_stack([np.broadcast_to(term, unseen.shape)[possible] for term in terms])
    edges, pairs = held[possible], unseen[possible]
    chance = (edges + 0.1 * pairs * edges.sum() / pairs.sum() + 1e-3) / (1.1 * pairs + 1)
    fitted = np.log(chance / (1 - chance))
    for _ in range(7):  # reweighted least squares
        weights = pairs * chance * (1 - chance)
        gram = (design.T * weights) @ design + 1e-3 * np.eye(design.shape[1])
        fitted = (design @ np.linalg.solve(gram, design.T @ (weights * fitted + edges - pairs * chance))).clip(-30, 10)
        chance = expit(fitted)
    logits = np.zeros(unseen.shape)
    logits[possible] = fitted
    return float(edges @ fitted - pairs @ np.logaddexp(0, fitted)) / 2, logits
