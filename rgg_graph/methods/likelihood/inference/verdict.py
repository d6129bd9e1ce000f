"""How far to trust a fitted layout, judged on held-out edges."""

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from rgg_graph.core.report import HeldOut, Verdict
from rgg_graph.methods.likelihood.inference.baselines import block_model, degrees_only, planted_model
from rgg_graph.methods.likelihood.inference.common_neighbours import lead_of_common_neighbours
from rgg_graph.methods.likelihood.inference.communities import spectral_blocks, two_camps, voted_blocks
from rgg_graph.methods.likelihood.model.link import DISTANCES
from rgg_graph.methods.likelihood.model.predictor import OFFSETS
from rgg_graph.methods.likelihood.model.spectrum import Spectrum
from rgg_graph.methods.likelihood.selection.candidates import Candidate
from rgg_graph.methods.likelihood.selection.choice import Choice
from rgg_graph.methods.likelihood.selection.search import DIMENSION_LIMIT

TOO_SMALL = "The graph is too small to tell whether it has a geometry."
_CALIBRATION_BINS = 16
# Communities "predict as well" if they reach all but this share of the manifold's gain over degrees.
_AS_WELL = 0.03
# Cutting a manifold of two or more dimensions in half leaves more than this share of its gain unexplained.
_BEYOND_CAMPS = 0.42
# A lattice's degrees vary by less than this. It needs this many nodes along each axis: a hypercube is a torus of 4.
_EVEN_DEGREES, _FEWEST_ACROSS = 0.5, 6


def held_out_figures(best: Candidate) -> HeldOut:
    """Return the gain over degrees, and observed against predicted by distance, in the fit's own unit."""
    observed = best.observed
    baseline = degrees_only(observed)
    (held, unseen), link, share = best.latest.held_counts, best.latest.link, 1 - observed.kept
    unseen = np.maximum(unseen, held)
    predicted = unseen * expit(link.logits[:, None] + OFFSETS + np.log(share))
    edges = held.sum(axis=1)
    bins = np.minimum((np.cumsum(edges) - edges) / edges.sum() * _CALIBRATION_BINS, _CALIBRATION_BINS).astype(int)
    columns = [
        np.bincount(bins, values.sum(axis=1)) for values in (unseen, unseen * DISTANCES[:, None], held, predicted)
    ]
    pairs, lengths, *counts = (column[columns[0] >= 1] for column in columns)
    # Back from the chance of a held-out edge among unseen pairs to the chance of an edge.
    chances = [count / (share * pairs + (1 - share) * count) for count in counts]
    gain, error = best.score - baseline.score, best.noise(baseline)
    spread = np.std(best.held_logits + best.held_levels - baseline.held_logits - baseline.held_levels)
    spread *= np.sqrt(len(best.held_logits))
    return HeldOut(
        observed.held_count,
        gain / observed.held_count,
        float(min(error, spread)) / observed.held_count,
        lengths / pairs,
        *chances,
    )


def judge(choice: Choice, spectrum: Spectrum, figures: HeldOut, rng: Generator) -> tuple[Verdict, str]:
    """Return "geometric" unless degrees, communities, common neighbours or many dimensions predict as well."""
    best, local, searched, *_ = choice
    observed, dimension = best.observed, best.parameters.manifold.dimension
    if figures.gain < 2 * figures.gain_error:
        return "weak", "The graph has structure, but the best manifold predicts held-out edges no better than degrees."
    for fit, rival in (
        (best, block_model(observed, spectral_blocks(spectrum, rng))),
        (local, planted_model(local.observed, voted_blocks(local.observed))),
    ):
        if fit.score - rival.score < _AS_WELL * figures.gain * fit.observed.held_count + fit.noise(rival):
            return "weak", "Distances predict held-out edges, but communities with no geometry predict them as well."
    camps = block_model(observed, two_camps(observed, spectrum))
    if dimension > 1 and best.score - camps.score < _BEYOND_CAMPS * figures.gain * figures.edges:
        return "weak", "Distances predict held-out edges, but mostly because the nodes form two communities."
    if dimension >= DIMENSION_LIMIT and searched:
        return "weak", f"Distances predict held-out edges, but the fit still improves at dimension {DIMENSION_LIMIT}."
    if observed.whole_degrees.std() < _EVEN_DEGREES and observed.node_count < _FEWEST_ACROSS**dimension:
        return "weak", "The graph is a lattice only a few nodes across, as a hypercube is, which shows no manifold."
    lead, error = lead_of_common_neighbours(local, rng)
    if lead - np.mean(local.held_levels - degrees_only(local.observed).held_levels) > error:
        return "weak", "Distances predict held-out edges, but the number of common neighbours predicts them better."
    return "geometric", f"Distances in dimension {dimension} predict held-out edges better than degrees or communities."
