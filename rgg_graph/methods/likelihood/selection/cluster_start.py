"""A start from a fit of the coarsest graph, where false edges average out and a round costs little."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.spatial.distance import cdist

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.compiled import chunks
from rgg_graph.methods.likelihood.manifold.cells import k_means
from rgg_graph.methods.likelihood.manifold.curved import Curved
from rgg_graph.methods.likelihood.manifold.interface import Manifold
from rgg_graph.methods.likelihood.manifold.rigid import Flat
from rgg_graph.methods.likelihood.model.observed import Observed
from rgg_graph.methods.likelihood.selection.starts import Start
from rgg_graph.methods.likelihood.solver.coarsening import Level, contracted
from rgg_graph.methods.likelihood.solver.parameters import first_parameters
from rgg_graph.methods.likelihood.solver.refinement import refine
from rgg_graph.methods.likelihood.solver.rounds import Round, begin_round
from rgg_graph.methods.mds import landmark_mds
from rgg_graph.methods.simd import WIDE
from rgg_graph.queries.search import path_lengths, to_igraph

# As many clusters as keep all their pairs cheap, with at least a few nodes in each.
_CLUSTERS, _FEWEST_NODES_A_CLUSTER = 150, 4
# With this many dimensions to move in, a map has room to untangle.
_ROOMY = Flat(6)
_ROUNDS = 5
# After so many passes few nodes still move. The chunks bound the memory.
_PASSES, _ROWS_A_CHUNK = 4, 10_000
# Paths step to this many nearest clusters; a longer step costs this many times its length.
_STEPS, _LEAP = 4, 8


@dataclass(frozen=True, eq=False)
class ClusterStart(Start):
    """`outlines` are rival places for the clusters, the last of which gave `points`."""

    level: Level
    labels: IntArray
    clusters: Observed
    outlines: tuple[FloatArray, ...]
    rng: Generator

    def on(self, manifold: Manifold) -> FloatArray:
        if isinstance(manifold, Curved):  # too few clusters to hold up a surface
            return self.points
        fits = [_fit(self.clusters, outline, manifold, self.rng) for outline in self.outlines]
        return self.level.prolong(max(fits, key=lambda fit: fit.score).parameters.points[self.labels])


def cluster_start(level: Level, rng: Generator) -> Start:
    """Scale paths along the strongest ties between clusters, relax them in many dimensions, and scale paths again."""
    labels = k_means(level.rows, min(_CLUSTERS, len(level.rows) // _FEWEST_NODES_A_CLUSTER), rng)
    labels = _purified(level.adjacency, labels)
    volumes = np.bincount(labels, level.adjacency.sum(axis=1)).astype(np.float32)
    # Sized by their edges, clusters need little effect of their own, and no count is near the number of pairs.
    clusters = Observed(contracted(level.adjacency, labels), sizes=volumes / np.sqrt(volumes.mean()))
    with np.errstate(divide="ignore"):
        tied = _along_short_steps((clusters.adjacency.toarray() / np.sqrt(np.outer(volumes, volumes))) ** -0.5)
    relaxed = _fit(clusters, tied, _ROOMY, rng).parameters.points
    unrolled = _along_short_steps(cdist(relaxed, relaxed))
    return ClusterStart(
        level.prolong(unrolled[labels]), level, labels, clusters, (tied, _widest_first(relaxed), unrolled), rng
    )


def _purified(adjacency: sparse.csr_array, labels: IntArray) -> IntArray:
    """Move each node to the cluster that best explains its edges, under a degree-corrected block model.

    The modes put a node with some false edges between its neighbours, in a cluster that it would tie to both.
    """
    degrees = adjacency.sum(axis=1)
    for _ in range(_PASSES):
        members = sparse.csr_array((np.ones(len(labels), np.float32), (np.arange(len(labels)), labels)))
        ties, volumes = adjacency @ members, degrees @ members
        rates = ((members.T @ ties).toarray() + 0.5) / np.outer(volumes, volumes)
        best = [
            (ties[rows] @ np.log(rates) - np.outer(degrees[rows], rates @ volumes)).argmax(axis=1)
            for rows in chunks(len(labels), _ROWS_A_CHUNK)
        ]
        used, moved = np.unique(np.concatenate(best), return_inverse=True)
        if len(used) <= _STEPS:  # too few to outline anything
            break
        labels = moved
    return labels.astype(np.int32)


def _widest_first(points: FloatArray) -> FloatArray:
    centred = points - points.mean(axis=0)
    return np.pad(centred @ np.linalg.svd(centred, full_matrices=False)[2].T, ((0, 0), (0, WIDE - points.shape[1])))


def _fit(clusters: Observed, outline: FloatArray, manifold: Manifold, rng: Generator) -> Round:
    parameters = first_parameters(clusters, outline, replace(manifold, cell_count=0), True, rng)
    return begin_round(clusters, refine(clusters, parameters, rng, _ROUNDS), rng)


def _along_short_steps(lengths: FloatArray) -> FloatArray:
    """Return MDS on the shortest paths, given the length of a step between any two clusters; infinite for none."""
    count = len(lengths)
    np.fill_diagonal(lengths, np.inf)
    short = lengths <= np.sort(lengths)[:, min(_STEPS, count) - 1, None]
    sources, targets = np.nonzero(np.triu(np.isfinite(lengths)))
    costs = (np.where(short | short.T, 1, _LEAP) * lengths)[sources, targets]
    everyone = np.arange(count)
    return landmark_mds(path_lengths(to_igraph(count, sources, targets), everyone, costs), everyone, WIDE)
