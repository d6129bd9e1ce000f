"""Fit the chosen layout to all the edges, and measure its doubt."""

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray
from rgg_graph.core.progress import stage
from rgg_graph.methods.lanes import WIDE, padded
from rgg_graph.methods.likelihood.geodesics import landmark_geodesics, measure_detours
from rgg_graph.methods.likelihood.layout import Layout
from rgg_graph.methods.likelihood.link import LearnedLink
from rgg_graph.methods.likelihood.moves import cell_stiffness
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
        information = _information(fit)
        link = LearnedLink(layout.link.logits + np.log(whole.degrees.sum() / fit.expected_degrees.sum()))
        surface = Surface(
            layout.points, layout.dimension, fit.radius, detours, 1 / information, _drift(fit, information),
            link, fit.detours is not None, layout.pulls, whole.side,
        )  # fmt: skip
    return surface, fit


def _information(fit: Round) -> FloatArray:
    """Return the information on each node's place: that of the edges it has, not of those it could expect.

    A node of one or two edges is known no better than an edge is long, however dense its surroundings.
    """
    share = (fit.observed.degrees + 0.5) / (fit.expected_degrees + 0.5)
    lengths = np.sqrt(np.concatenate([measured.squares for measured in fit.edges]))
    least = np.minimum(fit.observed.degrees, 2) * fit.layout.dimension / (4 * np.mean(lengths) ** 2)
    return np.maximum(fit.information[0] * share, least).astype(np.float32)


def _drift(fit: Round, information: FloatArray) -> FloatArray:
    """Return the softest deformations of the cells, each scaled by its standard error, as seen at each node."""
    stiffness = cell_stiffness(fit.cells, fit.observed.edges, information / fit.observed.degrees)
    blend = fit.cells.matrix()
    scales = (blend.sum(axis=0) + 1e-6) ** -0.5
    values, vectors = np.linalg.eigh(stiffness * scales * scales[:, None])
    softest = slice(1, WIDE + 1)
    modes = scales[:, None] * vectors[:, softest] / np.sqrt(np.maximum(values[softest], 1e-7 * values[-1] + 1e-12))
    return padded(blend @ modes.astype(np.float32))
