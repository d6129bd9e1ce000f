"""Find nodes and relationships again, by row number. Those of a snapshot are found only if they have not changed."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import neo4j
import numpy as np
import pyarrow as pa

from rgg_graph.adapters.neo4j.errors import GraphChangedError
from rgg_graph.adapters.neo4j.reading import Snapshot
from rgg_graph.adapters.neo4j.selection import MARK, any_of
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.graph import ENDS
from rgg_graph.queries.cypher import quoted, statement


def joined(ids: pa.Array, rows: IntArray) -> str:
    """The driver packs one long string far faster than many short ones."""
    return " ".join(ids.take(rows).to_numpy(zero_copy_only=False).tolist())


def node_parameters(snapshot: Snapshot, name: str, nodes: IntArray) -> dict[str, Any]:
    """Return the parameters that `_same_node` needs for these node numbers."""
    known = {f"{name}_keys": snapshot.keys, f"{name}_labels": snapshot.key_labels}
    lists = {parameter: values[nodes].tolist() for parameter, values in known.items() if values is not None}
    return {name: joined(snapshot.node_ids, nodes), **lists}


def _same_node(snapshot: Snapshot, variable: str, ids: str) -> str:
    """Return the condition that `variable` is still the node that was read as `ids[row]`."""
    selection = snapshot.selection
    conditions = [f"elementId({variable}) = {ids}[row]"]
    if selection.labels:
        conditions.append(f"{variable}{any_of(selection.labels)}")
    if selection.key_property is not None:
        # coalesce hides the key from the planner, which would go by its index and then walk a hub for each row.
        conditions.append(f"coalesce({variable}.{quoted(selection.key_property)}) = ${ids}_keys[row]")
    if snapshot.key_labels is not None:
        conditions.append(f"${ids}_labels[row] IN {statement('labels_of', node=variable)}")
    return " AND ".join(conditions)


def same_ends(snapshot: Snapshot) -> dict[str, str]:
    """Return the parts of a statement that check its `source` and `target`."""
    return {f"same_{end}": _same_node(snapshot, end, f"{end}s") for end in ENDS}


class Elements(ABC):
    @abstractmethod
    def rows(self) -> IntArray:
        """Return every row number."""

    @abstractmethod
    def match(self) -> str:
        """Return Cypher that binds `element` for each `row` of a batch, and ends within a WHERE."""

    @abstractmethod
    def parameters(self, rows: IntArray) -> dict[str, Any]:
        """Return the parameters of `match` for a batch."""

    def statement(self, name: str, **parts: str) -> str:
        """Return a statement on the matched elements. The other `parts` are Cypher, their names quoted."""
        return statement(name, match=self.match(), mark=MARK, **parts)

    def ask(self, query: str, rows: IntArray, transaction: neo4j.Transaction, **parameters: Any) -> neo4j.Record:
        """Run a statement on a batch, and return its one record."""
        return transaction.run(query, self.parameters(rows) | parameters).single(strict=True)

    def count(self, query: str, rows: IntArray, transaction: neo4j.Transaction, **parameters: Any) -> int:
        """Run a statement that returns a count."""
        return self.ask(query, rows, transaction, **parameters)[0]


@dataclass(frozen=True)
class Listed(Elements):
    """Elements known by their element ids alone. `pattern` binds `element` to a node or to a relationship."""

    pattern: str
    ids: pa.Array

    def rows(self) -> IntArray:
        return np.arange(len(self.ids))

    def match(self) -> str:
        return statement("match_listed", pattern=self.pattern)

    def parameters(self, rows: IntArray) -> dict[str, Any]:
        return {"ids": joined(self.ids, rows)}


@dataclass(frozen=True)
class ReadElements(Elements):
    """The nodes or the relationships of a snapshot."""

    snapshot: Snapshot
    noun: ClassVar[str]

    @abstractmethod
    def describe(self, row: int) -> str:
        """Name an element in a message."""

    def by_id_alone(self) -> Self:
        """Return the same elements, to be matched even if their nodes' labels or keys have changed."""
        selection = replace(self.snapshot.selection, labels=(), key_property=None)
        return replace(self, snapshot=replace(self.snapshot, selection=selection, keys=None, key_labels=None))

    def changed(self, row: int) -> GraphChangedError:
        return GraphChangedError(f"The {self.describe(row)} was deleted or changed after it was read.")


class Nodes(ReadElements):
    noun = "nodes"

    def rows(self) -> IntArray:
        return np.arange(self.snapshot.graph.node_count)

    def match(self) -> str:
        return statement("match_nodes", same_node=_same_node(self.snapshot, "element", "nodes"))

    def parameters(self, rows: IntArray) -> dict[str, Any]:
        return node_parameters(self.snapshot, "nodes", rows)

    def describe(self, row: int) -> str:
        return f"node {self.snapshot.graph.ids.item(row)!r}"


class Relationships(ReadElements):
    noun = "relationships"

    def rows(self) -> IntArray:
        return np.arange(0 if self.snapshot.selection.derived else len(self.snapshot.relationship_ids))

    def match(self) -> str:
        return statement("match_relationships", mark=MARK, **same_ends(self.snapshot))

    def parameters(self, rows: IntArray) -> dict[str, Any]:
        snapshot = self.snapshot
        return {
            "relationships": joined(snapshot.relationship_ids, rows),
            "types": list(snapshot.types),
            **node_parameters(snapshot, "sources", snapshot.graph.sources[rows]),
            **node_parameters(snapshot, "targets", snapshot.graph.targets[rows]),
        }

    def describe(self, row: int) -> str:
        graph = self.snapshot.graph
        if self.snapshot.selection.key_property is None:
            return f"relationship {self.snapshot.relationship_ids[row].as_py()}"
        return f"relationship from {graph.ids.item(graph.sources[row])!r} to {graph.ids.item(graph.targets[row])!r}"
