"""Find the nodes and relationships of a snapshot again, by row number, provided that they have not changed."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import neo4j
import numpy as np
import pyarrow as pa

from rgg_graph.adapters.neo4j.database import Database
from rgg_graph.adapters.neo4j.errors import GraphChangedError
from rgg_graph.adapters.neo4j.reading import Snapshot
from rgg_graph.adapters.neo4j.selection import MARK, any_of
from rgg_graph.core.arrays import IntArray
from rgg_graph.queries.cypher import quoted, statement


def _joined(ids: pa.Array, rows: IntArray) -> str:
    """The driver packs one long string far faster than many short ones."""
    return " ".join(ids.take(rows).to_numpy(zero_copy_only=False).tolist())


def node_parameters(snapshot: Snapshot, name: str, nodes: IntArray) -> dict[str, Any]:
    """Return the parameters that `Selection.same_node` needs for these node numbers."""
    keys = None if snapshot.selection.key_property is None else snapshot.graph.ids[nodes].tolist()
    return {name: _joined(snapshot.node_ids, nodes), f"{name}_keys": keys}


def same_ends(snapshot: Snapshot) -> dict[str, str]:
    """Return the parts of a statement that check its `source` and `target`."""
    return {f"same_{end}": snapshot.selection.same_node(end, f"{end}s") for end in ("source", "target")}


@dataclass(frozen=True)
class Elements(ABC):
    snapshot: Snapshot
    noun: ClassVar[str]

    @abstractmethod
    def rows(self) -> IntArray:
        """Return every row number."""

    @abstractmethod
    def match(self) -> str:
        """Return Cypher that binds `element` for each `row` of a batch, and ends within a WHERE."""

    @abstractmethod
    def parameters(self, rows: IntArray) -> dict[str, Any]:
        """Return the parameters of `match` for a batch."""

    @abstractmethod
    def describe(self, row: int) -> str:
        """Name an element in a message."""

    def plainly_lack(self, database: Database, name: str) -> bool:
        """Return True if a quick count shows that nothing has the property and nothing has gone."""
        return False

    def statement(self, name: str, **names: str) -> str:
        """Return a statement on the matched elements, with `names` quoted into it."""
        return statement(name, match=self.match(), mark=MARK, **{part: quoted(text) for part, text in names.items()})

    def ask(self, query: str, rows: IntArray, transaction: neo4j.Transaction, **parameters: Any) -> neo4j.Record:
        """Run a statement on a batch, and return its one record."""
        return transaction.run(query, self.parameters(rows) | parameters).single(strict=True)

    def count(self, query: str, rows: IntArray, transaction: neo4j.Transaction, **parameters: Any) -> int:
        """Run a statement that returns a count."""
        return self.ask(query, rows, transaction, **parameters)[0]

    def by_id_alone(self) -> Self:
        """Return the same elements, to be matched even if their nodes' labels or keys have changed."""
        selection = replace(self.snapshot.selection, labels=(), key_property=None)
        return replace(self, snapshot=replace(self.snapshot, selection=selection))

    def changed(self, row: int) -> GraphChangedError:
        return GraphChangedError(f"The {self.describe(row)} was deleted or changed after it was read.")


class Nodes(Elements):
    noun = "nodes"

    def rows(self) -> IntArray:
        return np.arange(self.snapshot.graph.node_count)

    def match(self) -> str:
        return statement("match_nodes", same_node=self.snapshot.selection.same_node("element", "nodes"))

    def parameters(self, rows: IntArray) -> dict[str, Any]:
        return node_parameters(self.snapshot, "nodes", rows)

    def describe(self, row: int) -> str:
        return f"node {self.snapshot.graph.ids.item(row)!r}"


class Relationships(Elements):
    noun = "relationships"

    def rows(self) -> IntArray:
        return np.arange(0 if self.snapshot.selection.derived else len(self.snapshot.relationship_ids))

    def match(self) -> str:
        return statement("match_relationships", mark=MARK, **same_ends(self.snapshot))

    def parameters(self, rows: IntArray) -> dict[str, Any]:
        snapshot = self.snapshot
        return {
            "relationships": _joined(snapshot.relationship_ids, rows),
            "types": list(snapshot.types),
            **node_parameters(snapshot, "sources", snapshot.graph.sources[rows]),
            **node_parameters(snapshot, "targets", snapshot.graph.targets[rows]),
        }

    def describe(self, row: int) -> str:
        graph = self.snapshot.graph
        if self.snapshot.selection.key_property is None:
            return f"relationship {self.snapshot.relationship_ids[row].as_py()}"
        return f"relationship from {graph.ids.item(graph.sources[row])!r} to {graph.ids.item(graph.targets[row])!r}"

    def plainly_lack(self, database: Database, name: str) -> bool:
        query = statement("count_values", types=any_of(self.snapshot.types), property=quoted(name))
        ((relationships, values),) = database.rows(query)
        return values == 0 and relationships >= len(self.snapshot.relationship_ids)
