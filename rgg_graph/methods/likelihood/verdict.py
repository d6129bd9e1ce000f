"""How far to trust a fitted layout, judged on held-out edges."""

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from rgg_graph.core.report import HeldOut, Verdict
from rgg_graph.methods.evidence import NO_GEOMETRY, Evidence, Sign
from rgg_graph.methods.likelihood.blocks import community_score, degree_score
from rgg_graph.methods.likelihood.choice import DIMENSION_LIMIT
from rgg_graph.methods.likelihood.contest import Contender
from rgg_graph.methods.likelihood.link import DISTANCES
from rgg_graph.methods.likelihood.observed import Observed
from rgg_graph.methods.likelihood.pairs import OFFSETS

TOO_SMALL = "The graph is too small to tell whether it has a geometry."
_CALIBRATION_BINS = 16
# Communities "predict as well" if they reach all but this share of the manifold's gain over degrees.
_AS_WELL = 0.03


def held_out_figures(observed: Observed, best: Contender) -> HeldOut:
    """Return the gain over degrees, and observed against predicted by distance, in the fit's own unit."""
    baseline, baseline_logits = degree_score(observed)
    (held, unseen), link, share = best.latest.held_counts, best.latest.layout.link, 1 - observed.kept
    predicted = unseen * expit(link.logits[:, None] + OFFSETS + np.log(share))
    edges = held.sum(axis=1)
    bins = np.minimum((np.cumsum(edges) - edges) / edges.sum() * _CALIBRATION_BINS, _CALIBRATION_BINS).astype(int)
    columns = [
        np.bincount(bins, values.sum(axis=1)) for values in (unseen, unseen * DISTANCES[:, None], held, predicted)
    ]
    pairs, lengths, *counts = (column[columns[0] >= 1] for column in columns)
    # Back from the chance of a held-out edge among unseen pairs to the chance of an edge.
    chances = [count / (share * pairs + (1 - share) * count) for count in counts]
    gain, error = best.score - baseline, best.noise(baseline_logits)
    spread = np.std(best.held_logits - baseline_logits) * np.sqrt(observed.held_count)
    return HeldOut(
        observed.held_count,
        gain / observed.held_count,
        float(min(error, spread)) / observed.held_count,
        lengths / pairs,
        *chances,
    )


def judge(
    observed: Observed, evidence: Evidence, best: Contender, figures: HeldOut, chose_dimension: bool, rng: Generator
) -> tuple[Verdict, str]:
    if evidence.sign is Sign.NONE:
        return "none", NO_GEOMETRY
    if evidence.sign is Sign.TOO_SMALL:
        return "weak", TOO_SMALL
    if figures.gain < 2 * figures.gain_error:
        return "weak", "The graph has structure, but the best manifold predicts held-out edges no better than degrees."
    rival, rival_logits = community_score(observed, evidence.spectrum, rng)
    if best.score - rival < _AS_WELL * figures.gain * figures.edges + best.noise(rival_logits):
        return "weak", "Distances predict held-out edges, but communities with no geometry predict them as well."
    dimension = best.layout.dimension
    if chose_dimension and dimension == DIMENSION_LIMIT:
        return "weak", f"Distances predict held-out edges, but the fit still improves at dimension {DIMENSION_LIMIT}."
    return "geometric", f"Distances in dimension {dimension} predict held-out edges better than degrees or communities."
