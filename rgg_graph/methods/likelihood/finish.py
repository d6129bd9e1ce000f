"""Fit the chosen layout to all the edges."""

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from rgg_graph.core.progress import stage
from rgg_graph.methods.likelihood import doubt
from rgg_graph.methods.likelihood.geodesics import landmark_geodesics, measure_detours
from rgg_graph.methods.likelihood.layout import Layout
from rgg_graph.methods.likelihood.link import LearnedLink
from rgg_graph.methods.likelihood.observed import Observed
from rgg_graph.methods.likelihood.pairs import OFFSETS
from rgg_graph.methods.likelihood.rounds import Round
from rgg_graph.methods.likelihood.strays import reseated, shrunk
from rgg_graph.methods.likelihood.surface import Surface

_FINAL_RATE, _FINAL_ROUNDS, _FINAL_ROUNDS_WITH_HUBS = 8.0, 2, 10
# Between these mean chances of an edge, the link passes from the held-out one to that of the seen edges.
_NEARLY_CERTAIN = (0.65, 0.85)
_QUICK_EDGES = 150_000  # up to here, the extra rounds that hubs need to settle cost little
_MOST_LANDMARKS = 1400


def finish(whole: Observed, layout: Layout, rng: Generator) -> tuple[Surface, Round]:
    """Return the surface, and its last round for the sample of pairs that it holds."""
    held_out_link = layout.link
    rounds = _FINAL_ROUNDS_WITH_HUBS if layout.hubs and whole.edge_count < _QUICK_EDGES else _FINAL_ROUNDS
    with stage("Fitting all edges", rounds) as advance:
        for _ in range(rounds):
            layout = Round(whole, reseated(whole, layout, rng), rng, _FINAL_RATE).advance()
            advance(1)
    with stage("Measuring geodesics"):
        fit = Round(whole, shrunk(whole, layout).rescaled(whole), rng)
        layout, detours = fit.layout, None
        if layout.shape == "curved":
            # Searches among landmarks cost the square of their number, which this keeps linear in the edges.
            count = min(_MOST_LANDMARKS, int(2.2 * np.sqrt(whole.edge_count)), whole.node_count // 3 + 8)
            landmarks = landmark_geodesics(layout.points, fit.frames, count, rng)
            detours = measure_detours(layout.points, fit.frames, *landmarks)
        information = doubt.information(fit)
        surface = Surface(
            points=layout.points,
            dimension=layout.dimension,
            radius=fit.radius,
            detours=detours,
            variances=1 / information,
            drift=doubt.drift(fit, information),
            link=_predictive_link(fit, held_out_link),
            link_follows_detours=fit.detours is not None,
            pulls=layout.pulls,
            side=whole.side,
            scale_error=doubt.scale_error(fit),
            detour_error=doubt.detour_error(detours, layout.dimension),
        )
    return surface, fit


def _predictive_link(fit: Round, held_out: LearnedLink) -> LearnedLink:
    """Return the link for probabilities, which gives the right number of edges.

    The held-out link allows for the doubt about positions. Under a sharp cutoff it allows too much, since nearly all
    that doubt came from holding edges out.
    """
    edges = fit.count(fit.edges)
    pairs, logits = np.maximum(fit.count(fit.sample), edges), held_out.logits
    if trust := float(np.interp(fit.certainty, _NEARLY_CERTAIN, (0, 1))):
        logits = logits + trust * (fit.link_for(edges, pairs).logits - logits)
    for _ in range(4):
        logits = logits + np.log(edges.sum() / (pairs * expit(logits[:, None] + OFFSETS)).sum())
    return LearnedLink(logits)
