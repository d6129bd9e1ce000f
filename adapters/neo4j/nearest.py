"""Relationships from each node to its nearest. They carry our mark, and only those that do are ever changed."""

from dataclasses import dataclass

import neo4j
import numpy as np

from rgg_graph.adapters.neo4j.batches import Batches
from rgg_graph.adapters.neo4j.elements import Nodes, node_parameters, same_ends
from rgg_graph.adapters.neo4j.errors import GraphChangedError
from rgg_graph.adapters.neo4j.selection import MARK, MARK_VERSION
from rgg_graph.core.arrays import FloatArray, IntArray
from rgg_graph.queries.cypher import quoted, statement


@dataclass(frozen=True, eq=False)
class Links:
    """Pairs of a snapshot's node numbers, sorted by source."""

    sources: IntArray
    targets: IntArray
    distances: FloatArray
    ranks: IntArray


@dataclass
class NearestWrite:
    """Each node's set is replaced within one transaction, and relationships that stay keep their identity."""

    batches: Batches
    nodes: Nodes
    relationship_type: str
    distance_property: str
    links: Links
    written: int = 0
    deleted: int = 0

    def progress(self) -> str:
        return f"{self.written:,} of {len(self.links.sources):,} {self.relationship_type} relationships"

    def merge_statement(self) -> str:
        names = {"type": quoted(self.relationship_type), "property": quoted(self.distance_property)}
        return statement("merge_generated", mark=MARK, **names, **same_ends(self.nodes.snapshot))

    def run(self) -> None:
        def count(_: IntArray, counts: tuple[int, int]) -> None:
            self.written += counts[0]
            self.deleted += counts[1]

        title, most = f"Writing {self.relationship_type}", int(self.links.ranks.max(initial=1))
        self.batches.run(title, self.nodes.rows(), self._replace, count, writes=True, links_a_row=most)

    def _replace(self, batch: IntArray, transaction: neo4j.Transaction) -> tuple[int, int]:
        snapshot, links = self.nodes.snapshot, self.links
        # A batch is a run of consecutive nodes, so its links are consecutive too.
        bounds = np.searchsorted(links.sources, np.arange(batch[0], batch[-1] + 2, dtype=links.sources.dtype))
        own = slice(bounds[0], bounds[-1])
        targets = snapshot.node_ids.take(links.targets[own]).to_numpy(zero_copy_only=False)
        kept = [" ".join(ids) for ids in np.split(targets, bounds[1:-1] - bounds[0])]
        stale = self.nodes.statement("delete_generated", type=self.relationship_type)
        deleted = self.nodes.count(stale, batch, transaction, kept=kept)
        parameters = {
            **node_parameters(snapshot, "sources", links.sources[own]),
            **node_parameters(snapshot, "targets", links.targets[own]),
            "distances": links.distances[own].tolist(),
            "ranks": links.ranks[own].tolist(),
            "version": MARK_VERSION,
        }
        (merged,) = transaction.run(self.merge_statement(), parameters).single(strict=True)
        if merged != len(targets):
            raise GraphChangedError("A node was deleted or changed after it was read.")
        return merged, deleted
