"""The state of a fit, from which it can be resumed: points on a manifold, node effects and the link."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray
from rgg_graph.methods.likelihood.manifold.cells import subsample
from rgg_graph.methods.likelihood.manifold.interface import Manifold
from rgg_graph.methods.likelihood.model.levels import LevelModel, first_levels
from rgg_graph.methods.likelihood.model.link import DISTANCES, LearnedLink
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.model.predictor import NO_VALUES, Pairs, squared_lengths
from rgg_graph.methods.simd import padded

# At first this share of a node's log degree is put down to its effect, and the rest to the density around it.
_FIRST_SHARE_OF_DEGREE, _FIRST_EFFECT_VARIANCE = 0.7, 0.6
_FIRST_VARIANCE_OF_LENGTHS = 0.01
# In edge lengths. Nodes with the same neighbours start at the same place, where no gradient could part them.
_JITTER = 0.02


@dataclass(frozen=True, eq=False)
class Parameters:
    """The log-odds of an edge are `link(distance) + effects[u] + effects[v]`. The median edge has length 1.

    Attributes:
        points: Padded rows.
        effect_variance: The variance of the effects' prior; 0 without hubs.
        reaches: The log of each node's reach, in which the link measures the edges from it; empty without directions.
        levels: The model of the weights; None without them.
    """

    manifold: Manifold
    points: FloatArray
    effects: FloatArray
    effect_variance: float
    link: LearnedLink
    reaches: FloatArray = field(default_factory=lambda: NO_VALUES)
    levels: LevelModel | None = None

    @property
    def hubs(self) -> bool:
        return self.effect_variance > 0

    @property
    def scales(self) -> FloatArray:
        """The factor on the squared length of each node's edges; empty without directions."""
        return np.exp(-2 * self.reaches)

    def rescaled(self, observed: Observed) -> Parameters:
        """Return the same model with a median edge of length 1, a median reach of 1 and a mean effect of 0."""
        unit, shift = _median_length(observed.some_edges, self.points), self.effects.mean()
        usual = np.float32(np.median(self.reaches) if len(self.reaches) else 0)
        in_reaches = unit / np.exp(usual)
        levels = self.levels and replace(
            self.levels,
            link=self.levels.link.rescaled(in_reaches if self.levels.relative else unit, self.levels.coupling * shift),
        )
        return replace(
            self,
            points=self.points / unit,
            effects=self.effects - shift,
            link=self.link.rescaled(in_reaches, shift),
            reaches=self.reaches - usual,
            levels=levels,
        )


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

    reaches = _first_reaches(observed, points) if observed.directed else NO_VALUES
    power = manifold.dimension + 1.5  # the heaviest tail under which edges have a mean length
    asked = subsample(np.arange(len(points)), 32, rng)
    probes, others = points[asked].astype(float), subsample(points, 30_000, rng).astype(float)
    squares = (others**2).sum(axis=1) + (probes**2).sum(axis=1)[:, None] - 2 * probes @ others.T
    squares *= np.exp(-2 * reaches[asked, None]) if observed.directed else 1
    reach = len(points) * ((1 + squares.clip(0).astype(np.float32) / 4) ** -power).mean()
    level = np.log(observed.degrees.mean() / max(reach, 1))
    link = LearnedLink(level - power * np.log1p(DISTANCES**2 / 4))

    own_degrees = observed.degrees if observed.sizes is None else observed.degrees / observed.sizes
    effects = np.float32(_FIRST_SHARE_OF_DEGREE * hubs) * np.log(own_degrees / own_degrees.mean())
    levels = observed.scale and first_levels(observed.scale, observed.ties, len(points))
    if (
        levels and observed.marks and observed.marks.lengths is not None
    ):  # or effects would explain why edges are longer in one region
        levels = replace(levels, own=0 * levels.own, variance=_FIRST_VARIANCE_OF_LENGTHS)
    return Parameters(manifold.sized_for(points), points, effects, _FIRST_EFFECT_VARIANCE * hubs, link, reaches, levels)


def _first_reaches(observed: Observed, points: FloatArray) -> FloatArray:
    """Return the log of the usual length of the edges around each node."""
    ties, adjacency = observed.ties, observed.adjacency
    logs, count = np.log(squared_lengths(ties, points) + np.float32(_JITTER**2)) / 2, observed.node_count
    sums, edges = np.bincount(ties.sources, logs, count), np.bincount(ties.sources, minlength=count)
    return ((sums + adjacency @ sums) / np.maximum(edges + adjacency @ edges, 1)).astype(np.float32)


def _median_length(edges: Pairs, points: FloatArray) -> float:
    lengths, weights = np.sqrt(squared_lengths(edges, points)), edges.weights if len(edges.weights) else None
    # Cliques collapse to a point, and may hold most of the edges.
    median = np.quantile(lengths, 0.5, weights=weights, method="inverted_cdf")
    return float(max(median, 0.1 * np.average(lengths, weights=weights), 1e-12))
