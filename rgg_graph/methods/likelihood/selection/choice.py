"""Choose the start, the manifold, its dimension and node effects, each by held-out likelihood."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rgg_graph.core.progress import stage
from rgg_graph.methods.likelihood.manifold.rigid import Flat
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.model.spectrum import Spectrum, slow_modes
from rgg_graph.methods.likelihood.selection import starts
from rgg_graph.methods.likelihood.selection.candidates import Candidate
from rgg_graph.methods.likelihood.selection.guesses import guess_dimension, looks_hubbed
from rgg_graph.methods.likelihood.selection.reaches import log_reaches
from rgg_graph.methods.likelihood.selection.search import DIMENSION_LIMIT, Search
from rgg_graph.methods.likelihood.selection.starts import Start
from rgg_graph.methods.likelihood.selection.unrolling import evident_manifold
from rgg_graph.methods.likelihood.solver.coarsening import Level, coarsen
from rgg_graph.methods.likelihood.solver.parameters import Parameters
from rgg_graph.queries.search import component_labels

# The dimension and hubs are chosen on a patch of this many nodes, if they keep this share of their edges.
_PATCH_NODES, _PATCH_SHARE = 3000, 0.7
# Fits with hubs from different starts differ by about this many nats a held-out edge, whichever is nearer the truth.
_ABOUT_AS_GOOD = 0.05


class Choice(NamedTuple):
    """The best fit of the seen edges.

    Attributes:
        local: The best fit of a patch of the graph; `best` itself if the graph is small.
        dimension_searched: Whether the dimension was chosen here, and not given.
        slow: Whether starts were rough and disagreed. Such a graph is slow to settle on all its edges too.
        equals: Other fits that predict about as well, to average with.
    """

    best: Candidate
    local: Candidate
    dimension_searched: bool
    slow: bool
    equals: tuple[Parameters, ...] = ()


def choose(observed: Observed, spectrum: Spectrum, dimension: int | None, rng: Generator) -> Choice:
    """Return the model that best predicts the held-out edges."""
    with stage("Coarsening"):
        level = coarsen(observed.strengths, spectrum.directions((dimension or 2) + 1))
    with stage("Finding a start"):
        guess = dimension or min(guess_dimension(observed, level, rng), DIMENSION_LIMIT - 1)
        backbone, local = _first_start(observed, level, guess, rng), None
    if level.finer and (patch := _patch(observed, backbone, rng)):
        with stage("Choosing on a patch"):
            local = choose(patch, slow_modes(patch.strengths, rng), dimension, rng).best
        first, hubs = local.parameters.manifold.dimension, local.parameters.hubs
    else:
        first, hubs = guess, looks_hubbed(observed)
    search = Search(observed, hubs, rng)
    with stage(f"Fitting dimension {first}"):
        offered = search.all_starts(backbone, spectrum, level, first)
        del level  # which is as large as the graph
        finalists = search.finalists(offered, first)
        best, start = finalists[0]
        best = search.best_manifold(best, start, contested=hubs and len(finalists) > 1)
    if not local:
        best = search.best_effects(best if dimension else search.best_dimension(best, start))
    if hubs or observed.marks:  # their links go on sharpening
        best.converge()
    least = best.score - _ABOUT_AS_GOOD * observed.held_count
    equals = [fit.parameters for fit, _ in finalists if hubs and fit is not best and fit.score > least]
    if observed.all_short and not observed.marks and isinstance(best.parameters.manifold, Flat):
        equals = search.swung(best)
    equals = [other for other in equals if other.manifold.dimension == best.parameters.manifold.dimension]
    return Choice(best, local or best, dimension is None, len(finalists) > 1 or observed.all_short, tuple(equals))


def choose_rigid(observed: Observed, dimension: int, rng: Generator) -> Choice:
    """For a lattice or a road map, whose few held-out edges would let a richer model win by bending at will."""
    with stage(f"Fitting dimension {dimension}"):
        lengths = observed.lengths
        start = starts.hop_start(observed, rng) if lengths is None else starts.length_start(observed, lengths, rng)
        manifold = evident_manifold(start, dimension) or Flat(dimension)
        best = Search(observed, False, rng).enter(start, manifold).converge()
    return Choice(best, best, False, True)


def _first_start(observed: Observed, level: Level, dimension: int, rng: Generator) -> Start:
    """The backbone's edges are as long as the directions or the lengths say that they usually are around there."""
    reaches, ends = None, observed.edges[:2]
    if observed.directed:
        reaches = log_reaches(observed, level, dimension)
        if not level.finer:  # a backbone's shortest edges would cut across the holes of such a graph
            return starts.length_start(observed, np.exp(np.maximum(*(reaches[end] for end in ends))), rng)
    elif level.finer and (lengths := observed.lengths) is not None:
        usual = sum(np.bincount(end, lengths, observed.node_count) for end in ends) / observed.degrees
        reaches = level.means(np.log(usual + 1e-3 * usual.mean()))
    return starts.backbone_start(level, rng, reaches)


def _patch(observed: Observed, start: Start, rng: Generator) -> Observed | None:
    """Return the graph around the end of a random edge, or None if the link is so wide that most edges leave it."""
    centre = start.points[rng.choice(observed.some_edges.sources)]
    nodes = np.sort(np.argpartition(np.square(start.points - centre).sum(axis=1), _PATCH_NODES)[:_PATCH_NODES])
    around = observed.among(nodes)
    patch = around.among(np.flatnonzero(component_labels(around.adjacency) == 0))
    return patch if patch.degrees.sum() > _PATCH_SHARE * observed.degrees[nodes].sum() else None
