"""Match a result to a read of the database, which need not be the read that it was fitted on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from rgg_graph.adapters.neo4j.errors import GraphChangedError
from rgg_graph.adapters.neo4j.nearest import Links
from rgg_graph.adapters.neo4j.reading import Snapshot
from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph
from rgg_graph.core.ids import IdIndex

if TYPE_CHECKING:
    import pandas as pd


class Result(Protocol):
    """What the adapter needs of a `Reconstruction`."""

    @property
    def graph(self) -> Graph: ...
    @property
    def edge_distances(self) -> FloatArray: ...
    @property
    def edge_standard_errors(self) -> FloatArray: ...
    @property
    def edge_fitted(self) -> BoolArray: ...
    def coordinates(self, dimensions: int = ...) -> FloatArray: ...
    def nearest(self, nodes: Any = ..., k: int = ...) -> pd.DataFrame: ...
    def summary(self) -> dict[str, Any]: ...


@dataclass(frozen=True, eq=False)
class Alignment:
    """For each node and edge of the snapshot, its number in the result, or -1 if the result lacks it."""

    snapshot: Snapshot
    result: Result
    nodes: IntArray
    edges: IntArray

    @classmethod
    def of(cls, snapshot: Snapshot, result: Result) -> Alignment:
        stored, fitted = snapshot.graph, result.graph
        if stored is fitted:
            return cls(snapshot, result, np.arange(stored.node_count), np.arange(len(stored.sources)))
        nodes = IdIndex(fitted.ids).find(stored.ids)
        fitted_pairs, first = np.unique(_pairs(fitted.sources, fitted.targets), return_index=True)
        stored_pairs = _pairs(nodes[stored.sources], nodes[stored.targets])
        found = np.searchsorted(fitted_pairs, stored_pairs).clip(max=len(first) - 1)
        known = fitted_pairs[found] == stored_pairs
        if not known.any():
            raise InputError(
                f"The result has none of the database's edges. Its node ids are like {fitted.ids.item(0)!r} and the"
                f" database's like {stored.ids.item(0)!r}; choose their property with --key-property (key_property=)."
            )
        # After a delete, an element id may name another node; a key cannot.
        lost = len(first) - np.count_nonzero(np.bincount(found[known]))
        if lost and snapshot.selection.key_property is None:
            raise GraphChangedError(
                f"{lost:,} of the result's edges are not in this graph any more, so its element ids cannot be trusted."
                "\nFit again; --key-property (key_property=) lets a result outlive such changes."
            )
        return cls(snapshot, result, nodes, np.where(known, first[found], -1))

    def by_edge(self, values: FloatArray) -> FloatArray:
        """Return the result's edge values in the snapshot's order, NaN where it has none."""
        return np.where(self.edges >= 0, np.asarray(values, float)[self.edges], np.nan)

    def coordinates(self, dimensions: int) -> FloatArray:
        """Return the snapshot's nodes' coordinates, NaN for those that no fit placed."""
        graph, fitted = self.result.graph, self.result.edge_fitted
        placed = np.zeros(graph.node_count, bool)
        placed[graph.sources[fitted]] = placed[graph.targets[fitted]] = True
        points = np.asarray(self.result.coordinates(dimensions), float)[self.nodes]
        return np.where(((self.nodes >= 0) & placed[self.nodes])[:, None], points, np.nan)

    def nearest(self, top_k: int) -> Links:
        """Return each node's nearest among the nodes that the database still has."""
        table = self.result.nearest(None, top_k)
        sources, targets = (self.snapshot.graph.find(table[end].to_numpy()) for end in ("source", "target"))
        distances = table["latent_distance"].to_numpy(float)
        kept = np.flatnonzero((sources >= 0) & (targets >= 0) & np.isfinite(distances))
        kept = kept[np.argsort(sources[kept], kind="stable")]
        return Links(sources[kept], targets[kept], distances[kept], table["rank"].to_numpy()[kept])


def _pairs(sources: IntArray, targets: IntArray) -> IntArray:
    """Return one integer for each unordered pair; a negative one if an end is unknown."""
    return np.minimum(sources, targets).astype(np.int64) << 32 | np.maximum(sources, targets)
