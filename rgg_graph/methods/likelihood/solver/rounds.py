"""One round of the fit: put the points on their manifold, draw pairs, learn the link, then move the points."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import BoolArray, FloatArray
from rgg_graph.core.compiled import chunks, in_parallel
from rgg_graph.methods.likelihood.manifold.interface import Settled
from rgg_graph.methods.likelihood.model.effects import EffectPrior
from rgg_graph.methods.likelihood.model.family import absent_loss, bernoulli
from rgg_graph.methods.likelihood.model.link import BINS, LearnedLink, fit_link
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.model.predictor import (
    NO_VALUES,
    OFFSETS,
    Pairs,
    add_counts,
    add_gradient,
    add_information,
    folded,
    pair_logits,
    squared_lengths,
)
from rgg_graph.methods.likelihood.solver.descent import descend
from rgg_graph.methods.likelihood.solver.parameters import Parameters
from rgg_graph.methods.likelihood.solver.preconditioner import Moves
from rgg_graph.methods.likelihood.solver.relocation import relocated
from rgg_graph.methods.likelihood.solver.sampling import all_pairs, sample_pairs
from rgg_graph.methods.simd import lanes_of

# Sampled pairs for each edge. At 3 the sample adds a few percent to the error, which the last rounds take off.
SEARCH_RATE = 3.0
# After this many sweeps a new sample and link gain more than another sweep.
_SWEEPS, _SWEEPS_WITH_HUBS = 8, 12
# The descent stops when a sweep gains less than this, in nats a node. One nat a node is about one standard error.
_ENOUGH = 2e-3
# Squared lengths are found for this many pairs at a time, and stay in the cache until they are used.
_PAIRS_A_CHUNK = 1 << 17


class Information(NamedTuple):
    """For each node, the Fisher information on one coordinate and on its effect, and its expected degree."""

    on_position: FloatArray
    on_effect: FloatArray
    degrees: FloatArray


@dataclass(frozen=True, eq=False)
class Round:
    """Parameters on their manifold, and the lists of pairs that stand for the graph: its `edges`, and a `sample`."""

    observed: Observed
    parameters: Parameters
    settled: Settled
    sample: list[Pairs]
    edges: list[Pairs]
    held: Pairs

    def _squares(self, pairs: Pairs) -> FloatArray:
        return squared_lengths(pairs, self.parameters.points)

    def count(self, parts: list[Pairs]) -> FloatArray:
        """Count pairs by distance and by the sum of their effects."""

        def count_part(pairs: Pairs) -> FloatArray:
            counts = np.zeros((BINS + 1, len(OFFSETS)))
            for some in map(pairs.part, chunks(len(pairs.sources), _PAIRS_A_CHUNK)):
                add_counts(some, self._squares(some), self.parameters.effects, counts)
            return counts

        return np.sum(in_parallel(count_part, parts), axis=0)

    @cached_property
    def seen_counts(self) -> tuple[FloatArray, FloatArray]:
        """The counts of seen edges, and of all pairs."""
        return self.count(self.edges), self.count(self.sample)

    @cached_property
    def held_counts(self) -> tuple[FloatArray, FloatArray]:
        """The counts of held-out edges, and of pairs that are not seen edges. By chance, some of those are negative."""
        edges, pairs = self.seen_counts
        return self.count([self.held]), pairs - edges

    @cached_property
    def link(self) -> LearnedLink:
        """The link that the round descends under. Fitted on seen edges it would steepen, and nodes would clump."""
        if self.observed.held_count:
            return fit_link(*self.held_counts, OFFSETS + np.log(1 - self.observed.kept), self.parameters.link)
        # Groups have too many edges each to clump.
        return self.parameters.link if self.observed.sizes is None else self.seen_link

    @property
    def fitted(self) -> Parameters:
        return replace(self.parameters, link=self.link)

    @cached_property
    def seen_link(self) -> LearnedLink:
        return fit_link(*self.seen_counts, OFFSETS, self.parameters.link)

    @cached_property
    def held_logits(self) -> FloatArray:
        """The log-odds that each held-out edge is one, given that it is not a seen one."""
        logits = pair_logits(self.held, self._squares(self.held), self.parameters.effects, self.link.lines)
        return logits + np.float32(np.log(1 - self.observed.kept))

    @cached_property
    def score(self) -> float:
        """The log-likelihood of which unseen pairs are edges or, at a coarse level, of the counts."""
        if self.observed.held_count:
            (edges, pairs), offsets = self.held_counts, OFFSETS + np.log(1 - self.observed.kept)
        else:
            (edges, pairs), offsets = self.seen_counts, OFFSETS
        bins, columns = np.nonzero(edges + np.abs(pairs))
        logits = self.link.logits[bins] + offsets[columns]
        return float(edges[bins, columns] @ logits - pairs[bins, columns] @ absent_loss(logits))

    @cached_property
    def information(self) -> Information:
        parameters, family, lines = self.parameters, bernoulli(self.observed.kept), self.link.lines
        bend = np.float32(parameters.manifold.bend)

        def add_up(pairs: Pairs) -> FloatArray:
            by_node = np.zeros((self.observed.node_count, 3), np.float32)
            for some in map(pairs.part, chunks(len(pairs.sources), _PAIRS_A_CHUNK)):
                add_information(some, self._squares(some), parameters.effects, lines, family, bend, by_node)
            return by_node

        on_position, on_effect, degrees = reduce(np.add, in_parallel(add_up, self.sample)).T
        return Information(on_position / parameters.manifold.dimension, on_effect, degrees)

    @property
    def certainty(self) -> float:
        """The mean chance that the fit gives to an edge."""
        return float(max(1 - self.information.on_effect.sum() / self.information.degrees.sum(), 0))

    def descend(self, free: BoolArray | None = None, sweeps: int | None = None) -> Parameters:
        """Return the parameters after a descent on the seen edges. With `free`, all other nodes keep their places."""
        parameters, observed, prior = self.fitted, self.observed, None
        if parameters.hubs:
            regions = self.settled.cells if observed.held_count else None
            prior = EffectPrior(parameters.effect_variance, parameters.points, regions)
        on_position, on_effect, _ = self.information
        moves = Moves.of(observed, self.settled, parameters.effects, on_position, on_effect, prior, free)
        by_point = np.zeros((len(self.sample), *parameters.points.shape), np.float32)
        by_effect = np.empty((len(self.sample), observed.node_count * parameters.hubs), np.float32)
        family, lanes, link = bernoulli(observed.kept), lanes_of(parameters.points), self.link
        if observed.all_short:
            link = link.without_tail(np.sqrt(self._squares(self.held if observed.held_count else observed.some_edges)))
        terms = [
            (pairs, link.lines if prior else folded(link, slopes), slopes)
            for pairs, slopes in ((self.sample, family.absent), (self.edges, family.present))
        ]

        def gradient_at(vector: FloatArray) -> FloatArray:
            points, effects, factors = moves.apply(vector)
            effects = effects if prior else NO_VALUES

            def sweep(part: int) -> None:
                by_effect[part] = 0
                for pairs, lines, slopes in terms:
                    add_gradient(pairs[part], points, effects, lines, slopes, by_point[part], by_effect[part], lanes)

            in_parallel(sweep, range(len(self.sample)))
            on_effects = by_effect.sum(axis=0) + prior.gradient(effects) if prior else None
            return moves.pull_back(points, factors, by_point, on_effects)

        points, effects, _ = moves.apply(
            descend(
                gradient_at,
                moves.size,
                sweeps or (_SWEEPS_WITH_HUBS if prior else _SWEEPS),
                _ENOUGH * observed.node_count,
            )
        )
        if free is not None:
            return replace(parameters, points=points, effects=effects)
        variance = prior.next_variance(effects, on_effect) if prior else 0.0
        return replace(parameters, points=points, effects=effects, effect_variance=variance).rescaled(observed)


def begin_round(
    observed: Observed,
    parameters: Parameters,
    rng: Generator,
    rate: float = SEARCH_RATE,
    drawn: list[Pairs] | None = None,
) -> Round:
    """Put the points on their manifold, and draw about `rate` pairs for each edge, unless those `drawn` still serve."""
    settled = parameters.manifold.settle(parameters.points, rng)
    parameters = replace(parameters, manifold=settled.manifold, points=settled.points)
    if drawn is None:
        drawn = sample_pairs(observed, parameters, rate, rng) if observed.sizes is None else [all_pairs(observed.sizes)]
    cuts = np.linspace(0, observed.edge_count, len(drawn) + 1).astype(int)

    def stretched(pairs: Pairs) -> Pairs:
        plain = pairs._replace(stretch=NO_VALUES)
        return plain._replace(stretch=settled.manifold.stretch(plain, settled.points))

    edges = in_parallel(stretched, [observed.edges.part(slice(*ends)) for ends in pairwise(cuts)])
    return Round(observed, parameters, settled, in_parallel(stretched, drawn), edges, stretched(observed.held))


def refine(
    observed: Observed,
    parameters: Parameters,
    rng: Generator,
    rounds: int,
    rate: float = SEARCH_RATE,
    free: BoolArray | None = None,
) -> Parameters:
    """Return the parameters after some rounds. With `free`, only those nodes move."""
    for _ in range(rounds):
        parameters = begin_round(observed, relocated(observed, parameters, rng, free), rng, rate).descend(free)
    return parameters
