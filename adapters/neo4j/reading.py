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

# Records between two steps of the progress bar, and between two moves of their text into Arrow.
_RECORDS_A_BLOCK = 4096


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
    """Each node's key by its element id, and the edges as ids: relationship, target, relationship, target..."""

    keys: dict[str, Hashable] = field(default_factory=dict)
    sources: list[str] = field(default_factory=list)
    edge_counts: list[IntArray] = field(default_factory=list)
    words: list[pa.Array] = field(default_factory=list)
    types: set[str] = field(default_factory=set)

    def add_edges(self, texts: list[str]) -> None:
        """Take texts in which a space ends every id."""
        words = pc.split_pattern(pc.binary_slice(pa.array(texts, pa.large_binary()), 0, -1), " ")
        counts, odd = np.divmod(pc.list_value_length(words).to_numpy(), 2)
        if odd.any():
            raise DatabaseError("This server's element ids hold spaces, which rgg-graph cannot read.")
        self.edge_counts.append(counts)
        self.words.append(words.flatten().view(pa.large_string()))


def read_snapshot(database: Database, selection: Selection) -> Snapshot:
    """Read a resolved selection."""
    if selection.query is None:
        records = database.transact(partial(_fetch, selection, "read_selection"))
    else:
        records = _fetch_query(database, selection)
    element_ids = list(records.keys)
    names = element_ids if selection.key_property is None else _checked_keys(database, selection, records.keys)
    nodes = pa.array(element_ids, pa.large_string())
    relationships, sources, targets = _numbered_edges(records, nodes, selection.derived)
    graph = Graph.from_numbered(names, sources, targets)
    by_number = nodes.take(np.argsort(graph.numbers(names)))
    return Snapshot(selection, graph, by_number, relationships, selection.types or tuple(sorted(records.types)))


def _fetch_query(database: Database, selection: Selection) -> _Records:
    try:
        return database.transact(partial(_fetch, selection, "read_query"))
    except TransactionMemoryError:
        return database.transact(partial(_fetch, selection, "read_query_ungrouped"))
    except DatabaseError as error:
        if getattr(error.__cause__, "code", "").endswith(("Statement.SyntaxError", "Statement.TypeError")):
            raise InputError(f"{error}\nThe query must return nodes or relationships themselves, not ids.") from error
        raise


def _fetch(selection: Selection, name: str, transaction: neo4j.Transaction) -> _Records:
    records = _Records()
    texts: list[str] = []
    with stage("Reading from Neo4j") as advance:
        result = transaction.run(selection.statement(name), dict(selection.parameters))
        for count, (node, key, pieces, *types) in enumerate(result, 1):
            records.keys[node] = key
            records.types.update(*types)
            if text := "".join(pieces):  # a node without edges may come with one empty piece
                records.sources.append(node)
                texts.append(text)
            if count % _RECORDS_A_BLOCK == 0:
                records.add_edges(texts)
                texts.clear()
                advance(_RECORDS_A_BLOCK)
    records.add_edges(texts)
    return records


def _numbered_edges(records: _Records, nodes: pa.Array, derived: bool) -> tuple[pa.Array, IntArray, IntArray]:
    def every_other(first: int) -> pa.ChunkedArray:
        return pa.chunked_array([words.take(np.arange(first, len(words), 2)) for words in records.words])

    def positions(ids: pa.Array) -> IntArray:
        return pc.index_in(ids, nodes).fill_null(-1).to_numpy()

    sources = np.repeat(positions(pa.array(records.sources, nodes.type)), np.concatenate(records.edge_counts))
    targets = positions(every_other(1))
    relationships = every_other(0).combine_chunks()
    records.words.clear()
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
