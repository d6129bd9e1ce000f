"""What an earlier fit left beside the graph being written. Two fits differ in unit and frame, so they must not mix."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.columns import listed
from rgg_graph.adapters.neo4j.batches import Batches
from rgg_graph.adapters.neo4j.elements import Listed, Relationships
from rgg_graph.adapters.neo4j.errors import ConflictError
from rgg_graph.adapters.neo4j.generated import Generated
from rgg_graph.adapters.neo4j.keys import labels_of
from rgg_graph.adapters.neo4j.points import RADIUS_SUFFIX, SERVER_METRES_A_KM
from rgg_graph.adapters.neo4j.properties import LENGTH, Property
from rgg_graph.adapters.neo4j.reading import Snapshot
from rgg_graph.adapters.neo4j.removal import Deletion
from rgg_graph.adapters.neo4j.selection import MARK, any_of
from rgg_graph.adapters.neo4j.shared_fits import ROUNDING, Held, types_sharing_a_fit
from rgg_graph.core.arrays import IntArray
from rgg_graph.queries.cypher import quoted, statement

Policy: TypeAlias = Literal["stop", "keep", "remove"]

_NODE, _RELATIONSHIP = "(element)", "()-[element]->()"


@dataclass(frozen=True, eq=False)
class Leftover:
    description: str
    deletion: Deletion


@dataclass(frozen=True, eq=False)
class Surroundings:
    """Where a fit that overlapped this one may reach, beyond the `edges` and `nodes` of the snapshot that it writes.

    That is relationships of the same types, and nodes that have one or share a label with ours. The same names on
    other types and labels are a fit of their own, unless the distances to `overwrite` are a part of it.
    Generated relationships with properties of the user's are deleted only if `annotated_too`.
    """

    batches: Batches
    snapshot: Snapshot
    edges: IntArray
    nodes: IntArray
    distance_property: str
    overwrite: bool
    annotated_too: bool = True

    def of_values(self, target: Property, held: int) -> Iterator[Leftover]:
        """`held` is the number of values that a fit could have written to the part that is being written."""
        if target.plainly_absent:
            return
        ours = target.form.holds(target.name)
        if isinstance(target.elements, Relationships):
            pattern, where = _RELATIONSHIP, f"{listed(self._types)} relationships"
            ids = self._other_relationships(ours, held)
        else:
            pattern, where = _NODE, "nodes"
            ids, _ = self._other_nodes(statement("nodes_with_values", ours=ours))
        if len(ids):
            elements = Listed(pattern, ids)
            deletion = Deletion.of_values(target, elements, elements.rows())
            yield Leftover(f"{len(ids):,} values of {target.name!r} on other {where}", deletion)

    def of_generated(self, relationship_type: str) -> Iterator[Leftover]:
        """Those that start at other nodes."""
        ids, count = self._other_nodes(self._sources_of(relationship_type))
        if count:
            description = f"{count:,} {relationship_type} relationships from other nodes"
            yield Leftover(description, self._deletion(ids, relationship_type, count))

    def of_unnamed_nearest(self, named: str | None) -> Iterator[Leftover]:
        """Those of any other type, if they repeat the distances that are about to be replaced."""
        database, types = self.batches.database, any_of(self.snapshot.types)
        query = statement("nearest_of_stored_fit", types=types, property=quoted(self.distance_property), mark=MARK)
        for (name,) in database.rows(query, rounding=ROUNDING, named=named) if database.has_ever_held(MARK) else ():
            ids, counts = self._counted(self._sources_of(name))
            yield Leftover(f"{counts.sum():,} {name} relationships", self._deletion(ids, name, int(counts.sum())))

    @cached_property
    def _types(self) -> tuple[str, ...]:
        own, database = self.snapshot.types, self.batches.database
        if not (own and self.overwrite and database.has_ever_held(self.distance_property)):
            return own
        parts = {"property": quoted(self.distance_property), "ours": LENGTH.holds(self.distance_property), "mark": MARK}
        others = [name for (name,) in database.rows(statement("relationship_types")) if name not in own]
        holders = statement("relationships_with_values", types=any_of(others), **parts)
        if not others or not database.rows(f"{holders}\nRETURN 1 LIMIT 1"):
            return own
        query = statement("distances_by_types", weight=self.snapshot.selection.stored_weight("element"), **parts)
        rows = database.rows(query, rounding=ROUNDING, metres=SERVER_METRES_A_KM, suffix=RADIUS_SUFFIX)
        groups = [Held(set(types), *figures) for types, *figures in rows]
        return (*own, *sorted(types_sharing_a_fit(set(own), groups)))

    @cached_property
    def _labels(self) -> list[str]:
        labels = labels_of(self.batches.database, self.snapshot.node_ids.take(self.nodes).to_pylist())
        return list(set().union(*labels.values()))

    def _other_relationships(self, ours: str, held: int) -> pa.Array:
        database, written = self.batches.database, self.snapshot.relationship_ids
        holders = statement("relationships_with_values", types=any_of(self._types), ours=ours, mark=MARK)
        ((count,),) = database.rows(f"{holders}\nRETURN count(*)")
        rows = database.rows(f"{holders}\nRETURN elementId(element)") if count > held else []
        ids = pa.array([element for (element,) in rows], written.type)
        return ids.filter(pc.invert(pc.is_in(ids, written.take(self.edges))))

    def _other_nodes(self, holders: str) -> tuple[pa.Array, int]:
        """Return the nodes around ours among those that `holders` finds, and how much they hold."""
        ids, counts = self._counted(holders)
        outside = np.flatnonzero(pc.invert(pc.is_in(ids, self.snapshot.node_ids.take(self.nodes))))
        elements, near = Listed(_NODE, ids), [outside[:0]]
        if len(outside):
            query = elements.statement("related_nodes", labels=statement("labels_of", node="element"))
            parameters = {"labels": self._labels, "types": list(self._types)}
            self.batches.run(
                "Checking other nodes",
                outside,
                lambda batch, transaction: elements.ask(query, batch, transaction, **parameters),
                lambda batch, record: near.append(batch[record[0]]),
                writes=False,
            )
        rows = np.concatenate(near)
        return ids.take(rows), int(counts[rows].sum())

    def _counted(self, holders: str) -> tuple[pa.Array, IntArray]:
        rows = self.batches.database.rows(holders)
        return pa.array([row[0] for row in rows], self.snapshot.node_ids.type), np.array([row[1] for row in rows], int)

    def _sources_of(self, relationship_type: str) -> str:
        return statement("nodes_with_generated", type=quoted(relationship_type), mark=MARK)

    def _deletion(self, sources: pa.Array, relationship_type: str, count: int) -> Deletion:
        generated = Generated(Listed(_NODE, sources), relationship_type)
        return Deletion.of_generated(self.batches, generated, count, self.annotated_too)


def refuse(leftovers: list[Leftover]) -> None:
    """Raise `ConflictError` if there are any."""
    if leftovers:
        found = "; ".join(leftover.description for leftover in leftovers)
        raise ConflictError(
            f"An earlier fit would stay beside this one, in another unit and frame: {found}."
            " Choose other names, or pass --leftovers remove or --leftovers keep (leftovers=)."
        )
