"""A result's values in the order of a read of the database, which need not be the read that it was fitted on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from rgg_graph.adapters.neo4j.matching import match
from rgg_graph.adapters.neo4j.points import POINT_WIDTH, position_rows
from rgg_graph.adapters.neo4j.reading import Snapshot
from rgg_graph.anchors.geometry import require_anchored
from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.graph import Graph
from rgg_graph.core.ids import ABSENT
from rgg_graph.core.places import EARTH_KM
from rgg_graph.core.report import Report
from rgg_graph.methods.geometry import Geometry

if TYPE_CHECKING:
    import pandas as pd

# The kinds of node value that are stored beside their standard errors, and the kinds of those.
ERRORS_OF = {"curvatures": "curvature_errors", "densities": "density_errors"}


class Result(Protocol):
    """What the adapter needs of a `Reconstruction`."""

    @property
    def graph(self) -> Graph: ...
    @property
    def geometry(self) -> Geometry: ...
    @property
    def report(self) -> Report: ...
    @property
    def edge_distances(self) -> FloatArray: ...
    @property
    def edge_standard_errors(self) -> FloatArray: ...
    @property
    def edge_fitted(self) -> BoolArray: ...
    def coordinates(self, dimensions: int | None = ...) -> FloatArray: ...
    def curvature(self) -> FloatArray: ...
    def curvature_errors(self) -> FloatArray: ...
    def density(self) -> FloatArray: ...
    def density_errors(self) -> FloatArray: ...
    def nearest(self, nodes: Any = ..., k: int = ...) -> pd.DataFrame: ...
    def recommend(self, nodes: Any = ..., k: int = ..., among: Any = ...) -> pd.DataFrame: ...
    def summary(self) -> dict[str, Any]: ...
    def save(self, path: str | PathLike[str]) -> None: ...


@dataclass(frozen=True, eq=False)
class Alignment:
    """For each node and edge of the snapshot, its number in the result, or ABSENT."""

    snapshot: Snapshot
    result: Result
    nodes: IntArray
    edges: IntArray

    @classmethod
    def of(cls, snapshot: Snapshot, result: Result) -> Alignment:
        graph = snapshot.graph
        if snapshot.is_source_of(result.graph):
            return cls(snapshot, result, np.arange(graph.node_count), np.arange(len(graph.sources)))
        return cls(snapshot, result, *match(snapshot, result.graph))

    @cached_property
    def covered_edges(self) -> IntArray:
        """The snapshot's edges that the result has."""
        return np.flatnonzero(self.edges != ABSENT)

    @cached_property
    def covered_nodes(self) -> IntArray:
        """The snapshot's nodes that the result has edges of."""
        return np.flatnonzero(self._at_nodes(None) > 0)

    def values(self, kind: str, width: int | None) -> FloatArray:
        """Return the values of one kind of output for the snapshot's edges or nodes, NaN where there is none."""
        result = self.result
        kinds: dict[str, Callable[[], FloatArray]] = {
            "marks": lambda: self.by_edge(np.where(result.edge_fitted | np.isinf(result.edge_distances), np.nan, 0)),
            "distances": lambda: self.by_edge(result.edge_distances),
            "standard_errors": self.edge_errors,
            "coordinates": lambda: self.coordinates(width),
            "radii": self.radii,
            "positions": self.positions,
            "curvature_errors": lambda: self._by_node(result.curvature_errors()),
            "curvatures": lambda: self._by_node(result.curvature()),
            "density_errors": lambda: self._by_node(result.density_errors()),
            "densities": lambda: self._by_node(result.density()),
        }
        return kinds[kind]()

    def errors(self, kind: str) -> FloatArray:
        """Return the error of each of `values`."""
        if (own := ERRORS_OF.get(kind, kind)) in ERRORS_OF.values():
            return self.values(own, None)
        kinds = {"coordinates": self.node_errors, "radii": self.radii, "positions": self.position_errors}
        return kinds.get(kind, self.edge_errors)()

    def by_edge(self, values: np.ndarray) -> FloatArray:
        """Return the result's edge values in the snapshot's order, NaN where it has none."""
        return np.where(self.edges != ABSENT, np.asarray(values, float)[self.edges], np.nan)

    def edge_errors(self) -> FloatArray:
        return self.by_edge(self.result.edge_standard_errors)

    def node_errors(self) -> FloatArray:
        """Return the mean standard error of each node's edges, as a measure of how well it is placed."""
        errors = self.result.edge_standard_errors
        finite = np.isfinite(errors)
        return self._at_nodes(np.where(finite, errors, 0)) / np.maximum(self._at_nodes(finite), 1)

    def coordinates(self, dimensions: int | None) -> FloatArray:
        """Return the snapshot's nodes' coordinates, NaN for those that no fit placed."""
        points = np.asarray(self.result.coordinates(dimensions), float)[self.nodes]
        return np.where(self._at_nodes(self.result.edge_fitted)[:, None] > 0, points, np.nan)

    def positions(self) -> FloatArray:
        """Return the snapshot's nodes' points as rows, NaN for those that have none."""
        placement = require_anchored(self.result.geometry).placement
        return self._by_node(position_rows(placement.anchors.frame, placement.coordinates))

    def radii(self) -> FloatArray:
        return self._by_node(require_anchored(self.result.geometry).placement.radii)

    def position_errors(self) -> FloatArray:
        """Return about a standard error of each point's row, whose mean gap is what is compared."""
        is_earth = require_anchored(self.result.geometry).placement.anchors.frame.is_earth
        return (np.degrees(self.radii() / EARTH_KM) if is_earth else self.radii()) / POINT_WIDTH

    def measure(
        self, measure: Callable[[IntArray, IntArray], FloatArray], sources: IntArray, targets: IntArray
    ) -> FloatArray:
        """Return a measure on the result's pairs for pairs of the snapshot; NaN where an end is ABSENT."""
        ends = [np.where(nodes == ABSENT, ABSENT, self.nodes[nodes]) for nodes in (sources, targets)]
        known = np.minimum(*ends) != ABSENT
        values = np.full(len(known), np.nan)
        if known.any():
            values[known] = measure(*(nodes[known].astype(np.int32) for nodes in ends))
        return values

    def _by_node(self, rows: FloatArray) -> FloatArray:
        values = np.full((len(self.nodes), *rows.shape[1:]), np.nan)
        values[self.covered_nodes] = rows[self.nodes[self.covered_nodes]]
        return values

    def _at_nodes(self, edge_values: np.ndarray | None) -> FloatArray:
        """Return for each node of the snapshot the sum of a value over its edges in the result, or their number."""
        graph = self.result.graph
        sums = np.add(*(np.bincount(ends, edge_values, graph.node_count) for ends in (graph.sources, graph.targets)))
        return np.where(self.nodes == ABSENT, 0, sums[self.nodes])
