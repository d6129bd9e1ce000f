"""One round of the fit: put the points on their manifold, draw pairs, and learn the link."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray
from rgg_graph.core.compiled import chunks, in_parallel
from rgg_graph.methods.likelihood.manifold.interface import Settled
from rgg_graph.methods.likelihood.model.family import ORDINAL, Family, absent_loss, bernoulli
from rgg_graph.methods.likelihood.model.link import BINS, LearnedLink, fit_link
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.model.predictor import (
    NO_VALUES,
    OFFSETS,
    Pairs,
    Predictor,
    add_counts,
    add_information,
    pair_logits,
    squared_lengths,
)
from rgg_graph.methods.likelihood.solver.parameters import Parameters
from rgg_graph.methods.likelihood.solver.sampling import all_pairs, sample_pairs
from rgg_graph.methods.likelihood.solver.weights import learned_levels, level_chances, level_predictor

# Sampled pairs for each edge. At 3 the sample adds a few percent to the error, which the last rounds take off.
SEARCH_RATE = 3.0
# Squared lengths are found for this many pairs at a time, and stay in the cache until they are used.
_PAIRS_A_CHUNK = 1 << 17


class Information(NamedTuple):
    """For each node, the Fisher information on its parameters, and its expected degree.

    Attributes:
        on_position: On one coordinate, from which pairs are edges.
        from_weights: On one coordinate, from the weights.
        on_weights: On its effect on the weights.
    """

    on_position: FloatArray
    on_effect: FloatArray
    on_reach: FloatArray
    degrees: FloatArray
    from_weights: FloatArray
    on_weights: FloatArray


@dataclass(frozen=True, eq=False)
class Round:
    """Parameters on their manifold, and the lists of pairs that stand for the graph: its `edges`, and a `sample`."""

    observed: Observed
    parameters: Parameters
    settled: Settled
    sample: list[Pairs]
    edges: list[Pairs]
    held: Pairs

    @cached_property
    def _scales(self) -> FloatArray:
        return self.parameters.scales

    def _squares(self, pairs: Pairs) -> FloatArray:
        return squared_lengths(pairs, self.parameters.points, self._scales)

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

    @cached_property
    def fitted(self) -> Parameters:
        """The parameters with this round's links."""
        levels = learned_levels(self.observed, self.parameters, self.held) if self.observed.held_count else None
        return replace(self.parameters, link=self.link, levels=levels or self.parameters.levels)

    @cached_property
    def held_levels(self) -> FloatArray | float:
        """The log-probability of the level of each held-out edge."""
        return level_chances(self.fitted, self.held) if self.parameters.levels else 0.0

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
        """The log-likelihood of the unseen edges and their levels or, at a coarse level, of the counts."""
        if self.observed.held_count:
            (edges, pairs), offsets = self.held_counts, OFFSETS + np.log(1 - self.observed.kept)
        else:
            (edges, pairs), offsets = self.seen_counts, OFFSETS
        bins, columns = np.nonzero(edges + np.abs(pairs))
        logits = self.link.logits[bins] + offsets[columns]
        of_edges = edges[bins, columns] @ logits - pairs[bins, columns] @ absent_loss(logits)
        return float(of_edges + np.sum(self.held_levels, dtype=float))

    @cached_property
    def information(self) -> Information:
        parameters = self.fitted
        of_edges = Predictor(self.link.lines, parameters.effects, self._scales)
        on_position, on_effect, on_reach, degrees = self._information(
            self.sample, of_edges, bernoulli(self.observed.kept)
        )
        from_weights = on_weights = np.zeros_like(degrees)
        if parameters.levels:
            from_weights, on_weights, more, _ = self._information(self.edges, level_predictor(parameters), ORDINAL)
            from_weights, on_weights, on_reach = from_weights.clip(0), on_weights.clip(0), on_reach + more.clip(0)
        dimension = parameters.manifold.dimension
        return Information(on_position / dimension, on_effect, on_reach, degrees, from_weights / dimension, on_weights)

    def _information(self, parts: list[Pairs], predictor: Predictor, family: Family) -> FloatArray:
        points, bend = self.parameters.points, np.float32(self.parameters.manifold.bend)

        def add_up(pairs: Pairs) -> FloatArray:
            by_node = np.zeros((self.observed.node_count, 4), np.float32)
            for some in map(pairs.part, chunks(len(pairs.sources), _PAIRS_A_CHUNK)):
                add_information(some, squared_lengths(some, points, predictor.scales), predictor, family, bend, by_node)
            return by_node

        return reduce(np.add, in_parallel(add_up, parts)).T

    @property
    def certainty(self) -> float:
        """The mean chance that the fit gives to an edge."""
        return float(max(1 - self.information.on_effect.sum() / self.information.degrees.sum(), 0))

    @property
    def leading(self) -> tuple[LearnedLink, FloatArray]:
        """The link and the effects of whichever says more about places: the edges or their weights."""
        parameters, information = self.fitted, self.information
        if parameters.levels and information.from_weights.sum() > information.on_position.sum():
            return parameters.levels.link, parameters.levels.effects(parameters.effects)
        return self.descent_link, parameters.effects

    def tautness(self, edges: Pairs) -> FloatArray:
        """Return how hard each edge resists a stretch, up to 1 for a usual one. In a heavy tail, hardly at all."""
        link, lengths = self.leading[0], np.sqrt(self._squares(edges)).clip(1)
        return np.minimum(np.square(link.slopes(lengths) / min(link.slopes(np.ones(1))[0], -1e-3)), 1)

    @cached_property
    def descent_link(self) -> LearnedLink:
        if not self.observed.all_short:
            return self.link
        edges = self.held if self.observed.held_count else self.edges[0]
        return self.link.without_tail(np.sqrt(self._squares(edges)))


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
    cuts = np.linspace(0, len(observed.ties.sources), len(drawn) + 1).astype(int)

    def stretched(pairs: Pairs) -> Pairs:
        plain = pairs._replace(stretch=NO_VALUES)
        return plain._replace(stretch=settled.manifold.stretch(plain, settled.points))

    edges = in_parallel(stretched, [observed.ties.part(slice(*ends)) for ends in pairwise(cuts)])
    return Round(observed, parameters, settled, in_parallel(stretched, drawn), edges, stretched(observed.held_ties))
