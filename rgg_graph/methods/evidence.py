"""Whether a connected graph shows any sign of geometry. It needs no fit, so a random graph is refused quickly."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.errors import NoGeometryError
from rgg_graph.core.graph import edge_ends
from rgg_graph.methods.geometry import Options
from rgg_graph.methods.holdout import Split, hold_out
from rgg_graph.methods.spectral import Spectrum, slow_modes
from rgg_graph.queries.search import path_lengths, to_igraph

NO_GEOMETRY = "The degrees alone predict held-out edges as well as nearness does, as in a random graph."

# Below these, a test would miss a geometry that is there.
_FEWEST_NODES, FEWEST_HELD = 50, 25
# In standard errors. Chance passes it about once in 30,000 graphs.
_SIGNIFICANT, _SUGGESTIVE = 4.0, 2.0
_MOST_TESTED = 20_000
# A ball of twice the radius holds about 4 times the nodes in a plane, and far more in a random graph.
_SPATIAL_GROWTH = 6.0
_BALLS, _LARGEST_BALL = 12, 20_000


class Sign(Enum):
    PREDICTS = auto()  # nearness predicts held-out edges
    THIN = auto()  # too few cycles to tell that way, but balls grow as they do in space
    TREE = auto()
    TOO_SMALL = auto()
    NONE = auto()


class Evidence(NamedTuple):
    sign: Sign
    split: Split
    spectrum: Spectrum


def examine(adjacency: sparse.csr_array, rng: Generator, options: Options) -> Evidence:
    """Hold edges out and test them. If the options require geometry, raise `NoGeometryError` if there is no sign."""
    split = hold_out(adjacency, options.side, rng)
    spectrum = slow_modes(split.seen, rng)
    sign = _sign(adjacency, split, spectrum, rng)
    if sign is Sign.NONE and options.require_geometry:
        raise NoGeometryError(
            f"No geometry found. {NO_GEOMETRY} To get distances anyway, pass require_geometry=False or --force."
        )
    return Evidence(sign, split, spectrum)


def _sign(adjacency: sparse.csr_array, split: Split, spectrum: Spectrum, rng: Generator) -> Sign:
    count, degrees = adjacency.shape[0], np.diff(adjacency.indptr)
    if count < _FEWEST_NODES:
        return Sign.TOO_SMALL
    held = len(split.sources)
    score = nearness_score(split, spectrum, rng) if held >= FEWEST_HELD else 0
    if score > _SIGNIFICANT:
        return Sign.PREDICTS
    # A tree is its own geometry, unless a few hubs hold it together.
    if adjacency.nnz == 2 * (count - 1):
        even = degrees.max() <= 4 + 2 * np.median(degrees[degrees > 1]) + np.log(count)
        return Sign.TREE if even else Sign.NONE
    if _ball_growth(adjacency, rng) < _SPATIAL_GROWTH:
        return Sign.THIN
    undecided = (held < FEWEST_HELD and count < 4 * _FEWEST_NODES) or (held < 4 * FEWEST_HELD and score > _SUGGESTIVE)
    return Sign.TOO_SMALL if undecided else Sign.NONE


def nearness_score(split: Split, spectrum: Spectrum, rng: Generator) -> float:
    """Return, in standard errors, how much nearer held-out edges are than the same edges with their ends exchanged.

    Only ends of about the same degree are exchanged, so no model of the degrees can pass the test.
    """
    chosen = rng.permutation(len(split.sources))[:_MOST_TESTED]
    sources, targets = split.sources[chosen], split.targets[chosen]
    degrees = np.diff(split.seen.indptr)
    flip = degrees[sources] < degrees[targets] if split.side is None else split.side[sources]
    sources, targets = np.where(flip, targets, sources), np.where(flip, sources, targets)
    order = np.lexsort((degrees[targets], np.log2(degrees[sources]).astype(int)))[: len(chosen) // 2 * 2]
    sources, targets = sources[order], targets[order]
    others = targets.reshape(-1, 2)[:, ::-1].ravel()
    # A seen edge is near by construction, and a held-out one was never seen.
    fair = ((sources != others) & (split.seen[sources, others] == 0)).reshape(-1, 2).all(axis=1)
    scores = []
    for modes in (spectrum.clear_modes(), spectrum.modes * spectrum.values.clip(0).astype(np.float32) ** 2):
        rows = [modes[nodes] for nodes in (sources, targets, others)]
        here, there, elsewhere = (row / (np.linalg.norm(row, axis=1, keepdims=True) + 1e-20) for row in rows)
        lead = (here * (there - elsewhere)).sum(axis=1).reshape(-1, 2).sum(axis=1)[fair]
        scores.append(lead.sum() / np.sqrt(len(lead) * lead.var(ddof=1) + 1e-3) if len(lead) > 5 else 0)
    return float(max(scores))


def growth_dimension(adjacency: sparse.csr_array, rng: Generator) -> int:
    """Return the dimension, from 1 to 3, in which balls grow most nearly as this graph's do."""
    return int(np.clip(np.round(np.log2(_ball_growth(adjacency, rng)) + 0.1), 1, 3))


def _ball_growth(adjacency: sparse.csr_array, rng: Generator) -> float:
    """Return how many times more nodes a ball holds than one of half its radius, for balls of up to half the graph."""
    count = adjacency.shape[0]
    hops = path_lengths(to_igraph(count, *edge_ends(adjacency)), rng.permutation(count)[:_BALLS]).astype(int)
    sizes = np.cumsum(np.bincount(hops.ravel())) / len(hops)
    largest = min(count / 2, _LARGEST_BALL)
    radius = np.interp(np.log(largest), np.log(sizes), np.arange(len(sizes)))
    # With a radius of a hop or two, there is no growth to measure.
    return (
        float(largest / np.exp(np.interp(radius / 2, np.arange(len(sizes)), np.log(sizes)))) if radius > 3.5 else np.inf
    )
