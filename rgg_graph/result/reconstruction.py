"""The result of a reconstruction, in the user's node ids."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rgg_graph.core.arrays import BoolArray, FloatArray
from rgg_graph.core.graph import Graph
from rgg_graph.core.report import Report
from rgg_graph.methods.patchwork import Patchwork


@dataclass(frozen=True, eq=False)
class Reconstruction:
    graph: Graph
    geometry: Patchwork
    report: Report

    def pair_distances(self, sources: Iterable[Any], targets: Iterable[Any]) -> FloatArray:
        return self.geometry.distances(self.graph.numbers(sources), self.graph.numbers(targets))

    @cached_property
    def edge_distances(self) -> FloatArray:
        return self.geometry.distances(self.graph.sources, self.graph.targets)

    @cached_property
    def edge_standard_errors(self) -> FloatArray:
        return self.geometry.standard_errors(self.graph.sources, self.graph.targets)

    @cached_property
    def edge_fitted(self) -> BoolArray:
        return self.geometry.fitted[self.graph.sources]
