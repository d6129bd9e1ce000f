"""The mean degree that an edge law will give, known before any edge is drawn."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.simulation.edges import EdgeLaw

# These give the mean degree to a percent or two, with short links and with wide ones.
_PROBE_NODES = 2000
_NEAR_NODES = 100
_FAR_NODES = 100


@dataclass(frozen=True, eq=False)
class PairSample:
    """Each probe node with all of its near nodes and a few far ones, weighted to stand for every other node."""

    sources: IntArray
    targets: IntArray
    distances: FloatArray
    weights: FloatArray

    @classmethod
    def draw(cls, law: EdgeLaw, rng: Generator) -> "PairSample":
        chart = law.space.chart(law.points)
        count = len(chart)
        probes = np.arange(min(count, _PROBE_NODES))  # the points come in random order
        tree = KDTree(chart, balanced_tree=False)
        gaps, near = tree.query(chart[probes], min(count, _NEAR_NODES + 1))
        far = rng.integers(count, size=(len(probes), _FAR_NODES))
        beyond = np.linalg.norm(chart[far] - chart[probes, None], axis=2) > gaps[:, -1:] * (1 + 1e-9)
        weights = np.hstack([near != probes[:, None], beyond * count / _FAR_NODES]) / len(probes)
        sources, targets = np.repeat(probes, weights.shape[1]), np.hstack([near, far]).ravel()
        return cls(sources, targets, law.distances(sources, targets), weights.ravel())

    def mean_degree(self, law: EdgeLaw) -> float:
        return float(np.sum(self.weights * law.chances(self.sources, self.targets, self.distances)))

    def solve(self, law_at: Callable[[float], EdgeLaw], mean_degree: float, most: float) -> EdgeLaw:
        """Return the law with this mean degree, given laws whose degree rises with a parameter up to `most`."""
        highest = self.mean_degree(law_at(most))
        if highest < mean_degree:
            raise InputError(
                f"This link gives a mean degree of at most {highest:.3g}, not {mean_degree:g}. "
                "Use more nodes, a longer link or a lower mean degree."
            )
        low, high = most * 1e-12, most
        for _ in range(18):
            middle = (low * high) ** 0.5
            low, high = (middle, high) if self.mean_degree(law_at(middle)) < mean_degree else (low, middle)
        return law_at(float(f"{high:.4g}"))
