"""Whether a connected graph shows any sign of geometry. It needs no fit, so a random graph is refused quickly."""

from enum import Enum, auto

import numpy as np
from numpy.random import Generator

from rgg_graph.core.errors import NoGeometryError
from rgg_graph.methods.likelihood.model.growth import grows_as_in_space
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.model.spectrum import Spectrum

NO_GEOMETRY = "The degrees alone predict held-out edges as well as nearness does, as in a random graph."

# Below these, a test would miss a geometry that is there.
_FEWEST_NODES, FEWEST_HELD = 50, 25
# In standard errors. Chance passes it about once in 30,000 graphs.
_SIGNIFICANT, _SUGGESTIVE = 4.0, 2.0
# Above this share of all pairs a graph is dense. The top eigenvalue of a random one is then within this factor.
_DENSE, _BEYOND_CHANCE = 0.5, 1.2
_MOST_TESTED = 20_000  # held-out edges, which show any geometry that a fit could use


class Sign(Enum):
    SOME = auto()
    TOO_SMALL = auto()
    NONE = auto()


def examine(observed: Observed, spectrum: Spectrum, rng: Generator, require_geometry: bool) -> Sign:
    """Test the held-out edges. With `require_geometry`, raise `NoGeometryError` if there is no sign."""
    sign = _sign(observed, spectrum, rng)
    if sign is Sign.NONE and require_geometry:
        raise NoGeometryError(
            f"No geometry found. {NO_GEOMETRY} To get distances anyway, pass require_geometry=False or --force."
        )
    return sign


def _sign(observed: Observed, spectrum: Spectrum, rng: Generator) -> Sign:
    count, held = observed.node_count, observed.held_count
    if count < _FEWEST_NODES:
        return Sign.TOO_SMALL
    score = nearness_score(observed, spectrum, rng) if held >= FEWEST_HELD else 0
    # A dense graph has too few missing edges to exchange ends with, but in it chance has a sharp limit.
    if observed.scale:  # weights are used only if they passed a test of their own
        return Sign.SOME
    if score > _SIGNIFICANT or (observed.density > _DENSE and spectrum.values[0] > _BEYOND_CHANCE * spectrum.bulk):
        return Sign.SOME
    whole = observed.whole
    # A tree is its own geometry, unless a few hubs hold it together.
    if whole.edge_count == count - 1:
        even = whole.degrees.max() <= 4 + 2 * np.median(whole.degrees[whole.degrees > 1]) + np.log(count)
        return Sign.SOME if even else Sign.NONE
    if grows_as_in_space(whole.adjacency, rng):
        return Sign.SOME
    undecided = (held < FEWEST_HELD and count < 4 * _FEWEST_NODES) or (held < 4 * FEWEST_HELD and score > _SUGGESTIVE)
    return Sign.TOO_SMALL if undecided else Sign.NONE


def nearness_score(observed: Observed, spectrum: Spectrum, rng: Generator) -> float:
    """Return, in standard errors, how much nearer held-out edges are than the same edges with their ends exchanged.

    Only ends of about the same degree are exchanged, so no model of the degrees can pass the test.
    """
    chosen = rng.permutation(len(observed.held.sources))[:_MOST_TESTED]
    sources, targets = observed.held.sources[chosen], observed.held.targets[chosen]
    degrees = np.diff(observed.adjacency.indptr)
    flip = degrees[sources] < degrees[targets] if observed.side is None else observed.side[sources]
    sources, targets = np.where(flip, targets, sources), np.where(flip, sources, targets)
    order = np.lexsort((degrees[targets], np.log2(degrees[sources]).astype(int)))[: len(chosen) // 2 * 2]
    sources, targets = sources[order], targets[order]
    others = targets.reshape(-1, 2)[:, ::-1].ravel()
    # A seen edge is near by construction, and a held-out one was never seen.
    fair = ((sources != others) & (observed.adjacency[sources, others] == 0)).reshape(-1, 2).all(axis=1)
    scores = []
    for modes in (spectrum.clear_modes(), spectrum.modes * spectrum.values.clip(0).astype(np.float32) ** 2):
        rows = [modes[nodes] for nodes in (sources, targets, others)]
        here, there, elsewhere = (row / (np.linalg.norm(row, axis=1, keepdims=True) + 1e-20) for row in rows)
        lead = (here * (there - elsewhere)).sum(axis=1).reshape(-1, 2).sum(axis=1)[fair]
        scores.append(lead.sum() / np.sqrt(len(lead) * lead.var(ddof=1) + 1e-3) if len(lead) > 5 else 0)
    return float(max(scores))
