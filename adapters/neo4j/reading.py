"""Read the selection into NumPy form, and keep what is needed to find each element again."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial

import neo4j
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.columns import listed
from rgg_graph.adapters.neo4j.database import Database
from rgg_graph.adapters.neo4j.errors import DatabaseError, TransactionMemoryError
from rgg_graph.adapters.neo4j.selection import Selection
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph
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
    """

    selection: Selection
    graph: Graph
    node_ids: pa.Array
    relationship_ids: pa.Array
    types: tuple[str, ...]


@dataclass
class _Records:
    """Each node's key by its element id, and the element ids of the edges, in runs that share a source."""

    keys: dict[str, Hashable] = field(default_factory=dict)
    sources: list[str] = field(default_factory=list)
    edge_counts: list[IntArray] = field(default_factory=list)
    relationships: list[pa.Array] = field(default_factory=list)
    targets: list[pa.Array] = field(default_factory=list)
    types: set[str] = field(default_factory=set)

    def add_edges(self, texts: list[str]) -> None:
        """Take a text for each source: "relationship target relationship target "."""
        words = pc.split_pattern(pc.binary_slice(pa.array(texts, pa.large_binary()), 0, -1), " ")
        counts, odd = np.divmod(pc.list_value_length(words).to_numpy(), 2)
        if odd.any():
            raise DatabaseError("This server's element ids hold spaces, which rgg-graph cannot read.")
        self.edge_counts.append(counts)
        ids = words.flatten().view(pa.large_string())
        self.relationships.append(ids.take(np.arange(0, len(ids), 2)))
        self.targets.append(ids.take(np.arange(1, len(ids), 2)))


def read_snapshot(database: Database, selection: Selection) -> Snapshot:
    """Read a resolved selection."""
    records = _fetch_within_memory(database, selection)
    element_ids = list(records.keys)
    names = element_ids if selection.key_property is None else _checked_keys(database, selection, records.keys)
    nodes = pa.array(element_ids, pa.large_string())
    relationships, sources, targets = _numbered_edges(records, nodes, selection.derived)
    pa.default_memory_pool().release_unused()  # or Arrow keeps twice what it holds, all through the fit
    graph = Graph.from_numbered(names, sources, targets)
    by_number = nodes.take(np.argsort(graph.numbers(names)))
    return Snapshot(selection, graph, by_number, relationships, selection.types or tuple(sorted(records.types)))


def _fetch_within_memory(database: Database, selection: Selection) -> _Records:
    name = "read_selection" if selection.query is None else "read_query"
    try:
        return database.transact(partial(_fetch, selection, name))
    except TransactionMemoryError:
        return database.transact(partial(_fetch, selection, f"{name}_singly"))
    except DatabaseError as error:
        if selection.query and getattr(error.__cause__, "code", "").endswith(("SyntaxError", "TypeError")):
            raise InputError(f"{error}\nThe query must return nodes or relationships themselves, not ids.") from error
        raise


def _fetch(selection: Selection, name: str, transaction: neo4j.Transaction) -> _Records:
    records = _Records()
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


def _numbered_edges(records: _Records, nodes: pa.Array, derived: bool) -> tuple[pa.Array, IntArray, IntArray]:
    def positions(ids: pa.Array) -> IntArray:
        return pc.index_in(ids, nodes).fill_null(-1).to_numpy()

    sources = np.repeat(positions(pa.array(records.sources, nodes.type)), np.concatenate(records.edge_counts))
    targets = positions(pa.chunked_array(records.targets))
    records.targets.clear()
    relationships = pa.concat_arrays(records.relationships)
    records.relationships.clear()
    # A read is no snapshot: a relationship may come twice, or end at a node created behind the scan.
    kept = np.flatnonzero(targets >= 0)
    if not derived:
        codes = relationships.dictionary_encode().indices.to_numpy()
        kept = kept[np.sort(np.unique(codes[kept], return_index=True)[1])]
    return relationships.take(kept), sources[kept], targets[kept]


def _checked_keys(database: Database, selection: Selection, keys: dict[str, Hashable]) -> list[Hashable]:
    name = selection.key_property
    advice = "" if selection.labels or selection.query else " Choose the nodes with --label (node_labels=)."
    unfit = [node for node, key in keys.items() if type(key) not in (int, str)]
    if unfit:
        labels, properties = next(iter(database.rows(statement("node_properties"), node=unfit[0])), ([], []))
        raise InputError(
            f"{len(unfit):,} of {len(keys):,} nodes have no text or integer in the key property {name!r}."
            f"\nOne has the labels [{listed(labels)}] and the properties [{listed(sorted(properties))}].{advice}"
        )
    if len(set(keys.values())) < len(keys):
        ((key, count),) = Counter(keys.values()).most_common(1)
        raise InputError(f"The key property {name!r} must be unique, but {count:,} nodes have {key!r}.{advice}")
    return list(keys.values())
