"""Find a result's nodes and edges in a read of the database, and refuse a result of another graph.

Ids only propose a match, since most graphs number their nodes from 0 or 1. The edges decide.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rgg_graph.adapters.neo4j.errors import GraphChangedError
from rgg_graph.adapters.neo4j.reading import Snapshot
from rgg_graph.core.arrays import BoolArray, IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph, edge_ends, pair_keys
from rgg_graph.core.ids import ABSENT, distinct_ids, id_array

# The share of the smaller graph's edges, beyond chance, that the other must have. Two draws from one geometry share
# about half.
_LEAST_AGREEMENT = 2 / 3
# Fewer shared edges than this, beyond chance, prove nothing.
_FEWEST_SHARED = 4
# A node that has kept less than this share of its neighbours is taken for another node with the same key.
_LEAST_NEIGHBOURS_KEPT = 0.25


@dataclass(frozen=True, eq=False)
class _Match:
    """For each stored node and edge its number in the fitted graph, or ABSENT; and the distinct edges they share."""

    nodes: IntArray
    edges: IntArray
    shared: tuple[IntArray, IntArray]

    @classmethod
    def of(cls, stored: Graph, fitted: Graph, nodes: IntArray) -> "_Match":
        known, first = np.unique(pair_keys(fitted.sources, fitted.targets), return_index=True)
        pairs = pair_keys(nodes[stored.sources], nodes[stored.targets])  # negative if an end is ABSENT
        found = np.searchsorted(known, pairs).clip(max=len(known) - 1)
        edges = np.where(known[found] == pairs, first[found], ABSENT)
        met = np.zeros(len(fitted.sources), bool)
        met[edges[edges != ABSENT]] = True
        met &= fitted.sources != fitted.targets
        return cls(nodes, edges, (fitted.sources[met], fitted.targets[met]))

    @property
    def shared_count(self) -> int:
        return len(self.shared[0])


def match(snapshot: Snapshot, fitted: Graph) -> tuple[IntArray, IntArray]:
    """Return for each node and each edge of the snapshot its number in `fitted`, or ABSENT."""
    stored = snapshot.graph
    if fitted.no_edge is not None:  # each row is a relationship, whatever its weight was found to mean
        fitted = replace(fitted, no_edge=None)
    best = _Match.of(stored, fitted, fitted.find(stored.ids))
    if snapshot.keys is not None:
        _refuse_merged_keys(snapshot.keys, fitted)
    if best.shared_count == _edge_count(stored) == _edge_count(fitted):
        return best.nodes, best.edges  # a copy of this very graph
    if snapshot.keys is None:
        # After a delete, an element id may name another node; a key cannot.
        if 0 < best.shared_count < _edge_count(fitted):
            raise GraphChangedError(
                f"{_edge_count(fitted) - best.shared_count:,} of the result's edges are not in this graph any more, so"
                " its element ids cannot be trusted."
                "\nFit again; --key-property (key_property=) lets a result outlive such changes."
            )
    else:
        others = (_Match.of(stored, fitted, nodes) for nodes in _other_spellings(snapshot, snapshot.keys, fitted))
        best = max(best, *others, key=lambda proposal: proposal.shared_count)
    if not _is_same_graph(stored, fitted, best):
        raise InputError(_why_not(snapshot, fitted, best))
    trusted = _Match.of(stored, fitted, np.where(_kept_their_neighbours(stored, fitted, best), best.nodes, ABSENT))
    return trusted.nodes, trusted.edges


def match_by_id(snapshot: Snapshot, fitted: Graph) -> tuple[IntArray, IntArray]:
    """As `match`, for an earlier state of the same graph: ids are trusted, however much has changed."""
    found = _Match.of(snapshot.graph, fitted, fitted.find(snapshot.graph.ids))
    return found.nodes, found.edges


def _edge_count(graph: Graph) -> int:
    return graph.adjacency.nnz // 2


def _degrees(graph: Graph) -> IntArray:
    return np.diff(graph.adjacency.indptr)


def _texts(ids: np.ndarray) -> np.ndarray:
    return np.fromiter(map(str, ids.tolist()), object, len(ids))


def _refuse_merged_keys(keys: np.ndarray, fitted: Graph) -> None:
    """A file's ids are all text, so it holds the keys 1 and '1' as one node."""
    if keys.dtype == object and all(isinstance(node, str) for node in fitted.ids):
        numbers = {str(key) for key in keys if type(key) is int}
        if merged := numbers.intersection(keys, fitted.ids):
            raise InputError(
                f"The database has both {min(merged)} and {min(merged)!r} as keys, and the result one node for the two."
                "\nFit the database itself, or make those keys differ as text."
            )


