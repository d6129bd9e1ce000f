"""The likelihood method from end to end."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.arrays import IntArray
from rgg_graph.core.progress import stage
from rgg_graph.core.report import Finding, Verdict
from rgg_graph.methods.evidence import NO_GEOMETRY, Sign, examine, growth_dimension
from rgg_graph.methods.geometry import Fit, Geometry, Options, mean_edge_length
from rgg_graph.methods.likelihood.choice import Chooser
from rgg_graph.methods.likelihood.contest import Contender
from rgg_graph.methods.likelihood.finish import finish
from rgg_graph.methods.likelihood.observed import Observed
from rgg_graph.methods.likelihood.paths import HopCounts, hop_score
from rgg_graph.methods.likelihood.small import FEWEST_EDGES_A_NODE, fit_small
from rgg_graph.methods.likelihood.surface import Surface
from rgg_graph.methods.likelihood.units import calibrate, typical_edge
from rgg_graph.methods.likelihood.verdict import TOO_SMALL, held_out_figures, judge

_FEWEST_HELD = 25
# Hop counts can compete only where some nodes have this few edges.
_THIN_DEGREE = 4
# A surface must lead hop counts by this many nats a held-out edge, since no held-out edge can judge a bridge.
_LEAD_OVER_HOPS = 0.05
_FEW_CYCLES = "The graph has too few cycles to test on held-out edges, so its distances are hop counts."
_HOPS_WIN = "No manifold predicts held-out edges clearly better than hop counts, so the distances are hop counts."


def fit_likelihood(adjacency: sparse.csr_array, options: Options) -> Fit:
    """Fit one connected graph."""
    rng = np.random.default_rng(options.seed)
    with stage("Looking for geometry"):
        evidence = examine(adjacency, rng, options.require_geometry)
    observed, random = Observed.of(evidence.split), evidence.sign is Sign.NONE
    if adjacency.nnz / 2 < FEWEST_EDGES_A_NODE * observed.node_count:
        return _plain_fit(adjacency, HopCounts.of(observed.whole()), options, random, _FEW_CYCLES, rng)
    if evidence.sign is Sign.TOO_SMALL or observed.held_count < _FEWEST_HELD:
        geometry = fit_small(adjacency, np.zeros(observed.node_count, np.int32), options.dimension or 2, rng)
        return _plain_fit(adjacency, geometry, options, random, TOO_SMALL, rng)

    best = Chooser(observed, evidence.spectrum, rng).choose(options.dimension or (2 if random else None))
    if _hops_hold_their_own(observed, best, rng):
        return _plain_fit(adjacency, HopCounts.of(observed.whole()), options, random, _HOPS_WIN, rng)
    figures = held_out_figures(observed, best)
    verdict, reason = judge(observed, evidence, best, figures, options.dimension is None, rng)
    best.rest()
    surface, last_round = finish(observed.whole(), best.layout, rng)
    if options.link is None:
        scale, sparsity = 1 / mean_edge_length(adjacency, surface), None
    else:
        scale, sparsity = calibrate(surface, last_round, options.link, options.sparsity)
    surface, layout = replace(surface, scale=scale), best.layout
    figures = replace(figures, distances=scale * surface.along_sphere(figures.distances))
    finding = Finding(
        verdict, reason, layout.dimension, layout.shape, layout.hubs, sparsity, surface.link_curve(), figures
    )
    return Fit(surface, finding)


def fit_many(
    adjacency: sparse.csr_array, component: IntArray, dimension: int, edge_length: float, seed: int
) -> Geometry:
    """Fit many small components together, and give their edges this mean length."""
    geometry = fit_small(adjacency, component, dimension, np.random.default_rng(seed))
    return replace(geometry, scale=edge_length / mean_edge_length(adjacency, geometry))


def _hops_hold_their_own(observed: Observed, best: Contender, rng: Generator) -> bool:
    if np.quantile(observed.degrees, 0.02) > _THIN_DEGREE or (best.layout.hubs and observed.degrees.mean() > 20):
        return False
    score, error = hop_score(observed, rng)
    return best.score / observed.held_count < score + _LEAD_OVER_HOPS - error


def _plain_fit(
    adjacency: sparse.csr_array,
    geometry: Surface | HopCounts,
    options: Options,
    random: bool,
    reason: str,
    rng: Generator,
) -> Fit:
    """Scale and describe a geometry that held-out edges did not choose."""
    if isinstance(geometry, Surface):
        dimension, shape, hubs = geometry.dimension, "flat", bool(geometry.pulls.any())
    else:
        dimension, shape, hubs = options.dimension or growth_dimension(adjacency, rng), "paths", False
    edge_length = 1.0 if options.link is None else typical_edge(options.link, dimension)
    geometry = replace(geometry, scale=edge_length / mean_edge_length(adjacency, geometry))
    verdict: Verdict = "none" if random else "weak"
    reason = NO_GEOMETRY if random else reason
    return Fit(
        geometry, Finding(verdict, reason, dimension, shape, hubs, options.sparsity, geometry.link_curve(), None)
    )
