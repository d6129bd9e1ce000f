"""Read the selection into NumPy form, and keep what is needed to find each element again."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial

import neo4j
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.neo4j.database import Database
from rgg_graph.adapters.neo4j.errors import DatabaseError, TransactionMemoryError
from rgg_graph.adapters.neo4j.explanations import code_of
from rgg_graph.adapters.neo4j.keys import name_nodes
from rgg_graph.adapters.neo4j.selection import Selection, any_of
from rgg_graph.adapters.neo4j.user_query import NOT_IDS
from rgg_graph.adapters.neo4j.weights import with_read_weights
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph
from rgg_graph.core.ids import id_array
from rgg_graph.core.progress import stage
from rgg_graph.queries.cypher import statement

# Text is split this many nodes at a time, while the server prepares more.
_NODES_A_BLOCK = 4096


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One read of the database.

    Attributes:
        node_ids: Element ids, by the graph's node numbers.
        relationship_ids: Element ids, in the order of the graph's edges; empty text for a derived edge.
        types: The relationship types that were read.
        keys: Each node's value of the key property, if there is one.
        key_labels: Where keys repeat across labels, the label within which each node's is unique.
    """

    selection: Selection
    graph: Graph
    node_ids: pa.Array
    relationship_ids: pa.Array
    types: tuple[str, ...]
    keys: np.ndarray | None
    key_labels: np.ndarray | None

    def is_source_of(self, graph: Graph) -> bool:
        """Return whether `graph` is this read's own, or a copy that only adds to it, as one with sides does."""
        own = self.graph
        return graph.ids is own.ids and graph.sources is own.sources and graph.targets is own.targets

    def has_lost_relationships(self, database: Database) -> bool:
        """Return True if the database's statistics already show that some of those that were read are gone."""
        ((_, relationships),) = database.rows(statement("count_totals", types=any_of(self.types)))
        return not self.selection.derived and relationships < len(self.relationship_ids)


@dataclass
class _Records:
    """Each node's key by its element id, and the element ids of the edges, in runs that share a source."""

    has_weights: bool
    keys: dict[str, Hashable] = field(default_factory=dict)
    sources: list[str] = field(default_factory=list)
    edge_counts: list[IntArray] = field(default_factory=list)
    relationships: list[pa.Array] = field(default_factory=list)
    targets: list[pa.Array] = field(default_factory=list)
    weights: list[pa.Array] = field(default_factory=list)
    types: set[str] = field(default_factory=set)

    def add_edges(self, texts: list[str]) -> None:
        """Take a text for each source: "relationship target " for each edge, or "relationship target weight "."""
        columns = [self.relationships, self.targets, *[self.weights] * self.has_weights]
        words = pc.split_pattern(pc.binary_slice(pa.array(texts, pa.large_binary()), 0, -1), " ")
        counts, odd = np.divmod(pc.list_value_length(words).to_numpy(), len(columns))
        if odd.any():
            raise DatabaseError("This server's element ids hold spaces, which rgg-graph cannot read.")
        self.edge_counts.append(counts)
        cells = words.flatten().view(pa.large_string())
        for first, column in enumerate(columns):
            column.append(cells.take(np.arange(first, len(cells), len(columns))))


def read_snapshot(database: Database, selection: Selection) -> Snapshot:
    """Read a resolved selection."""
    records = _fetch_within_memory(database, selection)
    keys, keyed = records.keys, selection.key_property is not None
    keys, names, labels = name_nodes(database, selection, keys) if keyed else (keys, list(keys), None)
    nodes = pa.array(list(keys), pa.large_string())
    relationships, sources, targets, kept = _numbered_edges(records, nodes, selection.derived)
    weights = pa.chunked_array(records.weights).take(kept) if records.has_weights else None
    records.weights.clear()
    graph = with_read_weights(database, selection, Graph.from_numbered(names, sources, targets), weights, relationships)
    del weights
    pa.default_memory_pool().release_unused()  # or Arrow keeps twice what it holds, all through the fit
    order = np.argsort(graph.numbers(names))
    return Snapshot(
        selection,
        graph,
        nodes.take(order),
        relationships,
        selection.types or tuple(sorted(records.types)),
        id_array(keys.values())[order] if keyed else None,
        None if labels is None else id_array(labels)[order],
    )


def _fetch_within_memory(database: Database, selection: Selection) -> _Records:
    name = "read_selection" if selection.query is None else "read_query"
    try:
        return database.transact(partial(_fetch, selection, name), can_shrink=True)
    except TransactionMemoryError:
        return database.transact(partial(_fetch, selection, f"{name}_singly"))
    except DatabaseError as error:
        if selection.query and code_of(error.__cause__).endswith(("SyntaxError", "TypeError")):
            raise InputError(f"{error}\n{NOT_IDS}") from error
        raise


def _fetch(selection: Selection, name: str, transaction: neo4j.Transaction) -> _Records:
    records = _Records(bool(selection.weight_names))
    texts: list[str] = []
    with stage("Reading from Neo4j") as advance:
        for entries, types in transaction.run(selection.statement(name), dict(selection.parameters)):
            records.types.update(types)
            for node, key, pieces in entries:
                records.keys[node] = key
                if text := "".join(pieces):  # a node without edges may come with one empty piece
                    records.sources.append(node)
                    texts.append(text)
            if len(texts) >= _NODES_A_BLOCK:
                advance(len(texts))
                records.add_edges(texts)
                texts.clear()
    records.add_edges(texts)
    return records


def _numbered_edges(records: _Records, nodes: pa.Array, derived: bool) -> tuple[pa.Array, IntArray, IntArray, IntArray]:
    """Return the edges' element ids and ends, and their positions among those that were fetched."""

    def positions(ids: pa.Array) -> IntArray:
        return pc.index_in(ids, nodes).fill_null(-1).to_numpy()

    sources = np.repeat(positions(pa.array(records.sources, nodes.type)), np.concatenate(records.edge_counts))
    targets = positions(pa.chunked_array(records.targets))
    records.targets.clear()
    relationships = pa.concat_arrays(records.relationships)
    records.relationships.clear()
    # A read is no snapshot: a relationship may come twice, or at a node that was created or deleted meanwhile.
    kept = np.flatnonzero((sources >= 0) & (targets >= 0))
    if not derived:
        codes = relationships.dictionary_encode().indices.to_numpy()
        kept = kept[np.sort(np.unique(codes[kept], return_index=True)[1])]
    return relationships.take(kept), sources[kept], targets[kept], kept
