"""The weight of an edge as a level on an ordered scale, which needs no unit and no distribution of counts.

Given that there is an edge, `P(level >= k) = expit(z - cuts[k]) / expit(z - cuts[WEAKEST])`, where
`z = link(distance) + effects[u] + effects[v]`. That is proportional odds, cut off below the weakest level. The link and
the effects are the weights' own, so precise lengths and noisy ratings each get the say that they earn.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit, log_expit, logit

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.methods.likelihood.model.link import DISTANCES, LearnedLink, falling_basis, smoothness
from rgg_graph.methods.likelihood.model.newton import minimise
from rgg_graph.methods.likelihood.model.predictor import Pairs
from rgg_graph.methods.ties.ranking import LEVELS, UNKNOWN, scores_of, shares_below

# The cuts are a spline in the log-odds of a weaker edge, of at most this many pieces.
_PIECES = 8
# The mean level of a node's edges says as much about the node as about chance when it has this many.
_EDGES_TO_HALF_TRUST = 4
# The two dozen coefficients are learned on this many edges, or on those of this many nodes, to be surer than any node.
_FEWEST_EDGES, _FEWEST_NODES = 3000, 30
# In nats. One more step would move the coefficients by a fraction of their standard errors.
_ENOUGH = 1.0
# A cut that no predictor reaches.
_NEVER = 1e6
# Prior precisions, where the cuts have a slope of 1. A link falls about four times as fast as that.
_CUT_STIFFNESS, _LINK_STIFFNESS, _COUPLING_PRECISION = 1.0, 1 / 16, 1 / 16
# These only keep a coefficient finite that no edge bears on.
_CUT_OFF_PRECISION, _FACTOR_PRECISION, _RIDGE = 0.01, 0.1, 1e-6


class Scale(NamedTuple):
    """Each level's lower cut, as a row of `basis` times steps of 0 or more, and the `shares` of edges below it."""

    basis: FloatArray
    shares: FloatArray

    @classmethod
    def of(cls, levels: IntArray) -> Scale | None:
        """Return None unless the levels differ."""
        shares = shares_below(levels)
        if not len(inner := logit(np.unique(shares)[1:-1])):
            return None
        knots = np.unique(inner[np.searchsorted(inner, np.linspace(inner[0], inner[-1], _PIECES + 1))])
        pieces = np.clip(logit(shares)[:, None], knots[:-1], knots[1:]) - knots[:-1]
        return cls(np.column_stack([pieces, -1.0 * (shares == 0)]), shares)

    def cuts(self, coefficients: FloatArray) -> FloatArray:
        """Return the cuts below and above each level, (levels, 2). An unknown weight spans them all."""
        cuts = np.where(self.shares < 1, self.basis @ coefficients, _NEVER)
        bounds = np.column_stack([cuts[:-1], cuts[1:]])
        bounds[: UNKNOWN + 1, 1] = _NEVER
        return bounds.astype(np.float32)


@dataclass(frozen=True, eq=False)
class LevelModel:
    """A node's effect on its weights is `coupling` times its effect on its edges, plus its `own`.

    Attributes:
        steps: The coefficients of the `cuts` on their `Scale`.
        variance: The variance of the prior on `own`.
        relative: Whether the link takes distances over the source's reach, as ranks do and lengths do not.
    """

    link: LearnedLink
    steps: FloatArray
    cuts: FloatArray
    coupling: float
    own: FloatArray
    variance: float
    relative: bool = False

    def effects(self, on_edges: FloatArray) -> FloatArray:
        return np.float32(self.coupling) * on_edges + self.own


def first_levels(scale: Scale, ties: Pairs, count: int) -> LevelModel:
    """Return a model in which distance has no say yet, and each node's effect is how strong its edges are."""
    scores = scores_of(scale.shares)
    ends = np.r_[ties.sources, ties.targets]
    sums = np.bincount(ends, np.tile(scores[ties.levels], 2), count)
    own = (sums / (np.bincount(ends, minlength=count) + _EDGES_TO_HALF_TRUST)).astype(np.float32)
    steps = np.r_[np.ones(scale.basis.shape[1] - 1), 2]
    link = LearnedLink(np.full(len(DISTANCES), -logit(scale.shares[scale.shares > 0][0].clip(max=0.99))))
    return LevelModel(link, steps, scale.cuts(steps), 0.0, own - own.mean(), float(own.var()) + 0.1)


def log_chances(predictors: FloatArray, cuts: FloatArray, levels: IntArray) -> FloatArray:
    """Return the log-probability of each edge's level."""
    lower, upper = cuts[levels].T
    within = _softplus(lower - predictors) + _softplus(predictors - upper) - np.log(1e-12 - np.expm1(lower - upper))
    return _softplus(cuts[UNKNOWN, 0] - predictors) - within


