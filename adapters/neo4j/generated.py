"""The relationships that we create. They carry our mark, and only those that do are ever changed."""

from dataclasses import dataclass, field
from functools import cached_property

import neo4j
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.neo4j.alignment import Alignment
from rgg_graph.adapters.neo4j.batches import Batches
from rgg_graph.adapters.neo4j.elements import Elements, Nodes, node_parameters, same_ends
from rgg_graph.adapters.neo4j.equality import Rule, agree, gaps_between, mostly_within_errors, within_errors
from rgg_graph.adapters.neo4j.errors import ConflictError, GraphChangedError
from rgg_graph.adapters.neo4j.properties import FINISHING_ADVICE
from rgg_graph.adapters.neo4j.rankings import Links, Ranking
from rgg_graph.adapters.neo4j.selection import MARK, MARK_VERSION
from rgg_graph.core.arrays import BoolArray, IntArray
from rgg_graph.core.ids import ABSENT, IdIndex
from rgg_graph.queries.cypher import quoted, statement
from rgg_graph.queries.latent_graph import ranks_within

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


def merge_statement(nodes: Nodes, relationship_type: str, value_property: str) -> str:
    names = {"type": quoted(relationship_type), "property": quoted(value_property)}
    return statement("merge_generated", mark=MARK, **names, **same_ends(nodes.snapshot))


