"""Relationships from each node to its nearest. They carry our mark, and only those that do are ever changed."""

from dataclasses import dataclass, field, replace

import neo4j
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.neo4j.alignment import Alignment, Links
from rgg_graph.adapters.neo4j.batches import Batches
from rgg_graph.adapters.neo4j.elements import Elements, Nodes, node_parameters, same_ends
from rgg_graph.adapters.neo4j.equality import agree, gaps_between
from rgg_graph.adapters.neo4j.errors import ConflictError, GraphChangedError
from rgg_graph.adapters.neo4j.properties import FINISHING_ADVICE
from rgg_graph.adapters.neo4j.selection import MARK, MARK_VERSION
from rgg_graph.core.arrays import BoolArray, IntArray
from rgg_graph.core.ids import ABSENT, IdIndex
from rgg_graph.queries.cypher import quoted, statement

TOP_K = 10


@dataclass(frozen=True)
class Generated:
    """Our relationships of one type, found from the nodes at which they start."""

    nodes: Elements
    relationship_type: str

    def statement(self, verb: str, **parts: str) -> str:
        parts |= {"type": quoted(self.relationship_type), "annotated": statement("is_annotated", mark=MARK)}
        return self.nodes.statement(f"{verb}_generated", **parts)

    def delete(
        self, batch: IntArray, transaction: neo4j.Transaction, *, annotated_too: bool, kept: list[str] | None = None
    ) -> int:
        """Delete those from a batch of nodes, but for those to each node's `kept` element ids."""
        parameters = {"kept": kept or [""] * len(batch), "annotated_too": annotated_too}
        return self.nodes.count(self.statement("delete"), batch, transaction, **parameters)


@dataclass
class NearestWrite:
    """Each node's set is replaced within one transaction, and relationships that stay keep their identity.

    Attributes:
        rows: The nodes whose sets are replaced.
        had_none: The nodes that had no such relationship before.
    """

    batches: Batches
    nodes: Nodes
    relationship_type: str
    distance_property: str
    links: Links
    rows: IntArray
    overwrite: bool
    had_none: BoolArray = field(default_factory=lambda: np.zeros(0, bool))
    committed: list[IntArray] = field(default_factory=list)
    written: int = 0
    deleted: int = 0

    def check(self, aligned: Alignment) -> None:
        """Raise `ConflictError` if the write would change another fit's relationships, or lose a user's properties."""
        links, (old, annotated) = self.links, self._stored()
        self.had_none = np.bincount(old.sources, minlength=len(self.nodes.rows())) == 0
        if not len(old.sources):
            return
        new_keys, old_keys = (each.sources.astype(np.int64) << 32 | each.targets for each in (links, old))
        order = np.argsort(new_keys)
        found = IdIndex(new_keys[order]).find(old_keys)
        stays = found != ABSENT
        successors = order[found[stays]]
        same_rank = stays.copy()
        same_rank[stays] = links.ranks[successors] == old.ranks[stays]

        distances, errors = aligned.measure(old.sources, old.targets)
        equal = agree(gaps_between(old.distances[:, None], distances[:, None]), lambda: errors)
        # The same fit may have been written before under another property.
        if others := np.count_nonzero(~equal & ~(same_rank & np.isnan(old.distances))):
            raise ConflictError(
                f"{others:,} {self.relationship_type} relationships from these nodes belong to another fit."
                f" Choose another type, or replace them with --overwrite (overwrite=True). {FINISHING_ADVICE}"
            )
        if lost := np.count_nonzero(annotated & ~stays):
            raise ConflictError(
                f"{lost:,} {self.relationship_type} relationships that no longer hold have properties of yours."
                " Choose another type, or delete them with --overwrite (overwrite=True)."
            )
        in_place, distances = equal & same_rank, links.distances.copy()
        distances[order[found[in_place]]] = old.distances[in_place]
        self.links = replace(links, distances=distances)

    def progress(self) -> str:
        return f"{self.written:,} of {len(self.links.sources):,} {self.relationship_type} relationships"

    def merge_statement(self) -> str:
        names = {"type": quoted(self.relationship_type), "property": quoted(self.distance_property)}
        return statement("merge_generated", mark=MARK, **names, **same_ends(self.nodes.snapshot))

    def run(self) -> None:
        def count(batch: IntArray, counts: tuple[int, int]) -> None:
            self.committed.append(batch)
            self.written += counts[0]
            self.deleted += counts[1]

        title = f"Writing {self.relationship_type}"
        self.batches.run(title, self.rows, self._replace, count, writes=True, links_a_row=self._links_a_row)

    def take_back(self) -> None:
        """Delete the relationships that `run` gave to nodes that had none."""
        generated = Generated(self.nodes.by_id_alone(), self.relationship_type)

        def delete(batch: IntArray, transaction: neo4j.Transaction) -> int:
            return generated.delete(batch, transaction, annotated_too=False)

        if self.committed:
            rows, title = np.concatenate(self.committed), f"Taking back {self.relationship_type}"
            rows = rows[self.had_none[rows]]
            self.batches.total(title, rows, delete, writes=True, links_a_row=self._links_a_row)
            self.written -= int(np.isin(self.links.sources, rows).sum())
            self.committed.clear()

    @property
    def _links_a_row(self) -> int:
        return int(self.links.ranks.max(initial=1))

    def _stored(self) -> tuple[Links, BoolArray]:
        """Return the relationships that are there, and which of them have properties of the user's."""
        query = Generated(self.nodes, self.relationship_type).statement(
            "inspect", property=quoted(self.distance_property)
        )
        columns: list[list] = [[] for _ in range(5)]

        def note(batch: IntArray, record: neo4j.Record) -> None:
            for column, values in zip(columns, (batch[record[0]].tolist(), *record[1:]), strict=True):
                column.extend(values)

        def inspect(batch: IntArray, transaction: neo4j.Transaction) -> neo4j.Record:
            return self.nodes.ask(query, batch, transaction)

        if self.batches.database.has_ever_held(MARK):
            title = f"Checking {self.relationship_type}"
            self.batches.run(title, self.rows, inspect, note, writes=False, links_a_row=self._links_a_row)
        sources, targets, distances, ranks, annotated = columns
        node_ids = self.nodes.snapshot.node_ids
        numbers = pc.index_in(pa.array(targets, node_ids.type), node_ids).fill_null(ABSENT).to_numpy()
        links = Links(np.array(sources, int), numbers, np.array(distances, float), np.array(ranks, int))
        return links, np.array(annotated, bool)

    def _replace(self, batch: IntArray, transaction: neo4j.Transaction) -> tuple[int, int]:
        snapshot, links = self.nodes.snapshot, self.links
        # A batch is a run of `rows`, which hold every source, so its links are consecutive too.
        bounds = np.searchsorted(links.sources, np.append(batch, batch[-1] + 1).astype(links.sources.dtype))
        own = slice(bounds[0], bounds[-1])
        targets = snapshot.node_ids.take(links.targets[own]).to_numpy(zero_copy_only=False)
        kept = [" ".join(ids) for ids in np.split(targets, bounds[1:-1] - bounds[0])]
        generated = Generated(self.nodes, self.relationship_type)
        deleted = generated.delete(batch, transaction, annotated_too=self.overwrite, kept=kept)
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
