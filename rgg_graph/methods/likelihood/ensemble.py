"""Several fits that predict about equally well, averaged."""

from dataclasses import dataclass

import numpy as np

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.methods.geometry import Geometry
from rgg_graph.methods.likelihood.surface import Surface


@dataclass(frozen=True, eq=False)
class Ensemble(Geometry):
    """Surfaces in one unit, the likeliest first. Where they disagree, the standard error grows."""

    members: tuple[Surface, ...]

    def distances(self, sources: IntArray, targets: IntArray) -> FloatArray:
        return np.mean([member.distances(sources, targets) for member in self.members], axis=0)

    def standard_errors(self, sources: IntArray, targets: IntArray) -> FloatArray:
        within = np.mean([member.standard_errors(sources, targets) ** 2 for member in self.members], axis=0)
        return np.sqrt(within + np.var([member.distances(sources, targets) for member in self.members], axis=0, ddof=1))

    def probabilities(self, sources: IntArray, targets: IntArray) -> FloatArray:
        return np.mean([member.probabilities(sources, targets) for member in self.members], axis=0)

    def embedding(self) -> FloatArray:
        return np.hstack([member.embedding() for member in self.members]) / np.sqrt(len(self.members))
