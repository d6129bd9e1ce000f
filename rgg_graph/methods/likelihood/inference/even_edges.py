"""Graphs whose edges say nothing about their own lengths: lattices, roads, and cliques joined by paths."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.graph import edge_ends, pair_keys, simple_adjacency
from rgg_graph.methods.geometry import Geometry
from rgg_graph.methods.likelihood.inference.hop_counts import EDGE_SPREAD
from rgg_graph.methods.likelihood.inference.surface import Surface
from rgg_graph.methods.likelihood.manifold.cells import subsample
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.model.spectrum import Spectrum
from rgg_graph.queries.search import path_lengths, to_igraph

# The degree at the end of a usual edge. A cubic or triangular lattice has 6.
_THIN_DEGREE = 6.02
# Twins share this much of their neighbourhoods, and a walk that crosses bridges has an eigenvalue above this.
_SHARED_IN_A_CLIQUE, _BOTTLENECK = 0.8, 0.9
# On a lattice, true distances differ from hop counts by up to 11 %. A surface that differs by more has gone astray.
_TOLERABLE_DISAGREEMENT = 0.13


def is_thin(observed: Observed) -> bool:
    degrees = observed.whole_degrees
    return bool(np.average(degrees, weights=degrees) <= _THIN_DEGREE)


def is_chain_of_cliques(observed: Observed, spectrum: Spectrum, rng: Generator) -> bool:
    """Return whether edges on cycles mostly join twins, so that all the geometry rests on a few bridges."""
    pairs, held = (
        observed.held if observed.held_count else observed.edges,
        simple_adjacency(observed.node_count, *observed.held[:2]),
    )
    chosen = subsample(np.arange(len(pairs.sources)), 100, rng)
    here, there = (observed.adjacency[end[chosen]] + held[end[chosen]] for end in pairs[:2])
    shared = (here * there).sum(axis=1)
    overlap = (shared + 2) / (here.sum(axis=1) + there.sum(axis=1) - shared)
    return bool(np.median(overlap) >= _SHARED_IN_A_CLIQUE and spectrum.values[0] > _BOTTLENECK)


def agrees_with_hops(whole: Observed, surface: Surface, rng: Generator) -> bool:
    origins, ends = (subsample(np.arange(whole.node_count), count, rng) for count in (24, 2000))
    hops = path_lengths(to_igraph(whole.node_count, *whole.edges[:2]), origins)[:, ends].ravel().astype(float)
    found = surface.distances(np.repeat(origins, len(ends)), np.tile(ends, len(origins)))
    residuals = found * (found @ hops) / (found @ found) - hops
    return bool(np.sqrt(np.mean(residuals**2)) < _TOLERABLE_DISAGREEMENT * hops.mean())


@dataclass(frozen=True, eq=False)
class EvenEdges(Geometry):
    """A surface on which every edge is given the mean length, since the fit's own lengths would be mostly noise.

    `keys` holds the edges' `pair_keys`, in rising order.
    """

    surface: Surface
    keys: IntArray
    edge_length: float

    @classmethod
    def of(cls, whole: Observed, surface: Surface) -> "EvenEdges":
        ends = edge_ends(whole.adjacency)
        length = float(surface.distances(*ends).mean())
        # The fit's errors are those of a random graph, which this is not, and would lengthen edges most.
        sure = replace(surface, variances=np.full_like(surface.variances, 1e-4))
        sure = replace(sure, scale=sure.scale * length / float(sure.distances(*ends).mean()))
        return cls(sure, np.sort(pair_keys(*ends)), length)

    def distances(self, sources: IntArray, targets: IntArray) -> FloatArray:
        return np.where(self._joined(sources, targets), self.edge_length, self.surface.distances(sources, targets))

    def standard_errors(self, sources: IntArray, targets: IntArray) -> FloatArray:
        return np.hypot(self.surface.standard_errors(sources, targets), EDGE_SPREAD * self.edge_length)

    def probabilities(self, sources: IntArray, targets: IntArray) -> FloatArray:
        return self.surface.probabilities(sources, targets)

    def embedding(self) -> FloatArray:
        return self.surface.embedding()

    def _joined(self, sources: IntArray, targets: IntArray) -> FloatArray:
        keys = pair_keys(sources, targets)
        return self.keys[np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)] == keys
