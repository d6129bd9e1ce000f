"""What a richer model would gain, judged from the residuals of the simpler one, without fitting it."""

import numpy as np

from rgg_graph.methods.likelihood.solver.rounds import Round


def gain_from_bending(fit: Round) -> float:
    """Return about how many nats a curved surface would add to the held-out score of a rigid fit.

    A curved space that is forced into a rigid one is squeezed in some cells, which then have fewer edges than the
    fit expects, and stretched in others.
    """
    blend, kept = fit.settled.cells.matrix(), fit.observed.kept
    expected, found = fit.information.degrees, fit.observed.tie_counts
    surplus = (found - expected * (found.sum() / expected.sum())) @ blend
    # Most edges have both ends in one cell, and count twice in it.
    variances = 2 * fit.information.on_effect @ blend + 1e-6
    variances += fit.parameters.effect_variance * expected**2 @ blend**2
    return float((surplus**2 / variances).sum() / 2 * (1 - kept) / kept)


def spare_variance(fit: Round) -> float:
    """Return the variance of node effects that would explain how far degrees are from those that the fit expects."""
    variances, expected = fit.information.on_effect, fit.information.degrees
    return float(np.sum((fit.observed.tie_counts - expected) ** 2 - variances) / np.sum(variances**2))
