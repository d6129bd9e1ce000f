"""What a graph's edges carry, in the form that the likelihood method reads."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from scipy import sparse

from rgg_graph.core.arrays import FloatArray


@dataclass(frozen=True, eq=False)
class Marks:
    """The weights and directions that inform.

    Attributes:
        levels: The level of each edge: both ways, or if `directed` from each node to those that it chose.
        tops: The greatest strength at each level but the last, from WEAKEST up; empty without weights.
        lengths: The length that each level stands for, where the weights are lengths.
    """

    levels: sparse.csr_array
    directed: bool
    tops: FloatArray
    lengths: FloatArray | None = None

    @property
    def both_ways(self) -> sparse.csr_array:
        return self.levels.maximum(self.levels.T) if self.directed else self.levels

    def part(self, take: Callable[[sparse.csr_array], sparse.csr_array]) -> Marks:
        """Return the marks of the part of the graph that `take` cuts from any matrix."""
        return replace(self, levels=take(self.levels))
