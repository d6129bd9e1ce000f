"""The geometry of a whole graph, put together from those of its components."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.methods.geometry import Geometry

NOT_FITTED = NO_SIDE = -1


class Bearings(NamedTuple):
    """Some nodes, and the coordinates that an earlier result gave them, (nodes, MOST_COORDINATES)."""

    nodes: IntArray
    points: FloatArray


class Placed(NamedTuple):
    """What the fit has not seen: whether each node was placed after it, and the graph's rows from `first_row` on."""

    nodes: BoolArray
    first_row: int


@dataclass(frozen=True, eq=False)
class Patchwork(Geometry):
    """Distances are 0 from a node to itself and infinite between components.

    Attributes:
        component: Each node's component; 0 is the largest.
        part: Each node's index in `parts`, or NOT_FITTED. One part may hold many small components.
        local: Each node's number within its part.
        edge_length: The mean length of a fitted edge, given to every pair in a component too small to fit.
        side: Each node's side, 0 or 1, or NO_SIDE in a component without sides; None if no component has them.
        chance_within_a_side: The chance of an edge between two nodes of one side, wherever they are.
        placed: What was added after the fit, or None.
        bearings: What keeps the coordinates in the frame of an earlier result; None for a first fit.
    """

    component: IntArray
    part: IntArray
    local: IntArray
    parts: tuple[Geometry, ...]
    edge_length: float
    side: IntArray | None = None
    chance_within_a_side: float = 0.0
    placed: Placed | None = None
    bearings: Bearings | None = None

    @property
    def free(self) -> "Patchwork":
        """The fit without any anchors."""
        return self

    @property
    def scale(self) -> float:
        """The length in the reported unit of 1 in the fit's."""
        return 1.0

    @property
    def side_sizes(self) -> tuple[int, int] | None:
        return None if self.side is None else (int((self.side == 0).sum()), int((self.side == 1).sum()))

    @property
    def fitted(self) -> BoolArray:
        """Whether each node's component was large enough to fit."""
        return self.part != NOT_FITTED

    @property
    def hop_lengths(self) -> FloatArray:
        """The `hop_length` of each node's part, and 0 for a node that was not fitted."""
        return np.array([*(part.hop_length for part in self.parts), 0.0])[self.part]  # NOT_FITTED indexes the last

    def distances(self, sources: IntArray, targets: IntArray) -> FloatArray:
        return self._by_part(sources, targets, lambda part: part.distances, np.inf, self.edge_length)

    def standard_errors(self, sources: IntArray, targets: IntArray) -> FloatArray:
        return self._by_part(sources, targets, lambda part: part.standard_errors, np.inf, self.edge_length)

    def probabilities(self, sources: IntArray, targets: IntArray) -> FloatArray:
        chances = self._by_part(sources, targets, lambda part: part.probabilities, 0.0, 0.5)
        if self.side is not None:
            alike = (self.side[sources] == self.side[targets]) & (self.side[sources] != NO_SIDE) & (sources != targets)
            chances[alike & (self.component[sources] == self.component[targets])] = self.chance_within_a_side
        return chances

    def weight_chances(self, sources: IntArray, targets: IntArray, strengths: FloatArray) -> FloatArray:
        chances = np.ones(len(sources))
        for index, part in enumerate(self.parts):
            mine = np.flatnonzero(self.part[sources] == index)
            chances[mine] = part.weight_chances(self.local[sources[mine]], self.local[targets[mine]], strengths[mine])
        return chances

    def embedding(self) -> FloatArray:
        """Components may overlap, and nodes that were not fitted are at the origin."""
        pieces = [part.embedding() for part in self.parts]
        points = np.zeros((len(self.part), max((piece.shape[1] for piece in pieces), default=1)))
        for index, piece in enumerate(pieces):
            nodes = np.flatnonzero(self.part == index)
            points[nodes, : piece.shape[1]] = piece[self.local[nodes]]
        return points

    def _by_part(
        self,
        sources: IntArray,
        targets: IntArray,
        answer: Callable[[Geometry], Callable[[IntArray, IntArray], FloatArray]],
        apart: float,
        not_fitted: float,
    ) -> FloatArray:
        if self.parts and not self.component.any():
            values = answer(self.parts[0])(self.local[sources], self.local[targets])
        else:
            together = self.component[sources] == self.component[targets]
            values = np.where(together, not_fitted, apart)
            owner = np.where(together, self.part[sources], NOT_FITTED)
            for index, part in enumerate(self.parts):
                mine = np.flatnonzero(owner == index)
                values[mine] = answer(part)(self.local[sources[mine]], self.local[targets[mine]])
        values[sources == targets] = 0
        return values