def _softplus(values: FloatArray) -> FloatArray:
    """Several times faster than `logaddexp`."""
    return np.maximum(values, 0) + np.log1p(np.exp(-np.minimum(np.abs(values), 50)))


def two_sided_tails(predictors: FloatArray, cuts: FloatArray, levels: IntArray) -> FloatArray:
    """Return twice the chance of each edge's level or a higher one, or else of it or a lower one; at most 1."""
    at_least, above = np.exp(
        log_expit(predictors - cuts[levels].T.astype(float)) - log_expit(predictors - cuts[UNKNOWN, 0])
    )
    return np.clip(2 * np.minimum(at_least, 1 - above), 0, 1)


def enough_to_learn_on(count: int, mean_degree: float) -> slice:
    """Return which of `count` edges to learn on, in a graph of this mean degree."""
    return slice(None, None, 1 + count // int(max(_FEWEST_EDGES, _FEWEST_NODES * mean_degree)))


def fit_levels(
    scale: Scale, levels: IntArray, lengths: FloatArray, effect_sums: FloatArray, start: LevelModel
) -> LevelModel:
    """Ordinal regression of edges' levels on their lengths, and on the sums of their ends' two effects, (edges, 2)."""
    places = np.interp(lengths, DISTANCES, np.arange(len(DISTANCES)))
    bins, beyond = np.minimum(places.astype(int), len(DISTANCES) - 2), (places % 1)[:, None]
    edges = np.bincount(bins, minlength=len(DISTANCES))
    basis = falling_basis(edges)
    falls = basis.shape[1]
    design = np.column_stack([basis[bins] * (1 - beyond) + basis[bins + 1] * beyond, effect_sums])
    size = design.shape[1]
    levels = levels.astype(int)
    below, above = scale.basis[levels], scale.basis[np.where(levels == UNKNOWN, LEVELS, levels + 1)]

    prior = _prior(falls, start.steps)

    def loss(coefficients: FloatArray) -> float:
        chances = log_chances(design @ coefficients[:size], scale.cuts(coefficients[size:]), levels)
        return float(coefficients @ prior @ coefficients / 2 - chances.sum())

    def derivatives(coefficients: FloatArray) -> tuple[FloatArray, FloatArray]:
        predictors, cuts = design @ coefficients[:size], scale.cuts(coefficients[size:])
        lower, upper = cuts[levels].T
        width = 1 / (np.expm1(np.minimum(upper - lower, 50)) + 1e-12)
        by_lower, by_upper = expit(lower - predictors) + width, -expit(predictors - upper) - width
        by_cut_off = -expit(cuts[UNKNOWN, 0] - predictors)
        by_steps = by_lower[:, None] * below + by_upper[:, None] * above + by_cut_off[:, None] * scale.basis[0]
        scores = np.column_stack([-(by_lower + by_upper + by_cut_off)[:, None] * design, by_steps])
        return scores.sum(axis=0) + prior @ coefficients, scores.T @ scores + prior  # Berndt, Hall, Hall and Hausman

    weighted = basis.T * (edges + 1e-3)
    first = np.linalg.solve(weighted @ basis + prior[:falls, :falls], weighted @ start.link.logits)
    bounded = np.ones(len(prior), bool)
    bounded[[0, falls]] = False
    found = minimise(loss, derivatives, np.r_[first, start.coupling, 1, start.steps], bounded, _ENOUGH)
    coupling, worth = found[falls:size]
    return replace(
        start,
        link=LearnedLink(basis @ found[:falls]),
        steps=found[size:],
        cuts=scale.cuts(found[size:]),
        coupling=float(coupling),
        own=np.float32(worth) * start.own,
        variance=start.variance * max(float(worth), 1) ** 2,
    )


def _prior(falls: int, steps: FloatArray) -> FloatArray:
    """Return the precision of the link's coefficients, the coupling, the factor on own effects, and the cuts' steps."""
    link = np.pad(_LINK_STIFFNESS * smoothness(falls - 1), (1, 0))
    prior = block_diag(link, _COUPLING_PRECISION, 0, _CUT_STIFFNESS * smoothness(len(steps) - 1), _CUT_OFF_PRECISION)
    # Exact lengths have slopes of hundreds, and noisy ones of less than 1, so it goes by the slope so far.
    prior = (prior + _RIDGE * np.eye(len(prior))) / max(float(np.median(steps)), 1.0) ** 2
    prior[falls + 1, falls + 1] = _FACTOR_PRECISION
    return prior
