"""Graphs too small to choose a model on, and many small components at once.

They are laid out flat and side by side, far enough apart not to feel each other, so one fit with one link serves all.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rgg_graph.core.arrays import BoolArray, IntArray
from rgg_graph.core.progress import stage
from rgg_graph.methods.holdout import hold_out
from rgg_graph.methods.likelihood.contest import Contender, better
from rgg_graph.methods.likelihood.finish import finish
from rgg_graph.methods.likelihood.guesses import looks_hubbed, smoothed
from rgg_graph.methods.likelihood.layout import Layout, first_layout
from rgg_graph.methods.likelihood.link import DISTANCES, LOWEST_LOGIT, LearnedLink
from rgg_graph.methods.likelihood.observed import Observed
from rgg_graph.methods.likelihood.paths import HopCounts
from rgg_graph.methods.likelihood.rounds import Round
from rgg_graph.methods.likelihood.starts import hop_places
from rgg_graph.methods.likelihood.surface import Surface

# With fewer edges a node than this, there are too few cycles to fix any position.
FEWEST_EDGES_A_NODE = 1.2
_FEWEST_HELD = 100
# Where too few edges can be held out to learn a link: even odds at a usual edge's length, falling as a power.
_PRIOR_LINK = LearnedLink(np.maximum(1.5 - 3 * np.log1p(DISTANCES**2 / 1.5), LOWEST_LOGIT))
# A fit of so few nodes is further from the truth than its Fisher information says.
_EXTRA_DOUBT = 1.5


def fit_small(
    adjacency: sparse.csr_array, component: IntArray, side: BoolArray | None, dimension: int, rng: Generator
) -> Surface | HopCounts:
    """Fit components that are numbered from the largest, in the fit's own unit."""
    observed = Observed.of(hold_out(adjacency, side, rng))
    whole = Observed.in_full(adjacency, side)
    if whole.edge_count < FEWEST_EDGES_A_NODE * whole.node_count:
        return HopCounts.of(whole)
    with stage("Fitting small components"):
        if observed.held_count >= _FEWEST_HELD:
            best = Contender(observed, _side_by_side(observed, component, dimension, False, rng), rng).converge(6)
            if looks_hubbed(observed):
                hubbed = Contender(observed, _side_by_side(observed, component, dimension, True, rng), rng)
                best = better(best, hubbed.converge(6, rival=best))
            layout = best.layout
        else:
            layout = _side_by_side(whole, component, dimension, looks_hubbed(whole), rng)
            for _ in range(4):
                layout = Round(whole, replace(layout, link=_PRIOR_LINK), rng).advance()
        surface = finish(whole, layout, rng)[0]
    return replace(surface, variances=_EXTRA_DOUBT * surface.variances)


def _side_by_side(observed: Observed, component: IntArray, dimension: int, hubs: bool, rng: Generator) -> Layout:
    places = hop_places(*observed.edges[:2], component, dimension, rng)
    places = (places + smoothed(observed.adjacency, places)) / 2
    across = int(np.ceil((component.max() + 1) ** (1 / dimension) + 1e-9))
    slots = np.column_stack(np.unravel_index(component, (across,) * dimension))
    layout = first_layout(observed, places + slots * (3 * np.abs(places).max() + 10), "flat", dimension, hubs, rng)
    return replace(layout, cell_count=1)
