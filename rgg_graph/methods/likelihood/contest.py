"""Layouts compete on held-out edges."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from rgg_graph.methods.likelihood.layout import Layout
from rgg_graph.methods.likelihood.observed import Observed
from rgg_graph.methods.likelihood.rounds import Round
from rgg_graph.methods.likelihood.strays import reseated

# A round that gains less than this, in nats for each held-out edge, counts as idle.
_IDLE_GAIN = 0.005
# What sampling the pairs adds to the variance of a difference in score, for each held-out edge.
_SAMPLING_VARIANCE = 0.01


class Contender:
    """A layout being refined. It remembers its best round, since further rounds can make things worse."""

    def __init__(self, observed: Observed, layout: Layout, rng: Generator) -> None:
        self.observed, self._rng = observed, rng
        self._latest: Round | None = Round(observed, layout, rng)
        self.rounds, self.idle_rounds, self.last_gain = 0, 0, np.inf
        self._keep(self._latest)
        self.scores = [self.score]

    def _keep(self, fit: Round) -> None:
        self.layout, self.score, self.held_logits = fit.layout, fit.score, fit.held_logits(fit.held)

    @property
    def latest(self) -> Round:
        if self._latest is None:
            self._latest = Round(self.observed, self.layout, self._rng)
        return self._latest

    def rest(self) -> None:
        """Let go of the sample, which is most of the memory."""
        self._latest = None

    def advance(self) -> None:
        layout = reseated(self.observed, self.latest.advance(), self._rng)
        self.rest()
        self._latest = fit = Round(self.observed, layout, self._rng)
        earlier_gain = self.last_gain
        self.rounds, self.last_gain = self.rounds + 1, fit.score - self.score
        self.scores.append(fit.score)
        # Once gains fall steadily, the next one can be foreseen, which saves a round.
        steady = self.rounds >= 3 and 0 < 4 * self.last_gain < earlier_gain
        idle = self.last_gain < _IDLE_GAIN * self.observed.held_count * (4 if steady else 1)
        self.idle_rounds = self.idle_rounds + 1 if idle else 0
        if self.last_gain > -self.noise(fit.held_logits(fit.held)):
            self._keep(fit)

    def converge(self, most_rounds: int, patience: int = 1, rival: Contender | None = None) -> Contender:
        """Advance until `patience` rounds in a row are idle, or until `rival` is out of reach."""
        while self.rounds < most_rounds and self.idle_rounds < patience:
            # Gains shrink fast from round to round, and fastest after the first.
            hope = self.last_gain * (0.5 if self.rounds == 1 else 1.0) * patience
            if rival and self.score + hope + self.noise(rival.held_logits) < rival.score:
                break
            self.advance()
        return self

    def catch_up(self, rival: Contender) -> Contender:
        """Take one more round if the last one gained more than `rival` now leads by."""
        if self.noise(rival.held_logits) < rival.score - self.score < self.last_gain:
            self.advance()
        return self

    def leads(self, other: Contender, rounds: int, margin: float) -> bool:
        """Advance to `rounds`; return whether this is `margin` standard errors ahead of `other` at the same stage."""
        self.converge(rounds)
        ahead = self.score > max(other.scores[: rounds + 1]) + margin * self.noise(other.held_logits)
        if not ahead:
            self.rest()
        return ahead

    def noise(self, other_logits: np.ndarray) -> float:
        """Return the standard error of the difference between this score and one with other log-odds."""
        difference = (self.held_logits - other_logits) * (1 - expit(self.held_logits))
        return float(np.sqrt(np.square(difference, dtype=float).sum() + _SAMPLING_VARIANCE * len(difference)))


def better(simpler: Contender, richer: Contender, margin: float = 1.0) -> Contender:
    """Return `simpler` unless `richer` leads by `margin` standard errors."""
    wins = richer.score > simpler.score + margin * richer.noise(simpler.held_logits)
    (simpler if wins else richer).rest()
    return richer if wins else simpler
