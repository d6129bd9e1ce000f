"""What the relationships that we create should be: from each node to its nearest, or to its likeliest new links."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rgg_graph.adapters.columns import listed
from rgg_graph.adapters.neo4j.alignment import Alignment
from rgg_graph.adapters.neo4j.database import Database
from rgg_graph.adapters.neo4j.keys import labels_of
from rgg_graph.adapters.neo4j.matching import inverse
from rgg_graph.adapters.neo4j.reading import Snapshot
from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import ENDS, simple_adjacency
from rgg_graph.core.ids import ABSENT
from rgg_graph.queries.links import EdgeSet

if TYPE_CHECKING:
    import pandas as pd

PROBABILITY = "probability"


class Links(NamedTuple):
    """Pairs of a snapshot's node numbers, with a distance or probability, and the target's rank for its source."""

    sources: IntArray
    targets: IntArray
    values: FloatArray
    ranks: IntArray

    def take(self, rows: IntArray | BoolArray) -> Links:
        return Links(*(column[rows] for column in self))


@dataclass(frozen=True, eq=False)
class Ranking(ABC):
    """Relationships of one type, up to `top_k` from each node, which hold a value in `value_property`."""

    relationship_type: str
    value_property: str
    top_k: int

    @abstractmethod
    def links(self, aligned: Alignment) -> Links:
        """Return those that the result gives among the nodes that the database still has, by source and rank."""

    @abstractmethod
    def measure(self, aligned: Alignment, links: Links) -> tuple[FloatArray, FloatArray]:
        """Return the value that the result gives each pair, and its error; NaN if it lacks an end."""

    def allows(self, aligned: Alignment, links: Links) -> BoolArray:
        """Return which pairs may be linked, whatever their value."""
        return links.targets >= 0

    def _listed(self, aligned: Alignment, table: pd.DataFrame, column: str) -> Links:
        fitted = aligned.result.graph
        stored = inverse(aligned.nodes, fitted.node_count)
        sources, targets = (stored[fitted.find(table[end].to_numpy())] for end in ENDS)
        links = Links(sources, targets, table[column].to_numpy(float), table["rank"].to_numpy())
        links = links.take((sources >= 0) & np.isfinite(links.values) & table["fitted"].to_numpy())
        links = links.take(self.allows(aligned, links))
        return links.take(np.argsort(links.sources, kind="stable"))


class Nearest(Ranking):
    def links(self, aligned: Alignment) -> Links:
        return self._listed(aligned, aligned.result.nearest(None, self.top_k), "latent_distance")

    def measure(self, aligned: Alignment, links: Links) -> tuple[FloatArray, FloatArray]:
        geometry, ends = aligned.result.geometry, links[:2]
        return aligned.measure(geometry.distances, *ends), aligned.measure(geometry.standard_errors, *ends)


@dataclass(frozen=True, eq=False)
class Suggestions(Ranking):
    """`takers` and `offered` mark the snapshot's nodes that may be their sources, and their targets."""

    takers: BoolArray
    offered: BoolArray

    def links(self, aligned: Alignment) -> Links:
        ids, known = aligned.result.graph.ids, aligned.nodes >= 0
        nodes, among = (ids[aligned.nodes[marked & known]] for marked in (self.takers, self.offered))
        return self._listed(aligned, aligned.result.recommend(nodes, self.top_k, among), PROBABILITY)

    def measure(self, aligned: Alignment, links: Links) -> tuple[FloatArray, FloatArray]:
        """Each end adds to the variance of the log-odds about its number of coordinates over its number of edges."""
        degrees = np.diff(aligned.result.graph.adjacency.indptr).clip(min=1)
        chances = aligned.measure(aligned.result.geometry.probabilities, *links[:2])
        variances = aligned.measure(lambda sources, targets: 1 / degrees[sources] + 1 / degrees[targets], *links[:2])
        return chances, chances * (1 - chances) * np.sqrt(aligned.result.report.dimension * variances)

    def allows(self, aligned: Alignment, links: Links) -> BoolArray:
        """The database may have edges that are newer than the result."""
        graph, newer = aligned.snapshot.graph, aligned.edges == ABSENT
        added = simple_adjacency(graph.node_count, graph.sources[newer], graph.targets[newer])
        joined = EdgeSet(added).holds(*links[:2])
        joined |= aligned.measure(EdgeSet(aligned.result.graph.adjacency).holds, *links[:2]) == 1
        return super().allows(aligned, links) & self.offered[links.targets] & ~joined


def labelled(database: Database, snapshot: Snapshot, *choices: tuple[str, ...]) -> list[BoolArray]:
    """Return for each choice of labels which of the snapshot's nodes have any of them; all, if it names none."""
    nodes = snapshot.node_ids.to_pylist()
    labels = labels_of(database, nodes) if any(choices) else {}
    known = set().union(*labels.values())
    if missing := [label for choice in choices for label in choice if label not in known]:
        have = listed(sorted(filter(None, known))) or "none"
        raise InputError(f"No node of this graph has the label {missing[0]!r}. They have: {have}.")
    return [
        np.array([not chosen or not chosen.isdisjoint(labels.get(node, ())) for node in nodes], bool)
        for chosen in map(set, choices)
    ]
