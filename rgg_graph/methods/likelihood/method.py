"""The likelihood method: coarsen, choose, refine, judge, measure. A few graphs get hop counts instead."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.arrays import IntArray
from rgg_graph.core.progress import stage
from rgg_graph.core.report import Finding, HeldOut, Verdict
from rgg_graph.methods.geometry import Fit, Geometry, Options, mean_edge_length, scaled
from rgg_graph.methods.likelihood.inference.ensemble import Ensemble
from rgg_graph.methods.likelihood.inference.even_edges import EvenEdges, agrees_with_hops, is_chain_of_cliques, is_thin
from rgg_graph.methods.likelihood.inference.evidence import FEWEST_HELD, NO_GEOMETRY, Sign, examine
from rgg_graph.methods.likelihood.inference.hop_counts import HopCounts, hop_score
from rgg_graph.methods.likelihood.inference.measure import measure, refine_on_all_edges
from rgg_graph.methods.likelihood.inference.surface import Surface
from rgg_graph.methods.likelihood.inference.units import in_unit, require_enough_pairs, typical_edge
from rgg_graph.methods.likelihood.inference.verdict import TOO_SMALL, held_out_figures, judge
from rgg_graph.methods.likelihood.model.growth import growth_dimension
from rgg_graph.methods.likelihood.model.observed import Observed, hold_out
from rgg_graph.methods.likelihood.model.spectrum import Spectrum, slow_modes
from rgg_graph.methods.likelihood.selection.choice import choose, choose_rigid
from rgg_graph.methods.likelihood.small import FEWEST_EDGES_A_NODE, fit_small
from rgg_graph.methods.likelihood.solver.parameters import Parameters
from rgg_graph.methods.likelihood.supernodes import ordinary_nodes, tethered
from rgg_graph.queries.search import neighbourly_order

_FEW_CYCLES = "The graph has too few cycles to test on held-out edges, so its distances are hop counts."
_CLIQUES = "The graph is made of cliques, which no manifold places better than hop counts do."
_HOPS_WIN = "No manifold does clearly better than hop counts on this thin graph, so its distances are hop counts."


def fit_likelihood(
    adjacency: sparse.csr_array, options: Options, steps: Callable[[sparse.csr_array, Options], Fit] | None = None
) -> Fit:
    """Fit one connected graph: its ordinary nodes by the five steps, or by other `steps`, and then any supernodes."""
    steps = steps or five_steps
    if options.link:
        require_enough_pairs(adjacency, options.link, options.sparsity)
    ordinary = ordinary_nodes(adjacency, options.side)
    if len(ordinary) == adjacency.shape[0]:
        return steps(adjacency, options)
    fit = steps(adjacency[ordinary][:, ordinary], options.among(ordinary))
    return tethered(adjacency, ordinary, fit, keep_unit=options.link is not None)


def fit_many(adjacency: sparse.csr_array, component: IntArray, edge_length: float, options: Options) -> Geometry:
    """Fit many small components together, and give their edges this mean length."""
    rng = np.random.default_rng(options.seed)
    observed = hold_out(observed_in(adjacency, options), options.keys, rng)
    geometry = fit_small(observed, component, options.dimension or 2, rng)
    return replace(geometry, scale=edge_length / mean_edge_length(adjacency, geometry))


def observed_in(adjacency: sparse.csr_array, options: Options) -> Observed:
    return Observed(adjacency, side=options.side, marks=options.marks)


class _Judged(NamedTuple):
    """The model that held-out edges chose, then its equals, and what those edges say of it."""

    models: tuple[Parameters, ...]
    slow: bool
    verdict: Verdict
    reason: str
    figures: HeldOut


def five_steps(adjacency: sparse.csr_array, options: Options) -> Fit:
    rng = np.random.default_rng(options.seed)
    with stage("Looking for geometry"):
        order = neighbourly_order(adjacency)  # or every edge of a large graph would miss the cache
        observed = hold_out(observed_in(adjacency, options).among(order), options.keys[order], rng)
        spectrum = slow_modes(observed.strengths, rng)
        sign = examine(observed, spectrum, rng, options.require_geometry)
    if adjacency.nnz / 2 < FEWEST_EDGES_A_NODE * observed.node_count:
        fit = _hop_fit(observed.whole, options, _FEW_CYCLES, rng)
    elif not observed.scale and is_chain_of_cliques(observed, spectrum, rng):
        fit = _hop_fit(observed.whole, options, _CLIQUES, rng)
    elif sign is Sign.TOO_SMALL or observed.held_count < FEWEST_HELD:
        small = fit_small(observed, np.zeros(observed.node_count, np.int32), options.dimension or 2, rng)
        fit = even_if_thin(observed.whole, _unjudged_fit(observed.whole, small, options, TOO_SMALL, rng), options, rng)
    else:
        judged = _choose_and_judge(observed, spectrum, options.dimension or (2 if sign is Sign.NONE else None), rng)
        whole = observed.whole
        del observed, spectrum  # which are as large as the graph
        fit = _refine_and_measure(whole, judged, options, rng) if judged else _hop_fit(whole, options, _HOPS_WIN, rng)
        fit = even_if_thin(whole, fit, options, rng)
    if sign is Sign.NONE:
        fit = replace(fit, finding=replace(fit.finding, verdict="none", reason=NO_GEOMETRY))
    return replace(fit, order=order)


def _choose_and_judge(observed: Observed, spectrum: Spectrum, dimension: int | None, rng: Generator) -> _Judged | None:
    """Return None for a thin graph on which hop counts predict better."""
    if is_thin(observed) and not observed.directed:
        choice = choose_rigid(observed, dimension or growth_dimension(observed.whole.adjacency, rng), rng)
        if not observed.marks and choice.best.score / observed.held_count < hop_score(observed, rng):
            return None
    else:
        choice = choose(observed, spectrum, dimension, rng)
    with stage("Judging the fit"):
        figures = held_out_figures(choice.best)
        return _Judged(
            (choice.best.parameters, *choice.equals), choice.slow, *judge(choice, spectrum, figures, rng), figures
        )


def _refine_and_measure(whole: Observed, judged: _Judged, options: Options, rng: Generator) -> Fit:
    (best, *equals), slow, verdict, reason, figures = judged
    final = refine_on_all_edges(whole, best, slow, rng)
    surface, sparsity = in_unit(measure(final, rng), final.fit, options)
    manifold, curve = surface.manifold, surface.link_curve()
    figures = replace(figures, distances=surface.scale * manifold.arcs(figures.distances))
    finding = Finding(verdict, reason, manifold.dimension, manifold.name, best.hubs, sparsity, curve, figures)
    others = [measure(refine_on_all_edges(whole, parameters, whole.all_short, rng), rng) for parameters in equals]
    return Fit(Ensemble.in_unit_of(surface, others, whole.adjacency) if others else surface, finding)


def even_if_thin(whole: Observed, fit: Fit, options: Options, rng: Generator) -> Fit:
    if whole.marks or not (is_thin(whole) and isinstance(fit.geometry, Surface)):
        return fit
    if agrees_with_hops(whole, fit.geometry, rng):
        even = EvenEdges.of(whole, fit.geometry)
        return Fit(even, scaled(fit.finding, even.surface.scale / fit.geometry.scale))
    return _hop_fit(whole, options, _HOPS_WIN, rng)


def _hop_fit(whole: Observed, options: Options, reason: str, rng: Generator) -> Fit:
    return _unjudged_fit(whole, HopCounts.of(whole), options, reason, rng)


def _unjudged_fit(whole: Observed, geometry: Surface | HopCounts, options: Options, reason: str, rng: Generator) -> Fit:
    """Scale and describe a geometry that held-out edges did not choose."""
    if isinstance(geometry, Surface):
        dimension, shape, hubs = geometry.manifold.dimension, geometry.manifold.name, bool(geometry.effects.any())
    else:
        dimension, shape, hubs = options.dimension or growth_dimension(whole.adjacency, rng), "paths", False
    edge_length = 1.0 if options.link is None else typical_edge(options.link, dimension)
    geometry = replace(geometry, scale=edge_length / mean_edge_length(whole.adjacency, geometry))
    return Fit(geometry, Finding("weak", reason, dimension, shape, hubs, options.sparsity, geometry.link_curve(), None))
