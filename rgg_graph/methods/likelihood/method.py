"""Landmark MDS on hop counts, read as flat."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.graph import edge_ends
from rgg_graph.core.report import Finding, LinkCurve
from rgg_graph.methods.geometry import Fit, Geometry, Options
from rgg_graph.queries.search import path_lengths, to_igraph


@dataclass(frozen=True, eq=False)
class Flat(Geometry):
    points: FloatArray

    def distances(self, sources: IntArray, targets: IntArray) -> FloatArray:
        return np.linalg.norm(self.points[sources] - self.points[targets], axis=1) + 1e-6

    def standard_errors(self, sources: IntArray, targets: IntArray) -> FloatArray:
        return np.full(len(sources), 0.5)

    def probabilities(self, sources: IntArray, targets: IntArray) -> FloatArray:
        return np.exp(-self.distances(sources, targets))

    def embedding(self) -> FloatArray:
        return self.points


def fit_likelihood(adjacency: sparse.csr_array, options: Options) -> Fit:
    ends, dimension = edge_ends(adjacency), options.dimension or 2
    pivots = np.random.default_rng(options.seed).permutation(adjacency.shape[0])[:50]
    squared = path_lengths(to_igraph(adjacency.shape[0], *ends), pivots).T.astype(float) ** 2
    squared -= squared.mean(0) + squared.mean(1, keepdims=True) - squared.mean()
    axes, strength, _ = np.linalg.svd(squared, full_matrices=False)
    points = adjacency @ (axes * np.sqrt(strength))[:, :dimension] / adjacency.sum(1)[:, None]
    grid = np.linspace(0, 5, 50)
    finding = Finding("weak", "Not judged.", dimension, "flat", False, None, LinkCurve(grid, np.exp(-grid)), None)
    return Fit(Flat(points / Flat(points).distances(*ends).mean()), finding)
