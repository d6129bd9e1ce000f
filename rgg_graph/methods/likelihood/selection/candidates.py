"""Fits compete on held-out edges."""

from __future__ import annotations

from typing import Protocol

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from rgg_graph.core.arrays import FloatArray
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.solver.parameters import Parameters
from rgg_graph.methods.likelihood.solver.refinement import descended
from rgg_graph.methods.likelihood.solver.relocation import relocated
from rgg_graph.methods.likelihood.solver.rounds import Round, begin_round

# In standard errors: the lead that a richer model needs.
_CLEAR = 2.0
# A fit has converged when further rounds promise less than this, in nats for each held-out edge, or after so many.
_NEGLIGIBLE_GAIN, _MOST_ROUNDS = 0.005, 14
_SLOWER_WITH_HUBS = 4  # times as much is negligible, since gains then trickle on for many rounds
_FIRST_SWEEPS = 6  # more would take a start far beyond where its link was learned and its pairs drawn
_WITHIN_A_ROUND = 0.03  # nats a held-out edge that a fit which seems to have converged can still gain
_SLOWEST_FALL = 2 / 3  # of the gain from one round to the next, once it is foreseen
# What sampling the pairs adds to the variance of a difference in score, for each held-out edge.
_SAMPLING_VARIANCE = 0.01


class Prediction(Protocol):
    """For each held-out edge, the log-odds that it is one, and the log-probability of its level."""

    @property
    def held_logits(self) -> FloatArray: ...

    @property
    def held_levels(self) -> FloatArray | float: ...


class Candidate:
    """A fit being refined. It remembers its best round, since further rounds can make things worse."""

    def __init__(self, observed: Observed, parameters: Parameters, rng: Generator) -> None:
        self.observed, self._rng = observed, rng
        self._latest: Round | None = begin_round(observed, parameters, rng)
        self._gains: list[float] = []
        self._keep(self._latest)

    def _keep(self, fit: Round) -> None:
        self.parameters, self.score, self.held_logits = fit.fitted, fit.score, fit.held_logits
        self.held_levels = fit.held_levels

    @property
    def latest(self) -> Round:
        if self._latest is None:
            self._latest = begin_round(self.observed, self.parameters, self._rng)
        return self._latest

    def rest(self) -> None:
        """Let go of the sample, which is most of the memory."""
        self._latest = None

    @property
    def promise(self) -> float:
        """What further rounds may add to the score, if gains fall geometrically."""
        if not self._gains:
            return np.inf
        *earlier, last = self._gains
        if not earlier:  # a first round can also lose, by going far beyond where the pairs were drawn
            return abs(last) * (1 + self.parameters.hubs)
        if self.parameters.hubs or self.observed.directed:  # effects and places trade off by fits and starts
            return max(last + earlier[-1], 0)
        ratio = min(last / earlier[-1], _SLOWEST_FALL) if earlier[-1] > 0 else _SLOWEST_FALL
        return max(last, 0) * ratio / (1 - ratio)

    @property
    def _negligible(self) -> float:
        slow = self.parameters.hubs or self.observed.marks
        return (
            _NEGLIGIBLE_GAIN
            * (1 + self.observed.directed)
            * self.observed.held_count
            * (_SLOWER_WITH_HUBS if slow else 1)
        )

    def converge(self, rounds: int = _MOST_ROUNDS, rival: Candidate | None = None) -> Candidate:
        """Go on until little is left to gain, `rival` is out of reach, or there have been this many `rounds`."""
        if rival:
            rival.converge().rest()
        while len(self._gains) < rounds and (len(self._gains) < 2 or self.promise > self._negligible):
            if rival and self.score + self.promise + self.noise(rival) < rival.score:
                break
            self.advance()
        return self

    def advance(self) -> None:
        parameters = relocated(
            self.observed, descended(self.latest, sweeps=None if self._gains else _FIRST_SWEEPS), self._rng
        )
        self.rest()
        self._latest = fit = begin_round(self.observed, parameters, self._rng)
        self._gains.append(fit.score - self.score)
        if self._gains[-1] > -self.noise(fit):
            self._keep(fit)

    def noise(self, other: Prediction) -> float:
        """Return the standard error of the difference between this score and another."""
        difference = (self.held_logits - other.held_logits) * (1 - expit(self.held_logits))
        difference += self.held_levels - other.held_levels
        return float(np.sqrt(np.square(difference, dtype=float).sum() + _SAMPLING_VARIANCE * len(difference)))


def simpler_unless_clear(simpler: Candidate, richer: Candidate, margin: float = 0.0) -> Candidate:
    """Return `simpler` unless `richer` leads clearly, and by `margin` nats for each held-out edge."""
    needed = max(_CLEAR * richer.noise(simpler), margin * richer.observed.held_count)
    if needed < richer.score - simpler.score < needed + _WITHIN_A_ROUND * richer.observed.held_count:
        simpler.advance()
    wins = richer.score > simpler.score + needed
    (simpler if wins else richer).rest()
    return richer if wins else simpler


def successive_halving(field: list[Candidate]) -> list[Candidate]:
    """Give each candidate a round, the better half twice as many, and so on. Return them, the winner first."""
    ranking, left, rounds = list(field), len(field), 1
    while left > 1:
        for candidate in ranking[:left]:
            candidate.converge(rounds).rest()
        ranking[:left] = sorted(ranking[:left], key=lambda candidate: -candidate.score)
        left, rounds = (left + 1) // 2, 2 * rounds
    ranking[0].converge(2)  # enough to judge it by, unless it meets another rival
    return ranking