def _other_spellings(snapshot: Snapshot, keys: np.ndarray, fitted: Graph) -> Iterator[IntArray]:
    """Propose matches of the keys as text: to the fitted ids, and to what follows their "User:" or "user_id:"."""
    keys, ids = _texts(keys), _texts(fitted.ids)
    yield _by_kind_and_key(snapshot, keys, fitted, np.zeros(len(ids), int), ids)
    # The name of a column for Neo4j's import tool holds a colon of its own.
    parts = [re.fullmatch(r"(?is)([^:]*:(?:START|END)_ID[^:]*|[^:]*):(.*)", node) for node in ids]
    if all(parts):
        bare = id_array(part[2] for part in parts if part)
        prefixes, kinds = distinct_ids(id_array(part[1] for part in parts if part))
        if len(set(bare)) == len(bare):
            yield _by_kind_and_key(snapshot, keys, fitted, np.zeros(len(ids), int), bare)
        elif len(prefixes) == 2:
            yield _by_kind_and_key(snapshot, keys, fitted, kinds, bare)


def _by_kind_and_key(snapshot: Snapshot, keys: np.ndarray, fitted: Graph, kinds: IntArray, ids: np.ndarray) -> IntArray:
    """Match nodes by key, each label to the kind of fitted node, 0 or 1, that has more of its edges."""
    stored = snapshot.graph
    spellings, codes = distinct_ids(np.concatenate([keys, ids]))
    stored_codes, fitted_codes = np.split(codes.astype(np.int64), [len(keys)])
    labels = np.zeros(len(keys), int) if snapshot.key_labels is None else distinct_ids(snapshot.key_labels)[1]
    stored_kinds = np.zeros(len(keys), int)
    if kinds.any():
        own, theirs = stored.adjacency.tocoo(), fitted.adjacency.tocoo()
        steps = stored_codes[own.row] << 32 | stored_codes[own.col]
        known = fitted_codes[theirs.row] << 32 | fitted_codes[theirs.col]
        votes = [np.isin(steps, known[kinds[theirs.row] == kind]) for kind in (0, 1)]
        stored_kinds = np.argmax([np.bincount(labels[own.row], vote, labels.max() + 1) for vote in votes], 0)[labels]
    numbers = np.full((2, len(spellings)), ABSENT)
    numbers[kinds, fitted_codes] = np.arange(len(ids))
    nodes = numbers[stored_kinds, stored_codes]
    if snapshot.key_labels is not None:  # only its edges can tell City 7 from Person 7
        nodes[_degrees(stored) == 0] = ABSENT
    # A result that has one node for two of ours is wrong about all their neighbours too.
    merged = np.bincount(nodes[nodes != ABSENT], minlength=1).max() > 1
    ambiguous = np.count_nonzero(numbers != ABSENT) < len(ids)
    return np.full(len(keys), ABSENT) if merged or ambiguous else nodes


def _is_same_graph(stored: Graph, fitted: Graph, found: _Match) -> bool:
    """Either graph may be a part of the other, and both may have changed a little."""
    if found.shared_count == _edge_count(stored) == _edge_count(fitted):
        return True
    if _edge_count(stored) <= _edge_count(fitted):
        smaller, larger, into = stored, fitted, found.nodes
    else:
        smaller, larger, into = fitted, stored, inverse(found.nodes, fitted.node_count)
    # What any graph of the same degrees would share: much, if it is dense or numbers its hubs first.
    degrees = np.where(into == ABSENT, 0.0, _degrees(larger)[into])
    sources, targets = edge_ends(smaller.adjacency)
    by_chance = np.minimum(1, degrees[sources] * degrees[targets] / max(larger.adjacency.nnz, 1)).sum()
    return found.shared_count - by_chance >= max(_FEWEST_SHARED, _LEAST_AGREEMENT * (len(sources) - by_chance))


def _kept_their_neighbours(stored: Graph, fitted: Graph, found: _Match) -> BoolArray:
    kept = np.bincount(np.concatenate(found.shared), minlength=fitted.node_count)[found.nodes]
    return kept >= _LEAST_NEIGHBOURS_KEPT * np.minimum(_degrees(stored), _degrees(fitted)[found.nodes])


def inverse(numbers: IntArray, count: int) -> IntArray:
    """Return where each of 0 to `count` - 1 stands in `numbers`, or ABSENT."""
    positions = np.full(count, ABSENT)
    present = np.flatnonzero(numbers != ABSENT)
    positions[numbers[present]] = present
    return positions


def _why_not(snapshot: Snapshot, fitted: Graph, found: _Match) -> str:
    stored = snapshot.graph
    ids = f"Its node ids are like {fitted.ids.item(0)!r} and the database's like {stored.ids.item(0)!r}"
    if found.shared_count:
        return (
            f"The result was fitted on another graph: of its {_edge_count(fitted):,} edges and the database's"
            f" {_edge_count(stored):,}, only {found.shared_count:,} are the same."
            f"\n{ids}. Check --key-property, --label and --type, or fit this graph."
        )
    if snapshot.key_labels is not None:
        return (
            f"The result has none of the database's edges. {ids}, as keys repeat across labels."
            "\nChoose the graph with --label and --type. A table of two kinds of node is fitted with --two-sided."
        )
    return f"The result has none of the database's edges. {ids}; choose them with --key-property (key_property=)."
