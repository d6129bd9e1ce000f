"""Put a fit in the unit of a link that the user gave.

The link sets the unit only. Fitting to it directly gains nothing, and a hard cutoff would make the loss infinite.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import optimize, sparse

from rgg_graph.core.arrays import FloatArray, Link
from rgg_graph.core.errors import InputError
from rgg_graph.core.links import invert_link
from rgg_graph.methods.geometry import Options
from rgg_graph.methods.likelihood.inference.surface import Surface
from rgg_graph.methods.likelihood.model.predictor import Pairs
from rgg_graph.methods.likelihood.solver.rounds import Round

_BINS, _MOST_PAIRS_A_PART = 2000, 150_000
# The largest gap between the distribution of edge lengths that the link implies and the fitted one. Noise in the fit
# accounts for up to about 0.05.
_TOLERABLE_GAP = 0.15
_UNIT_ERROR_WITHOUT_SPARSITY = 0.008  # relative, from simulations
_ADVICE = "Check the link and the sparsity, or leave both out to have them learned."


def in_unit(surface: Surface, fit: Round, options: Options) -> tuple[Surface, float | None]:
    """Return the surface in the link's unit, with the sparsity; or without a link, in mean edge lengths."""
    if options.link is None:
        return replace(surface, scale=1 / float(surface.distances(*fit.observed.edges[:2]).mean())), None
    scale, sparsity = _calibrate(surface, fit, options.link, options.sparsity)
    error = float(np.hypot(surface.scale_error, 0 if options.sparsity else _UNIT_ERROR_WITHOUT_SPARSITY))
    return replace(surface, scale=scale, scale_error=error), sparsity


def _calibrate(surface: Surface, fit: Round, link: Link, sparsity: float | None) -> tuple[float, float]:
    """Return the factor that takes the fit's unit to the link's, and the sparsity."""
    lengths, pairs, edges = _histograms(surface, fit)
    # The fit draws an edge's ends together; its mean length over their errors undoes that.
    usual = float(surface.distances(*fit.observed.some_edges[:2]).mean())
    middle = float(invert_link(link, link(np.zeros(1)) / 2)[0])
    guess = middle / usual if np.isfinite(middle) else 1 / usual

    def expected(scale: float) -> FloatArray:
        return pairs * link(scale * lengths)

    if sparsity is None:
        scale = _root(lambda scale: float(expected(scale) @ (lengths - usual)), guess)
        sparsity = edges.sum() / max(expected(scale).sum(), 1e-300)
        if sparsity * link(np.zeros(1))[0] > 1.5 or sparsity > 1.5:
            raise InputError(f"The graph has {sparsity:.2g} times more edges than this link allows. {_ADVICE}")
    else:
        scale = _root(lambda scale: sparsity * expected(scale).sum() - edges.sum(), guess)
    implied = np.cumsum(expected(scale))
    gap = np.abs(implied / max(implied[-1], 1e-300) - np.cumsum(edges) / edges.sum()).max()
    if gap > _TOLERABLE_GAP + 3 / np.sqrt(edges.sum()):
        raise InputError(
            f"The edges contradict this link at sparsity {sparsity:.3g}: {gap:.0%} of them are longer or shorter "
            f"than it implies. {_ADVICE}"
        )
    return scale, float(min(sparsity, 1))


def require_enough_pairs(adjacency: sparse.csr_array, link: Link, sparsity: float | None) -> None:
    """Refuse a link that would give too few edges even if all nodes were in one place. This needs no fit."""
    nodes, edges = adjacency.shape[0], adjacency.nnz // 2
    most = (sparsity or 1) * float(link(np.zeros(1))[0]) * nodes * (nodes - 1) / 2
    if edges > most + 4 * np.sqrt(most + 1):  # four standard deviations
        raise InputError(
            f"The edges contradict this link at sparsity {sparsity or 1:.3g}: {nodes:,} nodes would have at most about "
            f"{most:.2g} edges, not {edges:,}. {_ADVICE}"
        )


def typical_edge(link: Link, dimension: int) -> float:
    """Return the mean length of an edge under `link` in a flat space without bounds, ignoring its far tail."""
    reach = float(invert_link(link, 1e-4 * link(np.zeros(1)))[0])
    if not np.isfinite(reach):
        raise InputError("This link never falls to zero, so it gives hop counts no unit. Leave it out.")
    lengths = np.linspace(0, reach, _BINS)
    return float(np.average(lengths, weights=link(lengths) * lengths ** (dimension - 1)))


def _histograms(surface: Surface, fit: Round) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return some lengths, and how many pairs and how many edges have each."""
    bounds = np.geomspace(1e-3, 1e4, _BINS + 1)
    counts = np.zeros((2, _BINS))
    for row, parts in zip(counts, (fit.sample, fit.edges), strict=True):
        for pairs in parts:
            stride = 1 + len(pairs.sources) // _MOST_PAIRS_A_PART
            some = pairs.part(slice(None, None, stride))
            bins = np.searchsorted(bounds[1:-1], surface.geodesics(Pairs(some.sources, some.targets)))
            row += stride * np.bincount(bins, some.weights if len(some.weights) else None, _BINS)
    return np.sqrt(bounds[1:] * bounds[:-1]), counts[0], counts[1]


def _root(falling: Callable[[float], float], guess: float) -> float:
    low, high = guess / 1e3, guess * 1e3
    if not falling(low) > 0 >= falling(high):
        raise InputError(f"No unit of length makes this link give the graph's edges. {_ADVICE}")
    return float(np.exp(optimize.brentq(lambda log: falling(np.exp(log)), np.log(low), np.log(high), xtol=1e-7)))
