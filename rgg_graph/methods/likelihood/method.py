"""The likelihood method from end to end."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.arrays import IntArray
from rgg_graph.core.graph import simple_adjacency
from rgg_graph.core.progress import stage
from rgg_graph.core.report import Finding
from rgg_graph.methods.evidence import FEWEST_HELD, NO_GEOMETRY, Evidence, Sign, examine, growth_dimension
from rgg_graph.methods.geometry import Fit, Geometry, Options, mean_edge_length
from rgg_graph.methods.holdout import Split
from rgg_graph.methods.lanes import NARROW
from rgg_graph.methods.likelihood.choice import Chooser
from rgg_graph.methods.likelihood.ensemble import Ensemble
from rgg_graph.methods.likelihood.finish import finish
from rgg_graph.methods.likelihood.observed import Observed
from rgg_graph.methods.likelihood.paths import HopCounts, hop_score
from rgg_graph.methods.likelihood.sampling import tree_order
from rgg_graph.methods.likelihood.small import FEWEST_EDGES_A_NODE, fit_small
from rgg_graph.methods.likelihood.surface import Surface
from rgg_graph.methods.likelihood.thin import EvenEdges, agrees_with_hops, is_chain_of_cliques, is_thin
from rgg_graph.methods.likelihood.units import (
    UNIT_ERROR_WITHOUT_SPARSITY,
    calibrate,
    require_enough_pairs,
    typical_edge,
)
from rgg_graph.methods.likelihood.verdict import TOO_SMALL, held_out_figures, judge

# Larger graphs are renumbered so that neighbours lie close in memory.
_NODES_IN_THE_CACHE = 5000
_FEW_CYCLES = "The graph has too few cycles to test on held-out edges, so its distances are hop counts."
_CLIQUES = "The graph is made of cliques, which no manifold places better than hop counts do."
_HOPS_WIN = "No manifold does clearly better than hop counts on this thin graph, so its distances are hop counts."


def fit_likelihood(adjacency: sparse.csr_array, options: Options) -> Fit:
    """Fit one connected graph."""
    rng = np.random.default_rng(options.seed)
    if options.link:
        require_enough_pairs(adjacency, options.link, options.sparsity)
    with stage("Looking for geometry"):
        evidence = examine(adjacency, rng, options)
    observed, order = Observed.of(evidence.split), None
    if observed.node_count > _NODES_IN_THE_CACHE:
        order = tree_order(evidence.spectrum.modes[:, :NARROW])
        observed = observed.among(order)
        adjacency = observed.adjacency + simple_adjacency(len(order), *observed.held[:2])
        split = Split(observed.adjacency, *observed.held[:2], observed.side)
        evidence = Evidence(evidence.sign, split, evidence.spectrum._replace(modes=evidence.spectrum.modes[order]))
    whole = Observed.in_full(adjacency, observed.side)
    if whole.edge_count < FEWEST_EDGES_A_NODE * whole.node_count:
        fit = _hop_fit(whole, options, _FEW_CYCLES, rng)
    elif is_chain_of_cliques(observed, whole, evidence.spectrum, rng):
        fit = _hop_fit(whole, options, _CLIQUES, rng)
    elif evidence.sign is Sign.TOO_SMALL or observed.held_count < FEWEST_HELD:
        small = fit_small(adjacency, np.zeros(whole.node_count, np.int32), whole.side, options.dimension or 2, rng)
        fit = _even_if_thin(whole, _unjudged_fit(whole, small, options, TOO_SMALL, rng), options, rng)
    else:
        fit = _even_if_thin(whole, _chosen_fit(observed, whole, evidence, options, rng), options, rng)
    if evidence.sign is Sign.NONE:
        fit = replace(fit, finding=replace(fit.finding, verdict="none", reason=NO_GEOMETRY))
    return replace(fit, order=order)


def fit_many(adjacency: sparse.csr_array, component: IntArray, edge_length: float, options: Options) -> Geometry:
    """Fit many small components together, and give their edges this mean length."""
    geometry = fit_small(
        adjacency, component, options.side, options.dimension or 2, np.random.default_rng(options.seed)
    )
    return replace(geometry, scale=edge_length / mean_edge_length(adjacency, geometry))


def _chosen_fit(observed: Observed, whole: Observed, evidence: Evidence, options: Options, rng: Generator) -> Fit:
    chooser = Chooser(observed, evidence.spectrum, rng)
    if is_thin(whole):
        best = chooser.choose_flat(options.dimension or growth_dimension(whole.adjacency, rng))
        if best.score / observed.held_count < hop_score(observed, rng):
            return _hop_fit(whole, options, _HOPS_WIN, rng)
    else:
        best = chooser.choose(options.dimension or (2 if evidence.sign is Sign.NONE else None))
    with stage("Judging the fit"):
        figures = held_out_figures(observed, best)
        verdict, reason = judge(chooser, best, figures)
    best.rest()
    surface, last_round = finish(whole, best.layout, rng)
    if options.link is None:
        scale, sparsity = 1 / mean_edge_length(whole.adjacency, surface), None
    else:
        scale, sparsity = calibrate(surface, last_round, options.link, options.sparsity)
    if options.link and options.sparsity is None:
        surface = replace(surface, scale_error=float(np.hypot(surface.scale_error, UNIT_ERROR_WITHOUT_SPARSITY)))
    surface, layout = replace(surface, scale=scale), best.layout
    figures = replace(figures, distances=scale * surface.along_sphere(figures.distances))
    curve = surface.link_curve()
    geometry: Geometry = surface
    if equals := chooser.equals_of(best):
        others = [finish(whole, other, rng)[0] for other in equals]
        geometry = Ensemble((surface, *(_scaled_like(surface, other, whole) for other in others)))
    return Fit(
        geometry, Finding(verdict, reason, layout.dimension, layout.shape, layout.hubs, sparsity, curve, figures)
    )


def _scaled_like(model: Surface, surface: Surface, whole: Observed) -> Surface:
    return replace(surface, scale=mean_edge_length(whole.adjacency, model) / mean_edge_length(whole.adjacency, surface))


def _even_if_thin(whole: Observed, fit: Fit, options: Options, rng: Generator) -> Fit:
    if not (is_thin(whole) and isinstance(fit.geometry, Surface)):
        return fit
    if agrees_with_hops(whole, fit.geometry, rng):
        even, figures = EvenEdges.of(whole, fit.geometry), fit.finding.held_out
        if figures:
            figures = replace(figures, distances=figures.distances * even.surface.scale / fit.geometry.scale)
        return Fit(even, replace(fit.finding, link=even.surface.link_curve(), held_out=figures))
    return _hop_fit(whole, options, _HOPS_WIN, rng)


def _hop_fit(whole: Observed, options: Options, reason: str, rng: Generator) -> Fit:
    return _unjudged_fit(whole, HopCounts.of(whole), options, reason, rng)


def _unjudged_fit(whole: Observed, geometry: Surface | HopCounts, options: Options, reason: str, rng: Generator) -> Fit:
    """Scale and describe a geometry that held-out edges did not choose."""
    if isinstance(geometry, Surface):
        dimension, shape, hubs = geometry.dimension, "flat", bool(geometry.pulls.any())
    else:
        dimension, shape, hubs = options.dimension or growth_dimension(whole.adjacency, rng), "paths", False
    edge_length = 1.0 if options.link is None else typical_edge(options.link, dimension)
    geometry = replace(geometry, scale=edge_length / mean_edge_length(whole.adjacency, geometry))
    return Fit(geometry, Finding("weak", reason, dimension, shape, hubs, options.sparsity, geometry.link_curve(), None))
