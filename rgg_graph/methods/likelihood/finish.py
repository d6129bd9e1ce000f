"""Fit the chosen layout to all the edges."""

import numpy as np
from numpy.random import Generator

from rgg_graph.core.progress import stage
from rgg_graph.methods.likelihood import doubt
from rgg_graph.methods.likelihood.geodesics import landmark_geodesics, measure_detours
from rgg_graph.methods.likelihood.layout import Layout
from rgg_graph.methods.likelihood.link import LearnedLink
from rgg_graph.methods.likelihood.observed import Observed
from rgg_graph.methods.likelihood.rounds import Round
from rgg_graph.methods.likelihood.strays import reseated, shrunk
from rgg_graph.methods.likelihood.surface import Surface

_FINAL_RATE, _FINAL_ROUNDS, _FINAL_ROUNDS_WITH_HUBS = 8.0, 2, 5
_MOST_LANDMARKS = 1400


def finish(whole: Observed, layout: Layout, rng: Generator) -> tuple[Surface, Round]:
    """Return the surface, and its last round for the sample of pairs that it holds."""
    rounds = _FINAL_ROUNDS_WITH_HUBS if layout.hubs and whole.edge_count < 100_000 else _FINAL_ROUNDS
    with stage("Fitting all edges", rounds) as advance:
        for _ in range(rounds):
            layout = Round(whole, reseated(whole, layout, rng), rng, _FINAL_RATE).advance()
            advance(1)
    with stage("Measuring geodesics"):
        fit = Round(whole, shrunk(whole, layout), rng)
        layout, detours = fit.layout, None
        if layout.shape == "curved":
            # Searches among landmarks cost the square of their number, which this keeps linear in the edges.
            count = min(_MOST_LANDMARKS, int(2.2 * np.sqrt(whole.edge_count)), whole.node_count // 3 + 8)
            landmarks = landmark_geodesics(layout.points, fit.frames, count, rng)
            detours = measure_detours(layout.points, fit.frames, *landmarks)
        link = LearnedLink(layout.link.logits + np.log(whole.degrees.sum() / fit.expected_degrees.sum()))
        information = doubt.information(fit)
        surface = Surface(
            points=layout.points,
            dimension=layout.dimension,
            radius=fit.radius,
            detours=detours,
            variances=1 / information,
            drift=doubt.drift(fit, information),
            link=link,
            link_follows_detours=fit.detours is not None,
            pulls=layout.pulls,
            side=whole.side,
            scale_error=doubt.scale_error(fit),
            detour_error=doubt.detour_error(detours, layout.dimension),
        )
    return surface, fit
