"""What every method takes and returns."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray, Link
from rgg_graph.core.graph import edge_ends
from rgg_graph.core.report import Finding
from rgg_graph.methods.ties.marks import Marks


class Geometry(ABC):
    """A fitted space. Pairs are two equally long int32 arrays of node numbers; answers are float64."""

    @property
    def hop_length(self) -> float:
        """The length of every edge if distances are hop counts, whose far pairs cost a search; otherwise 0."""
        return 0.0

    @abstractmethod
    def distances(self, sources: IntArray, targets: IntArray) -> FloatArray:
        """Return the estimated geodesic distance of each pair."""

    @abstractmethod
    def standard_errors(self, sources: IntArray, targets: IntArray) -> FloatArray:
        """Return the standard error of each distance."""

    @abstractmethod
    def probabilities(self, sources: IntArray, targets: IntArray) -> FloatArray:
        """Return the chance that each pair is an edge."""

    def weight_chances(self, sources: IntArray, targets: IntArray, strengths: FloatArray) -> FloatArray:
        """Return the chance that each edge has a strength at least as extreme as this, either way."""
        return np.ones(len(sources))

    @abstractmethod
    def embedding(self) -> FloatArray:
        """Return points, shape (nodes, axes), whose Euclidean distances follow the geodesic ones at short range."""


@dataclass(frozen=True)
class Options:
    """The user's choices, checked; and what the graph has besides its edges.

    Attributes:
        side: Each node's side, if the graph has two.
        keys: `Graph.keys`.
        marks: The weights and directions, if any inform.
        nodes: In an update, each node's number in the whole graph; otherwise None.
    """

    link: Link | None = None
    sparsity: float | None = None
    dimension: int | None = None
    seed: int = 0
    require_geometry: bool = True
    side: BoolArray | None = None
    keys: IntArray = field(default_factory=lambda: np.empty(0, np.int64))
    marks: Marks | None = None
    nodes: IntArray | None = None

    def among(self, nodes: IntArray) -> "Options":
        """Return the options for the part of the graph among these nodes, which are in rising order."""
        if len(nodes) == len(self.keys):
            return self
        marks = self.marks and self.marks.part(lambda matrix: matrix[nodes][:, nodes])
        side, numbers = (None if values is None else values[nodes] for values in (self.side, self.nodes))
        return replace(self, side=side, keys=self.keys[nodes], marks=marks, nodes=numbers)


@dataclass(frozen=True, eq=False)
class Fit:
    """`order`, if given, lists the nodes in the order in which the geometry numbers them."""

    geometry: Geometry
    finding: Finding
    order: IntArray | None = None


def scaled(finding: Finding, factor: float) -> Finding:
    """Return the finding for distances that are `factor` times as long."""
    link = replace(finding.link, distances=factor * finding.link.distances)
    held_out = finding.held_out and replace(finding.held_out, distances=factor * finding.held_out.distances)
    return replace(finding, link=link, held_out=held_out)


def mean_edge_length(adjacency: sparse.csr_array, geometry: Geometry) -> float:
    return float(geometry.distances(*edge_ends(adjacency)).mean())
