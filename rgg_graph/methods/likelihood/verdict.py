"""How far to trust a fitted layout, judged on held-out edges."""

import numpy as np
from scipy.special import expit

from rgg_graph.core.report import HeldOut, Verdict
from rgg_graph.methods.likelihood.blocks import block_model, degrees_only, planted_model
from rgg_graph.methods.likelihood.choice import DIMENSION_LIMIT, Chooser
from rgg_graph.methods.likelihood.communities import spectral_blocks, two_camps, voted_blocks
from rgg_graph.methods.likelihood.contest import Contender
from rgg_graph.methods.likelihood.link import DISTANCES
from rgg_graph.methods.likelihood.observed import Observed
from rgg_graph.methods.likelihood.pairs import OFFSETS

TOO_SMALL = "The graph is too small to tell whether it has a geometry."
_CALIBRATION_BINS = 16
# Communities "predict as well" if they reach all but this share of the manifold's gain over degrees.
_AS_WELL = 0.03
# Cutting a manifold of two or more dimensions in half leaves more than this share of its gain unexplained.
_BEYOND_CAMPS = 0.42


def held_out_figures(observed: Observed, best: Contender) -> HeldOut:
    """Return the gain over degrees, and observed against predicted by distance, in the fit's own unit."""
    baseline, baseline_logits = degrees_only(observed)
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


def judge(chooser: Chooser, best: Contender, figures: HeldOut) -> tuple[Verdict, str]:
    """Return "geometric" unless degrees, communities or a space of many dimensions predict as well."""
    observed, spectrum, rng, dimension = chooser.observed, chooser.spectrum, chooser.rng, best.layout.dimension
    if figures.gain < 2 * figures.gain_error:
        return "weak", "The graph has structure, but the best manifold predicts held-out edges no better than degrees."
    gain = figures.gain * figures.edges
    for rival in (
        block_model(observed, spectral_blocks(spectrum, rng)),
        planted_model(observed, voted_blocks(observed)),
    ):
        if best.score - rival.score < _AS_WELL * gain + best.noise(rival.held_logits):
            return "weak", "Distances predict held-out edges, but communities with no geometry predict them as well."
    if dimension > 1 and best.score - block_model(observed, two_camps(observed, spectrum)).score < _BEYOND_CAMPS * gain:
        return "weak", "Distances predict held-out edges, but mostly because the nodes form two communities."
    if chooser.gains_from_many_dimensions(best):
        return (
            "weak",
            f"Distances predict held-out edges, but the fit still improves at dimension {DIMENSION_LIMIT} or more.",
        )
    return "geometric", f"Distances in dimension {dimension} predict held-out edges better than degrees or communities."
