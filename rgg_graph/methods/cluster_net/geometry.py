"""The geometry that cluster-net returns: a table of distances between the centres of a net."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.core.report import LinkCurve
from rgg_graph.methods.cluster_net.distances import NetDistances
from rgg_graph.methods.geometry import Geometry
from rgg_graph.methods.mds import landmark_mds

_LANDMARKS, _MOST_AXES = 100, 16
# Axes with less than this share of the widest one's variance are noise.
_LEAST_SPREAD = 0.04


@dataclass(frozen=True, eq=False)
class NetGeometry(Geometry):
    """Two nodes are as far apart as their centres.

    Attributes:
        runs: One run over all nodes, or one for each sample split.
        longest_hop: The length of path that takes one padding.
        relative_error: The standard error that grows with distance, from the paths and the sparsity.
        link: The chance of an edge by distance.
    """

    runs: tuple[NetDistances, ...]
    longest_hop: float
    relative_error: float
    link: LinkCurve

    def distances(self, sources: IntArray, targets: IntArray) -> FloatArray:
        """Of several upper bounds the least is best, as in Algorithm 5. Without padding it would read short."""
        if not self.runs[0].padding:
            return self._unpadded(sources, targets)
        least = np.full(len(sources), np.inf)
        for run in self.runs:
            first, second = run.cover[sources], run.cover[targets]
            np.minimum(least, run.table[first, second], out=least, where=(first >= 0) & (second >= 0))
        return least

    def standard_errors(self, sources: IntArray, targets: IntArray) -> FloatArray:
        """Padding counts as error."""
        variances = self._mean(
            sources, targets, lambda run, first, second: run.variances[first] + run.variances[second]
        )
        unpadded = self._unpadded(sources, targets)
        bias = self.distances(sources, targets) - unpadded
        return np.sqrt(variances + np.square(self.relative_error * unpadded) + np.square(bias))

    def probabilities(self, sources: IntArray, targets: IntArray) -> FloatArray:
        return np.interp(self._unpadded(sources, targets), self.link.distances, self.link.probabilities)

    def embedding(self) -> FloatArray:
        nodes = np.arange(len(self.runs[0].cover))
        landmarks = np.random.default_rng(0).permutation(nodes)[:_LANDMARKS]
        distances = np.array([self._unpadded(np.full_like(nodes, landmark), nodes) for landmark in landmarks])
        distances[np.arange(len(landmarks)), landmarks] = 0
        points = landmark_mds(distances, landmarks, min(_MOST_AXES, len(landmarks)))
        spread = points[landmarks].var(0)
        return points[:, spread >= _LEAST_SPREAD * spread[0]].astype(float)

    def _unpadded(self, sources: IntArray, targets: IntArray) -> FloatArray:
        def length(run: NetDistances, first: IntArray, second: IntArray) -> FloatArray:
            padded = run.table[first, second]
            return padded - run.padding * np.maximum(1, padded / (self.longest_hop + run.padding))

        return self._mean(sources, targets, length)

    def _mean(
        self, sources: IntArray, targets: IntArray, value: Callable[[NetDistances, IntArray, IntArray], FloatArray]
    ) -> FloatArray:
        """Average `value` of the two centres over the runs that hold both nodes."""
        total, count = np.zeros(len(sources)), np.zeros(len(sources), np.int8)
        for run in self.runs:
            first, second = run.cover[sources], run.cover[targets]
            held = (first >= 0) & (second >= 0)
            np.add(total, value(run, first, second), out=total, where=held)
            count += held
        return total / count