@dataclass
class GeneratedWrite:
    """Each node's set is replaced within one transaction, and relationships that stay keep their identity.

    Attributes:
        links: The relationships to write, by source and rank.
        rows: The nodes whose sets are replaced.
        overwrite: Whether those with properties of the user's may be deleted.
        is_live: Whether a link is passed over, and counted as `missed`, if an end has changed since the read.
    """

    batches: Batches
    nodes: Nodes
    ranking: Ranking
    links: Links
    rows: IntArray
    overwrite: bool
    is_live: bool
    committed: list[IntArray] = field(default_factory=list)
    written: int = 0
    deleted: int = 0
    missed: int = 0

    def plan(self, aligned: Alignment, rule: Rule, earlier: Alignment | None) -> None:
        """Compare with what is stored, changing nothing. `earlier` is the fit that an update goes on from.

        Raises:
            ConflictError: The write would change another fit's relationships, or lose a user's properties.
        """
        if rule is Rule.FILL:
            self._keep_equal_values(aligned)
        elif rule is Rule.FOLLOW and earlier:
            moved = self._moved(aligned, earlier)
            self.rows, self.links = self.rows[moved[self.rows]], self.links.take(moved[self.links.sources])
        if not self.overwrite:
            old, annotated = self.stored
            going = np.isin(old.sources, self.rows) & (_positions(old, self.links) == ABSENT)
            if lost := np.count_nonzero(annotated & going):
                raise ConflictError(
                    f"{lost:,} {self.relationship_type} relationships that no longer hold have properties of yours."
                    " Choose another type, or delete them with --overwrite (overwrite=True)."
                )

    def came_from(self, earlier: Alignment) -> bool:
        """Return whether the stored relationships hold the values of that fit."""
        old, _ = self.stored
        return mostly_within_errors(old.values, *self.ranking.measure(earlier, old))

    @property
    def relationship_type(self) -> str:
        return self.ranking.relationship_type

    def progress(self) -> str:
        return f"{self.written:,} of {len(self.links.sources):,} {self.relationship_type} relationships"

    def run(self) -> None:
        def count(batch: IntArray, counts: tuple[int, int, int]) -> None:
            self.committed.append(batch)
            self.written += counts[0]
            self.deleted += counts[1]
            self.missed += counts[2]

        title = f"Writing {self.relationship_type}"
        self.batches.run(title, self.rows, self._replace, count, writes=True, links_a_row=self._links_a_row)

    def take_back(self) -> None:
        """Delete the relationships that `run` gave to nodes that had none."""
        generated = Generated(self.nodes.by_id_alone(), self.relationship_type)

        def delete(batch: IntArray, transaction: neo4j.Transaction) -> int:
            return generated.delete(batch, transaction, annotated_too=False)

        if self.committed:
            rows, title = np.concatenate(self.committed), f"Taking back {self.relationship_type}"
            rows = np.setdiff1d(rows, self.stored[0].sources)
            self.batches.total(title, rows, delete, writes=True, links_a_row=self._links_a_row)
            self.written -= int(np.isin(self.links.sources, rows).sum())
            self.committed.clear()

    @property
    def _links_a_row(self) -> int:
        return int(self.links.ranks.max(initial=1))

    @cached_property
    def stored(self) -> tuple[Links, BoolArray]:
        """The relationships that were there, by source and rank, and which of them have properties of the user's."""
        query = Generated(self.nodes, self.relationship_type).statement(
            "inspect", property=quoted(self.ranking.value_property)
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
        sources, targets, values, ranks, annotated = columns
        node_ids = self.nodes.snapshot.node_ids
        numbers = pc.index_in(pa.array(targets, node_ids.type), node_ids).fill_null(ABSENT).to_numpy()
        links = Links(np.array(sources, int), numbers, np.array(values, float), np.array(ranks, int))
        order = np.lexsort((links.ranks, links.sources))
        return links.take(order), np.array(annotated, bool)[order]

    def _keep_equal_values(self, aligned: Alignment) -> None:
        """Refuse the relationships of another fit, and leave the values of this one as they are."""
        links, (old, _) = self.links, self.stored
        found = _positions(old, links)
        same_rank = np.append(links.ranks, ABSENT)[found] == old.ranks
        values, errors = self.ranking.measure(aligned, old)
        equal = agree(gaps_between(old.values[:, None], values[:, None]), lambda: errors)
        # The same fit may have been written before under another property.
        if others := np.count_nonzero(~equal & ~(same_rank & np.isnan(old.values))):
            raise ConflictError(
                f"{others:,} {self.relationship_type} relationships from these nodes belong to another fit."
                f" Choose another type, or replace them with --overwrite (overwrite=True). {FINISHING_ADVICE}"
            )
        links.values[found[equal & same_rank]] = old.values[equal & same_rank]

    def _moved(self, aligned: Alignment, earlier: Alignment) -> BoolArray:
        """Mark the nodes whose sets lack a new node, or are off by more than an error in a value or in a rank."""
        links, (old, _), count = self.links, self.stored, len(aligned.nodes)
        sizes = np.bincount(links.sources, minlength=count)
        moved = sizes != np.bincount(old.sources, minlength=count)
        is_new = np.isin(links.targets, earlier.covered_nodes, invert=True)
        moved[links.sources[is_new & (_positions(links, old) == ABSENT)]] = True
        old = old.take(~moved[old.sources])
        rivals = links.take((np.cumsum(sizes) - sizes)[old.sources] + ranks_within(old.sources))
        values, errors = self.ranking.measure(aligned, old)
        holds = within_errors(old.values, values, errors) & within_errors(rivals.values, values, errors)
        moved[old.sources[~(holds & (old.ranks == rivals.ranks) & self.ranking.allows(aligned, old))]] = True
        return moved

    def _replace(self, batch: IntArray, transaction: neo4j.Transaction) -> tuple[int, int, int]:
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
            "values": links.values[own].tolist(),
            "ranks": links.ranks[own].tolist(),
            "version": MARK_VERSION,
        }
        query = merge_statement(self.nodes, self.relationship_type, self.ranking.value_property)
        (merged,) = transaction.run(query, parameters).single(strict=True)
        if merged != len(targets) and not self.is_live:
            raise GraphChangedError("A node was deleted or changed after it was read.")
        return merged, deleted, len(targets) - merged


def _positions(links: Links, among: Links) -> IntArray:
    """Return where each pair of `links` stands in `among`, or ABSENT."""
    wanted, keys = (each.sources.astype(np.int64) << 32 | each.targets for each in (links, among))
    order = np.argsort(keys)
    return np.append(order, ABSENT)[IdIndex(keys[order]).find(wanted)]
