"""The state of a fit, from which it can be resumed: points on a manifold, node effects and the link."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray
from rgg_graph.methods.likelihood.manifold.cells import subsample
from rgg_graph.methods.likelihood.manifold.interface import Manifold
from rgg_graph.methods.likelihood.model.link import DISTANCES, LearnedLink
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.model.predictor import Pairs, squared_lengths
from rgg_graph.methods.simd import padded

# At first this share of a node's log degree is put down to its effect, and the rest to the density around it.
_FIRST_SHARE_OF_DEGREE, _FIRST_EFFECT_VARIANCE = 0.7, 0.6
# In edge lengths. Nodes with the same neighbours start at the same place, where no gradient could part them.
_JITTER = 0.02


@dataclass(frozen=True, eq=False)
class Parameters:
    """The log-odds of an edge are `link(distance) + effects[u] + effects[v]`. The median edge has length 1.

    Attributes:
        points: Padded rows.
        effect_variance: The variance of the effects' prior; 0 without hubs.
    """

    manifold: Manifold
    points: FloatArray
    effects: FloatArray
    effect_variance: float
    link: LearnedLink

    @property
    def hubs(self) -> bool:
        return self.effect_variance > 0

    def rescaled(self, observed: Observed) -> Parameters:
        """Return the same model with a median edge of length 1 and a mean effect of 0."""
        unit, shift = _median_length(observed.some_edges, self.points), self.effects.mean()
        link = LearnedLink(self.link(DISTANCES * unit) + 2 * shift)
        return replace(self, points=self.points / unit, effects=self.effects - shift, link=link)


def first_parameters(
    observed: Observed, start: FloatArray, manifold: Manifold, hubs: bool, rng: Generator
) -> Parameters:
    """Return parameters from `start`, whose axes come widest first, with a broad link of about the right degree."""
    points = padded(manifold.embed(start))
    edges = observed.held if observed.held_count else observed.some_edges  # a start draws the others too tight
    typical = max(_median_length(edges, points), 1e-4 * float(points.std()))
    used = manifold.axis_count
    points[:, :used] += _JITTER * typical * rng.standard_normal((len(points), used), np.float32)
    points /= _median_length(edges, points)

    power = manifold.dimension + 1.5  # the heaviest tail under which edges have a mean length
    probes, others = subsample(points, 32, rng).astype(float), subsample(points, 30_000, rng).astype(float)
    squares = (others**2).sum(axis=1) + (probes**2).sum(axis=1)[:, None] - 2 * probes @ others.T
    reach = len(points) * ((1 + squares.clip(0).astype(np.float32) / 4) ** -power).mean()
    level = np.log(observed.degrees.mean() / max(reach, 1))
    link = LearnedLink(level - power * np.log1p(DISTANCES**2 / 4))

    own_degrees = observed.degrees if observed.sizes is None else observed.degrees / observed.sizes
    effects = np.float32(_FIRST_SHARE_OF_DEGREE * hubs) * np.log(own_degrees / own_degrees.mean())
    return Parameters(manifold.sized_for(points), points, effects, _FIRST_EFFECT_VARIANCE * hubs, link)


def _median_length(edges: Pairs, points: FloatArray) -> float:
    lengths, weights = np.sqrt(squared_lengths(edges, points)), edges.weights if len(edges.weights) else None
    # Cliques collapse to a point, and may hold most of the edges.
    median = np.quantile(lengths, 0.5, weights=weights, method="inverted_cdf")
    return float(max(median, 0.1 * np.average(lengths, weights=weights), 1e-12))
