"""Whether weights fall or rise with distance, judged by a rough nearness that did not see them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.methods.likelihood.model.spectrum import slow_modes, walk
from rgg_graph.methods.simd import WIDE
from rgg_graph.methods.ties.merging import Rows
from rgg_graph.methods.ties.ranking import UNKNOWN, as_strengths, levels_of, scores_of, shares_below
from rgg_graph.queries.search import component_labels

# In standard errors, of which chance gives 4 about once in 15,000 tests.
_SIGNIFICANT = 4.0
# So many edges show a correlation of 0.03, below which weights would add nothing.
_MOST_TESTED = 20_000
# After these steps of a random walk, noise is smooth at the scale of an edge.
_STEPS = 4
# If an edge's ends are then so much more alike than other nodes, the edges alone show nearness well enough.
_LOCAL = 0.6
# Edges are held out one in eight, and again until this many have been.
_FOLDS, _ENOUGH_HELD = 8, 2000

Likeness = Callable[[IntArray, IntArray], FloatArray]


class Trend(NamedTuple):
    """Weights times `sign` are strengths, or it is 0. `likeness` is 1 for near nodes, and 0 by chance."""

    sign: int
    added: bool
    likeness: Likeness


def find_trend(adjacency: sparse.csr_array, rows: Rows, may_rise: bool, rng: Generator) -> Trend:
    """Return the reading of the weights that agrees best with nearness, if any does."""
    readings = [(1, True), *[(1, False)] * (may_rise and rows.repeated), *[(-1, False)] * may_rise]
    likeness, tested = _likeness(_smoothed_noise(adjacency, rng)), rng.permutation(len(rows.sources))[:_MOST_TESTED]
    alike = likeness(rows.sources[tested], rows.targets[tested])
    levels = {added: levels_of(rows.values(added)) for added in {added and rows.repeated for _, added in readings}}
    leads = {added: _lead(rows, levels[added], tested, alike) for added in levels}
    best, sign, added = max((sign * leads[added and rows.repeated], sign, added) for sign, added in readings)
    by_chance = likeness(rows.sources[tested], np.roll(rows.targets[tested], 1))
    if best < _SIGNIFICANT and not np.median(alike) - np.median(by_chance) > _LOCAL:
        # As in a complete table or a random sample of one, the geometry may be in the weights alone.
        seed = int(rng.integers(2**32))  # the same edges for each
        trials = [_held_out_trial(rows, sign, added, np.random.default_rng(seed)) for sign, added in readings]
        # Between two sides, the far predict each other too. But only the near form many neighbourhoods.
        if passed := [trial for trial in trials if trial.lead > _SIGNIFICANT]:
            sign = max(passed, key=lambda trial: trial.locality).trend.sign
            return max((trial for trial in passed if trial.trend.sign == sign), key=lambda trial: trial.lead).trend
    return Trend(sign if best > _SIGNIFICANT else 0, added, likeness)


def _smoothed_noise(adjacency: sparse.csr_array, rng: Generator) -> FloatArray:
    degrees = np.diff(adjacency.indptr).astype(np.float32)
    noise = rng.standard_normal((len(degrees), WIDE), np.float32)
    for step in range(_STEPS):
        noise = walk(adjacency, 1 / np.maximum(degrees, 1), noise, stay=step == 0)  # which joins two sides
    return (noise - degrees @ noise / degrees.sum()) * (degrees > 0)[:, None]


def _likeness(rows: FloatArray) -> Likeness:
    def cosines(sources: IntArray, targets: IntArray) -> FloatArray:
        here, there = rows[sources].astype(float), rows[targets].astype(float)
        with np.errstate(invalid="ignore"):  # NaN for a node without edges
            return (here * there).sum(axis=1) / np.sqrt(np.square(here).sum(axis=1) * np.square(there).sum(axis=1))

    return cosines


class _Trial(NamedTuple):
    """`locality` is the sum of the squared eigenvalues of the modes that stand clear of chance."""

    trend: Trend
    lead: float
    locality: float


def _held_out_trial(rows: Rows, sign: int, added: bool, rng: Generator) -> _Trial:
    """Test held-out weights against the slow modes of the others."""
    levels, folds = levels_of(sign * rows.values(added)), rng.integers(_FOLDS, size=len(rows.sources), dtype=np.uint8)
    tested, alike, locality = [], [], 0.0
    for fold in range(min(_FOLDS, 1 + _FOLDS * _ENOUGH_HELD // len(folds))):
        seen = rows.matrix(levels * (folds != fold))
        nodes = np.flatnonzero(component_labels(seen) == 0)
        modes = np.zeros((rows.node_count, WIDE), np.float32)
        if len(nodes) > 2:
            spectrum = slow_modes(as_strengths(seen[nodes][:, nodes]), rng)
            found = spectrum.clear_modes(2)[:, :WIDE]
            locality += float(np.square(spectrum.values[: max(spectrum.clear, 2)]).sum())
            modes[nodes, : found.shape[1]] = found
        tested.append(rng.permutation(np.flatnonzero(folds == fold))[:_MOST_TESTED])
        alike.append(_likeness(modes)(rows.sources[tested[-1]], rows.targets[tested[-1]]))
    lead = _lead(rows, levels, np.concatenate(tested), np.concatenate(alike))
    return _Trial(Trend(sign, added, _likeness(modes)), lead, locality)


def _lead(rows: Rows, levels: IntArray, tested: IntArray, alike: FloatArray) -> float:
    """Return, in standard errors, the correlation of level and likeness, apart from what each end explains alone."""
    usable = (levels[tested] != UNKNOWN) & np.isfinite(alike)
    tested, alike, scores = tested[usable], alike[usable], scores_of(shares_below(levels))[levels]
    degrees, sums, nodes = rows.by_node(1), rows.by_node(scores), np.array([rows.sources[tested], rows.targets[tested]])
    others, logs = (sums[nodes] - scores[tested]) / np.maximum(degrees[nodes] - 1, 1), np.log(degrees[nodes])
    # With curves and products, since ranks bend what would add up.
    terms = [[*np.sort(pair, axis=0), pair.prod(axis=0), np.square(pair).sum(axis=0)] for pair in (others, logs)]
    design = np.column_stack([np.ones(len(tested)), *terms[0], *terms[1], degrees[nodes].prod(axis=0)])
    if len(tested) < 2 * design.shape[1]:
        return 0.0
    both = np.column_stack([scores[tested], np.argsort(np.argsort(alike)) / len(alike)])
    residuals = both - design @ np.linalg.lstsq(design, both)[0]
    correlation = np.prod(residuals, axis=1).sum() / np.sqrt(np.prod(np.square(residuals).sum(axis=0) + 1e-6))
    # A few edges that stand out in both make chance correlations larger.
    uneven = np.mean(np.prod(np.square(residuals), axis=1)) / np.prod(np.square(residuals).mean(axis=0) + 1e-12)
    return float(np.arctanh(correlation) * np.sqrt((len(tested) - design.shape[1] - 2) / max(uneven, 1)))
