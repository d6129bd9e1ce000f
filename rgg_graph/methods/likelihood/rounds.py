"""One round of the fit: put the points on their shape, learn the link on held-out edges, then move the points."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray
from rgg_graph.core.compiled import in_parallel
from rgg_graph.methods.lanes import lanes_of
from rgg_graph.methods.likelihood.cells import cover
from rgg_graph.methods.likelihood.descent import descend
from rgg_graph.methods.likelihood.geodesics import Detours, landmark_geodesics, measure_detours
from rgg_graph.methods.likelihood.layout import Layout
from rgg_graph.methods.likelihood.link import BINS, LearnedLink, fit_link
from rgg_graph.methods.likelihood.moves import Moves, cell_stiffness, coarse_steps
from rgg_graph.methods.likelihood.observed import Observed
from rgg_graph.methods.likelihood.pairs import (
    OFFSETS,
    Pairs,
    add_counts,
    add_gradient,
    add_information,
    pair_logits,
    responses,
    squared_lengths,
)
from rgg_graph.methods.likelihood.patches import project
from rgg_graph.methods.likelihood.pulls import PullPrior
from rgg_graph.methods.likelihood.sampling import sample_pairs

# Sampled pairs for each edge. At 3 the sample adds a few percent to the error, which the last rounds take off.
SEARCH_RATE = 3.0
_SWEEPS = 12
# The descent stops when a sweep gains less than this, in nats a node. One nat a node is about one standard error.
_ENOUGH = 2e-3
_LANDMARKS_IN_A_ROUND = 300


class Measured(NamedTuple):
    pairs: Pairs
    squares: FloatArray


class Round:
    """A layout put on its shape, with a fresh sample of pairs and the link that suits it."""

    def __init__(self, observed: Observed, layout: Layout, rng: Generator, rate: float = SEARCH_RATE) -> None:
        self.observed = observed
        points, dimension, curved = layout.points, layout.dimension, layout.shape == "curved"
        self.cells = cover(points, layout.cell_count, min(3 * dimension + 1, 13) if curved else 5, rng)
        self.radius = 0.0
        self.detours: Detours | None = None
        if curved:
            points, self.frames = project(points, self.cells, dimension)
        else:
            axes = np.eye(points.shape[1], dtype=np.float32)[: dimension + (layout.shape == "sphere")]
            self.frames = np.broadcast_to(axes, (len(points), *axes.shape))
        if layout.shape == "sphere":
            lengths = np.linalg.norm(points, axis=1, keepdims=True) + np.float32(1e-12)
            self.radius = float(lengths.mean())
            points = points * (self.radius / lengths)
        if curved and layout.wide:
            landmarks = landmark_geodesics(points, self.frames, min(_LANDMARKS_IN_A_ROUND, len(points) // 6 + 8), rng)
            self.detours = measure_detours(points, self.frames, *landmarks)
        self.layout = replace(layout, points=points)

        expected = int(1.3 * rate * observed.edge_count) + 2 * len(points)
        drawn = sample_pairs(points, layout.pulls, layout.link, observed.side, rate, expected, observed.parts, rng)
        cuts = np.linspace(0, observed.edge_count, observed.parts + 1).astype(int)
        self.sample = in_parallel(self._measure, drawn)
        self.edges = in_parallel(self._measure, [observed.edges.part(slice(*ends)) for ends in pairwise(cuts)])
        self.held = self._measure(observed.held)
        if observed.held_count:
            # Fitted on seen edges, the link would steepen near zero, and nodes would clump.
            self.layout = replace(self.layout, link=self.link_for(*self.held_counts, 1 - observed.kept))

    def _measure(self, pairs: Pairs) -> Measured:
        if self.detours:
            pairs = pairs._replace(stretch=self.detours(pairs.sources, pairs.targets, grouped=True) ** 2)
        return Measured(pairs, squared_lengths(pairs, self.layout.points, lanes_of(self.layout.points)))

    def count(self, parts: list[Measured]) -> FloatArray:
        """Count pairs by distance and by the sum of their pulls."""

        def count_part(measured: Measured) -> FloatArray:
            counts = np.zeros((BINS + 1, len(OFFSETS)))
            add_counts(*measured, self.layout.pulls, counts)
            return counts

        return np.sum(in_parallel(count_part, parts), axis=0)

    @cached_property
    def held_counts(self) -> tuple[FloatArray, FloatArray]:
        """The counts of held-out edges, and of pairs that are not seen edges."""
        held = self.count([self.held])
        return held, np.maximum(self.count(self.sample) - self.count(self.edges), held)

    def link_for(self, edges: FloatArray, pairs: FloatArray, share: float = 1.0) -> LearnedLink:
        """Fit the link to counts of pairs, and of a `share` of the edges among them."""
        bins, columns = np.nonzero(pairs)
        offsets = OFFSETS[columns] + np.log(share)
        return fit_link(bins, offsets, edges[bins, columns], pairs[bins, columns], self.layout.link)

    @cached_property
    def certainty(self) -> float:
        """The mean chance that the fit gives to an edge."""
        return float(max(1 - self.information[1].sum() / self.expected_degrees.sum(), 0))

    def held_logits(self, measured: Measured) -> FloatArray:
        """Return the log-odds that each pair is a held-out edge, given that it is not a seen one."""
        logits = pair_logits(*measured, self.layout.pulls, self.layout.link.lines)
        return logits + np.float32(np.log(1 - self.observed.kept))

    @cached_property
    def score(self) -> float:
        """The log-likelihood of which unseen pairs are edges."""

        def as_absent(measured: Measured) -> float:
            losses, weights = np.log1p(np.exp(self.held_logits(measured))), measured.pairs.weights
            return float((losses * weights if len(weights) else losses).sum(dtype=float))

        absent = sum(in_parallel(as_absent, self.sample)) - sum(in_parallel(as_absent, self.edges))
        return float(self.held_logits(self.held).sum(dtype=float)) - absent

    def _sum_by_node(self, table: FloatArray) -> FloatArray:
        bend = np.float32((2 * self.radius) ** -2 if self.radius else 0)

        def add_up(measured: Measured) -> FloatArray:
            by_node = np.zeros((self.observed.node_count, 2), np.float32)
            add_information(*measured, self.layout.pulls, self.layout.link.lines, table, bend, by_node)
            return by_node

        return np.sum(in_parallel(add_up, self.sample), axis=0).T

    @cached_property
    def information(self) -> tuple[FloatArray, FloatArray]:
        """Each node's Fisher information on one coordinate of its position, and on its pull."""
        on_position, on_pull = self._sum_by_node(responses(self.observed.kept).information)
        return on_position / self.layout.dimension, on_pull

    @cached_property
    def expected_degrees(self) -> FloatArray:
        return self._sum_by_node(responses(self.observed.kept).chance)[1]

    def advance(self) -> Layout:
        """Return the layout after a descent on the seen edges."""
        layout, observed, prior = self.layout, self.observed, None
        if layout.hubs:
            prior = PullPrior(layout.pull_variance, layout.points, self.cells if observed.held_count else None)
        moves, tables = self._moves(prior.precision if prior else 0), responses(observed.kept)
        by_point = np.empty((observed.parts, *layout.points.shape), np.float32)
        by_pull = np.empty((observed.parts, observed.node_count), np.float32)
        lines, lanes = layout.link.lines, lanes_of(layout.points)

        def gradient_at(vector: FloatArray) -> FloatArray:
            points, pulls, factors = moves.apply(vector)

            def sweep(part: int) -> None:
                by_point[part], by_pull[part] = 0, 0
                for measured, table in ((self.sample[part], tables.absent), (self.edges[part], tables.present)):
                    add_gradient(measured.pairs, points, pulls, lines, table, by_point[part], by_pull[part], lanes)

            in_parallel(sweep, range(observed.parts))
            if prior:
                by_pull[0] += prior.gradient(pulls)
            return moves.pull_back(points, factors, by_point, by_pull.sum(axis=0))

        points, pulls, _ = moves.apply(descend(gradient_at, moves.size, _SWEEPS, _ENOUGH * observed.node_count))
        variance = prior.next_variance(pulls, self.information[1]) if prior else 0.0
        return replace(layout, points=points, pulls=pulls, pull_variance=variance).rescaled(observed)

    def _moves(self, precision: float) -> Moves:
        (on_position, on_pull), degrees = self.information, self.observed.degrees
        # A node that has strayed from its neighbours has no information where it is, yet must not leap.
        on_position = on_position + np.float32(0.05 * np.median(on_position) + 0.02) * (
            1 + degrees / np.median(degrees)
        )
        return Moves(
            self.layout.points,
            self.layout.pulls,
            np.ascontiguousarray(self.frames * on_position[:, None, None] ** -0.5),
            (np.maximum(on_pull, degrees / 2) + precision) ** -0.5 * (precision > 0),
            self.cells,
            coarse_steps(
                cell_stiffness(self.cells, self.observed.edges, on_position / degrees), 0.01 * float(on_position.mean())
            ),
            self.radius,
            float(on_position.sum() / 2) ** -0.5,
        )
