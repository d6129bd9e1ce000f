"""How a graph differs from what it was."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import IntArray
from rgg_graph.core.graph import Graph, simple_adjacency
from rgg_graph.core.ids import ABSENT
from rgg_graph.core.report import Evidence
from rgg_graph.fitting.afresh import Parts


class Changes(NamedTuple):
    """The nodes and the edges that two graphs share.

    Attributes:
        earlier: Each new node's old number, or ABSENT.
        later: Each old node's new number, or ABSENT.
        seen: The edges that are in both, and that the old fit saw, in the new numbers.
        lost: How many of its old edges each new node no longer has, to nodes that stayed.
        counts: Those of an `Update`.
    """

    earlier: IntArray
    later: IntArray
    seen: sparse.csr_array
    lost: IntArray
    counts: dict[str, int]


def changes(before: Parts, new: Graph, earlier: IntArray) -> Changes:
    """Compare the graphs, given each new node's `earlier` number."""
    stayed = np.flatnonzero(earlier != ABSENT)
    later = np.full(before.graph.node_count, ABSENT, np.int32)
    later[earlier[stayed]] = stayed
    sources, targets = (later[ends] for ends in before.graph.joined)
    rows = np.minimum(sources, targets) != ABSENT
    ends = sources[rows], targets[rows]
    old = simple_adjacency(new.node_count, *ends)
    kept = old * new.adjacency
    lost = np.diff(old.indptr) - np.diff(kept.indptr)
    reweighted, evidence = 0, before.report.evidence
    if evidence.weights != "absent" or evidence.directions or new.weights is not None:
        difference = _totals(new, new.joined, _values(new), evidence) != _totals(
            new, ends, _values(before.graph)[rows], evidence
        )
        reweighted = (kept * (difference + difference.T)).nnz // 2
    counts = {
        "nodes_added": new.node_count - len(stayed),
        "nodes_removed": len(later) - len(stayed),
        "edges_added": (new.adjacency.nnz - kept.nnz) // 2,
        "edges_removed": int(before.report.components.edges.sum()) - kept.nnz // 2,
        "weights_changed": reweighted,
    }
    if placed := before.geometry.placed:
        fitted = (np.arange(len(before.graph.sources)) < placed.first_row)[before.graph.edge_rows][rows]
        kept = kept * simple_adjacency(new.node_count, ends[0][fitted], ends[1][fitted])
    return Changes(earlier, later, kept, lost, counts)


def _values(graph: Graph) -> np.ndarray:
    weights = np.ones(len(graph.sources)) if graph.weights is None else graph.weights
    return np.nan_to_num(weights[graph.edge_rows], posinf=1e300, neginf=-1e300)


def _totals(graph: Graph, ends: tuple[IntArray, IntArray], values: np.ndarray, evidence: Evidence) -> sparse.csr_array:
    """Add up the rows of each edge, or of each way if directions count. Rounding hides the order of the rows."""
    ends = ends if evidence.directions else (np.minimum(*ends), np.maximum(*ends))
    totals = sparse.csr_array((values, ends), (graph.node_count, graph.node_count))
    totals.data = (totals.data.view(np.int64) + (1 << 11) >> 12 << 12).view(float)
    return totals
