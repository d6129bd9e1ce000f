"""Graphs too small to choose a model on, and many small components at once.

They are laid out flat and side by side, far enough apart not to feel each other, so one fit with one link serves all.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.special import logit

from rgg_graph.core.arrays import IntArray
from rgg_graph.core.progress import stage
from rgg_graph.methods.likelihood.inference.hop_counts import HopCounts
from rgg_graph.methods.likelihood.inference.measure import measure, refine_on_all_edges
from rgg_graph.methods.likelihood.inference.surface import Surface
from rgg_graph.methods.likelihood.manifold.rigid import Flat
from rgg_graph.methods.likelihood.model.link import DISTANCES, LearnedLink
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.selection.candidates import Candidate, simpler_unless_clear
from rgg_graph.methods.likelihood.selection.guesses import looks_hubbed, smoothed
from rgg_graph.methods.likelihood.selection.starts import path_places
from rgg_graph.methods.likelihood.solver.parameters import Parameters, first_parameters
from rgg_graph.methods.likelihood.solver.refinement import refine
from rgg_graph.methods.likelihood.solver.weights import learned_levels

# With fewer edges a node than this, there are too few cycles to fix any position.
FEWEST_EDGES_A_NODE = 1.2
_FEWEST_HELD = 100  # to learn a link on
# Where too few edges can be held out to learn a link: even odds at a usual edge's length, falling as a power.
_PRIOR_LINK = LearnedLink(1.5 - 3 * np.log1p(DISTANCES**2 / 1.5))
_COMPLETE = 0.9
# A fit of so few nodes is further from the truth than its Fisher information says.
_EXTRA_VARIANCE = 1.5


def fit_small(observed: Observed, component: IntArray, dimension: int, rng: Generator) -> Surface | HopCounts:
    """Fit components that are numbered from the largest, in the fit's own unit."""
    whole = observed.whole
    if whole.edge_count < FEWEST_EDGES_A_NODE * whole.node_count:
        return HopCounts.of(whole)
    with stage("Fitting small components"):
        if observed.held_count >= _FEWEST_HELD:
            best = Candidate(observed, _side_by_side(observed, component, dimension, False, rng), rng).converge()
            if looks_hubbed(observed):
                hubbed = Candidate(observed, _side_by_side(observed, component, dimension, True, rng), rng)
                best = simpler_unless_clear(best, hubbed.converge(rival=best))
            best.rest()
            parameters = best.parameters
        else:
            parameters = _side_by_side(whole, component, dimension, looks_hubbed(whole), rng)
            for _ in range(4):
                levels = learned_levels(whole, parameters, whole.ties)
                parameters = refine(whole, replace(parameters, link=_prior_link(whole), levels=levels), rng, 1)
        surface = measure(refine_on_all_edges(whole, refine(whole, parameters, rng, 1), False, rng), rng)
    return replace(surface, variances=_EXTRA_VARIANCE * surface.variances)


def _prior_link(whole: Observed) -> LearnedLink:
    """In a complete table, that a pair is an edge says nothing."""
    return (
        _PRIOR_LINK if whole.density < _COMPLETE else LearnedLink(np.full(len(DISTANCES), logit(whole.density * 0.99)))
    )


def _side_by_side(observed: Observed, component: IntArray, dimension: int, hubs: bool, rng: Generator) -> Parameters:
    ends, lengths = observed.edges[:2], observed.lengths
    if observed.scale and lengths is None:
        lengths = observed.strengths[ends] ** -0.5
    places = path_places(*ends, lengths, component, dimension, rng)
    if not observed.scale:
        places = (places + smoothed(observed.adjacency, places)) / 2
    across = int(np.ceil((component.max() + 1) ** (1 / dimension) + 1e-9))
    slots = np.column_stack(np.unravel_index(component, (across,) * dimension))
    places = places + slots * (3 * np.abs(places).max() + 10)
    return first_parameters(observed, places, Flat(dimension, cell_count=1), hubs, rng)
