"""Rivals without geometry: degrees alone, and degrees with communities."""

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.special import expit

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.methods.likelihood.cells import nearest, subsample
from rgg_graph.methods.likelihood.observed import Observed
from rgg_graph.methods.likelihood.starts import directions
from rgg_graph.methods.spectral import Spectrum

_DEGREE_STEP = 0.35  # nodes are pooled in classes this wide in log degree


def degree_score(observed: Observed) -> tuple[float, FloatArray]:
    """Return the held-out log-likelihood of a model with degrees only, and its log-odds on the held-out edges."""
    return _block_score(observed, np.zeros(observed.node_count, int))


def community_score(observed: Observed, spectrum: Spectrum, rng: Generator) -> tuple[float, FloatArray]:
    """Return the same for a degree-corrected block model, with one block more than there are clear modes."""
    rows = directions(spectrum, 1)
    return _block_score(
        observed, nearest(rows, _k_means(subsample(rows, 3000, rng), spectrum.clear + 1, rng), 1)[0][:, 0]
    )


def _k_means(rows: FloatArray, count: int, rng: Generator) -> FloatArray:
    """Greedy k-means++ on unit vectors, then Lloyd's steps."""
    centres, gaps = [], np.full(len(rows), 4.0)
    for _ in range(count):
        candidates = rows[rng.choice(len(rows), 6, p=gaps / gaps.sum())]
        trials = np.minimum(gaps, np.maximum(2 - 2 * candidates @ rows.T, 1e-9))
        best = trials.sum(axis=1).argmin()
        centres.append(candidates[best])
        gaps = trials[best]
    means = np.array(centres)
    for _ in range(5):
        members = (nearest(rows, means, 1)[0] == np.arange(len(means))).astype(np.float32)
        means = (members.T @ rows / np.maximum(members.sum(axis=0), 1)[:, None])[members.any(axis=0)]
    return means


def _block_score(observed: Observed, blocks: IntArray) -> tuple[float, FloatArray]:
    side = np.zeros(len(blocks), int) if observed.side is None else observed.side
    blocks = np.unique(2 * blocks + side, return_inverse=True)[1]
    logs = np.log(observed.degrees, dtype=float)
    _, first, classes = np.unique(
        blocks * 1000 + (logs / _DEGREE_STEP).astype(int), return_index=True, return_inverse=True
    )
    sizes, block_of = np.bincount(classes), blocks[first]

    def count(labels: IntArray, sources: IntArray, targets: IntArray) -> FloatArray:
        size = labels.max() + 1
        counts = np.bincount(labels[sources] * size + labels[targets], minlength=size**2).reshape(size, size)
        return counts + counts.T

    seen, held = count(classes, *observed.edges[:2]), count(classes, *observed.held[:2])
    unseen = np.outer(sizes, sizes) - np.diag(sizes) - seen
    if observed.side is not None:
        unseen *= side[first] != side[first, None]
    to_block = sparse.csr_array((np.ones(len(sizes)), (block_of, np.arange(len(sizes)))))
    between = to_block @ seen @ to_block.T
    affinity = np.log((between + 0.5) / np.outer(between.sum(axis=0), between.sum(axis=0)))[np.ix_(block_of, block_of)]
    level = np.bincount(classes, logs - logs.mean()) / sizes
    # Squares and a product let the effect of degree saturate, as it does among hubs.
    terms = [
        np.ones(seen.shape),
        affinity - affinity.mean(),
        level + level[:, None],
        level**2 + level[:, None] ** 2,
        np.outer(level, level),
    ]
    possible = unseen > 0
    logits = np.zeros(seen.shape)
    logits[possible] = _regress(np.column_stack([term[possible] for term in terms]), held[possible], unseen[possible])
    score = (held * logits - unseen * np.logaddexp(0, logits)).sum() / 2
    return float(score), logits[classes[observed.held.sources], classes[observed.held.targets]]


def _regress(design: FloatArray, edges: FloatArray, pairs: FloatArray) -> FloatArray:
    """Return the fitted log-odds of a logistic regression, by reweighted least squares from the smoothed counts."""
    chance = (edges + 0.1 * pairs * edges.sum() / pairs.sum() + 1e-3) / (1.1 * pairs + 1)
    logits = np.log(chance / (1 - chance))
    for _ in range(8):
        weights = pairs * chance * (1 - chance)
        gram = (design.T * weights) @ design + 1e-3 * np.eye(design.shape[1])
        logits = np.clip(
            design @ np.linalg.solve(gram, design.T @ (weights * logits + edges - pairs * chance)), -30, 10
        )
        chance = expit(logits)
    return logits
