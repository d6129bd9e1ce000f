"""The state of a fit: points on a shape, their pulls and the link."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray
from rgg_graph.methods.lanes import lanes_of, padded
from rgg_graph.methods.likelihood.cells import subsample
from rgg_graph.methods.likelihood.link import DISTANCES, LOWEST_LOGIT, LearnedLink
from rgg_graph.methods.likelihood.observed import Observed
from rgg_graph.methods.likelihood.pairs import Pairs, squared_lengths

Shape: TypeAlias = Literal["flat", "sphere", "curved"]

_FIRST_PULL_VARIANCE = 0.6
_NODES_A_CELL, _NODES_A_REGION, _MOST_FIRST_CELLS = 60, 30, 130
# A link is wide if the whole layout's RMS radius is under this many edges.
_WIDE_RADIUS = 3.0
# The mean of a hemisphere's points lies half the radius from the centre.
_CAP = 0.55


@dataclass(frozen=True, eq=False)
class Layout:
    """The log-odds of an edge are `link(distance) + pulls[u] + pulls[v]`. The median edge has length 1.

    Attributes:
        points: Padded rows. Flat points use `dimension` axes, a sphere one more, and a curved surface all.
        cell_count: The resolution of a curved surface; on other shapes the cells only speed up the descent.
        pull_variance: The variance of the pulls' prior; 0 without hubs.
        wide: Whether edges are long enough for a geodesic to differ from its chord.
    """

    points: FloatArray
    shape: Shape
    dimension: int
    cell_count: int
    pulls: FloatArray
    pull_variance: float
    link: LearnedLink
    wide: bool

    @property
    def hubs(self) -> bool:
        return self.pull_variance > 0

    @property
    def closed(self) -> bool:
        """Whether the points go round a sphere, and do not just cover a cap of it that a flat map could show."""
        return self.shape == "sphere" and np.linalg.norm(self.points.mean(axis=0)) < _CAP * np.linalg.norm(
            self.points[0]
        )

    def rescaled(self, observed: Observed) -> Layout:
        """Return the same model with a median edge of length 1 and a mean pull of 0."""
        unit, shift = _median_length(observed.some_edges, self.points), self.pulls.mean()
        link = LearnedLink(self.link(DISTANCES * unit) + 2 * shift)
        return replace(self, points=self.points / unit, pulls=self.pulls - shift, link=link)


def first_layout(
    observed: Observed, start: FloatArray, shape: Shape, dimension: int, hubs: bool, rng: Generator
) -> Layout:
    """Return a layout from `start`, whose axes come widest first, with a broad link of about the right degree."""
    points = padded(fit_to_shape(start, shape, dimension))
    # Nodes with the same neighbours start at the same place, where no gradient could part them.
    typical = max(_median_length(observed.some_edges, points), 1e-4 * float(points.std()))
    points += 0.02 * typical * rng.standard_normal(points.shape, np.float32) * points.any(axis=0)
    points /= _median_length(observed.some_edges, points)

    decay = LearnedLink(np.maximum(-(dimension + 1.5) * np.log1p(DISTANCES**2 / 4), LOWEST_LOGIT))
    probes, others = subsample(points, 32, rng), subsample(points, 30_000, rng).astype(float)
    squares = (others**2).sum(axis=1) + (probes.astype(float) ** 2).sum(axis=1)[:, None] - 2 * probes @ others.T
    reach = len(points) * ((1 + squares.clip(0).astype(np.float32) / 4) ** -(dimension + 1.5)).mean()
    link = LearnedLink(decay.logits + np.log(observed.degrees.mean() / max(reach, 1)))

    pulls = np.float32(0.7 * hubs) * np.log(observed.degrees / observed.degrees.mean())
    cell_size = _NODES_A_CELL * max(1, dimension / 2) if shape == "curved" else _NODES_A_REGION
    cells = int(np.clip(len(points) / cell_size, 8, _MOST_FIRST_CELLS))
    wide = bool(points.var(axis=0).sum() < _WIDE_RADIUS**2)
    return Layout(points, shape, dimension, cells, pulls, _FIRST_PULL_VARIANCE * hubs, link, wide)


def fit_to_shape(start: FloatArray, shape: Shape, dimension: int) -> FloatArray:
    """Keep the axes that the shape uses, centred on the points or on the sphere that fits them best."""
    points = start[:, : {"flat": dimension, "sphere": dimension + 1, "curved": None}[shape]]
    points = points - points.mean(axis=0)
    if shape != "sphere":
        return points
    squares = np.square(points, dtype=float).sum(axis=1)
    gram = points.T.astype(float) @ points
    centre = np.linalg.solve(gram + 1e-4 * gram.trace() * np.eye(len(gram)), points.T @ (squares - squares.mean()) / 2)
    return points - centre


def _median_length(edges: Pairs, points: FloatArray) -> float:
    lengths = np.sqrt(squared_lengths(edges, points, lanes_of(points)))
    # Cliques collapse to a point, and may hold most of the edges.
    return float(max(np.median(lengths), 0.1 * lengths.mean(), 1e-12))
