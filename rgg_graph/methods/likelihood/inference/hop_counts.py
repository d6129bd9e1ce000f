"""Hop counts as a geometry. On trees, rings and other graphs of few cycles, no surface does better."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import igraph
import numpy as np
from numpy.random import Generator

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.graph import simple_adjacency
from rgg_graph.core.report import LinkCurve
from rgg_graph.methods.geometry import Geometry
from rgg_graph.methods.likelihood.manifold.cells import subsample
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.selection.starts import path_places
from rgg_graph.methods.simd import NARROW
from rgg_graph.queries.search import component_labels, hop_counts, path_lengths, to_igraph

# Edges of a random geometric graph vary in length by about half their mean.
EDGE_SPREAD = 0.5
_MOST_SEARCHES, _MOST_EDGES_SEARCHED = 400, 40_000_000


@dataclass(frozen=True, eq=False)
class HopCounts(Geometry):
    """Every edge has length `scale`. `chances` holds the chance of an edge at 1, 2, 3 and more hops."""

    node_count: int
    sources: IntArray
    targets: IntArray
    chances: FloatArray
    scale: float = 1.0

    @classmethod
    def of(cls, whole: Observed) -> HopCounts:
        # An edge that was missed most likely closes a short cycle; without cycles, little more can be said.
        return cls(whole.node_count, *whole.edges[:2], np.array([1, 1e-2, 1e-3, 1e-4, 0]))

    @property
    def hop_length(self) -> float:
        return self.scale

    @cached_property
    def _graph(self) -> igraph.Graph:
        return to_igraph(self.node_count, self.sources, self.targets)

    def distances(self, sources: IntArray, targets: IntArray) -> FloatArray:
        return self.scale * hop_counts(self._graph, sources, targets)

    def standard_errors(self, sources: IntArray, targets: IntArray) -> FloatArray:
        return self.scale * EDGE_SPREAD * np.sqrt(hop_counts(self._graph, sources, targets))

    def probabilities(self, sources: IntArray, targets: IntArray) -> FloatArray:
        return np.interp(hop_counts(self._graph, sources, targets), 1 + np.arange(len(self.chances)), self.chances)

    def embedding(self) -> FloatArray:
        component = component_labels(simple_adjacency(self.node_count, self.sources, self.targets))
        return self.scale * path_places(
            self.sources, self.targets, None, component, NARROW, np.random.default_rng(0)
        ).astype(float)

    def link_curve(self) -> LinkCurve:
        return LinkCurve(self.scale * np.arange(len(self.chances) + 1.0), np.r_[1, self.chances])


def hop_score(observed: Observed, rng: Generator) -> float:
    """Return the held-out log-likelihood of a link in hop counts, for each held-out edge."""
    searches = int(np.clip(_MOST_EDGES_SEARCHED // (observed.edge_count + 4 * observed.node_count), 24, _MOST_SEARCHES))
    chosen = subsample(np.arange(observed.held_count), searches, rng)
    graph = to_igraph(observed.node_count, *observed.edges[:2])
    rows = path_lengths(graph, observed.held.sources[chosen]).astype(np.int32)
    hops = rows[np.arange(len(chosen)), observed.held.targets[chosen]]
    # Long detours are rare, so they share classes.
    classes = np.log1p(np.arange(rows.max() + 1)) // 0.15
    pairs = np.bincount(classes.astype(int), np.bincount(rows.ravel())) * observed.node_count / (2 * len(chosen))
    edges = np.bincount(classes[hops].astype(int), minlength=len(pairs)) * observed.held_count / len(chosen)
    chance = np.clip(edges / np.maximum(pairs, 1), 1e-12, 0.99)[classes[hops].astype(int)]
    scores = np.log(chance) + (1 - chance) / chance * np.log1p(-chance)
    return float(scores.mean())
