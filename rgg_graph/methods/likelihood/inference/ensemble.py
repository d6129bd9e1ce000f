"""Several fits that predict about equally well, averaged."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.methods.geometry import Geometry, mean_edge_length
from rgg_graph.methods.likelihood.inference.surface import Surface


@dataclass(frozen=True, eq=False)
class Ensemble(Geometry):
    """Surfaces in one unit, the likeliest first. Where they disagree, the standard error grows."""

    members: tuple[Surface, ...]

    @classmethod
    def in_unit_of(cls, best: Surface, others: list[Surface], adjacency: sparse.csr_array) -> "Ensemble":
        """Give the other surfaces the best one's mean edge length."""
        length = mean_edge_length(adjacency, best)
        return cls((best, *(replace(other, scale=length / mean_edge_length(adjacency, other)) for other in others)))

    def distances(self, sources: IntArray, targets: IntArray) -> FloatArray:
        return np.mean([member.distances(sources, targets) for member in self.members], axis=0)

    def standard_errors(self, sources: IntArray, targets: IntArray) -> FloatArray:
        within = np.mean([member.standard_errors(sources, targets) ** 2 for member in self.members], axis=0)
        return np.sqrt(within + np.var([member.distances(sources, targets) for member in self.members], axis=0, ddof=1))

    def probabilities(self, sources: IntArray, targets: IntArray) -> FloatArray:
        return np.mean([member.probabilities(sources, targets) for member in self.members], axis=0)

    def weight_chances(self, sources: IntArray, targets: IntArray, strengths: FloatArray) -> FloatArray:
        return np.mean([member.weight_chances(sources, targets, strengths) for member in self.members], axis=0)

    def embedding(self) -> FloatArray:
        return np.hstack([member.embedding() for member in self.members]) / np.sqrt(len(self.members))
