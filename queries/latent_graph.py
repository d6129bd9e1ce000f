"""A graph that joins each node to those nearest in the hidden space. Its neighbourhoods are a query's candidates."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import TypeAlias

import igraph
import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.compiled import blocks, in_parallel
from rgg_graph.core.progress import stage

Measure: TypeAlias = Callable[[IntArray, IntArray], FloatArray]
# Takes candidates, as positions in the asked nodes and node numbers, and says which of them are a reason to go on.
# Its last argument is their hop count, if distances are hop counts and the shell tells it.
Inspect: TypeAlias = Callable[[IntArray, IntArray, int | None], BoolArray]

# Two steps over this many links reach a node's 10 nearest in up to five dimensions.
_LINKS = 14
# The tree may return neighbours this much too far, several times sooner; the second step makes up for it.
_TREE_SLACK = 1.0
# A sample of one node in 8 has links at most about 8 times as long, unless they cross a gap.
_THINNING = 8
_GAP = 12
# A hub keeps this many of its own edges, or two steps from each of its neighbours would be quadratic.
_MOST_OWN_EDGES = 32
# igraph returns Python lists at 40 bytes an entry, so ask for about this many at a time.
_ENTRIES_A_CALL = 300_000
# Up to this many candidates cost milliseconds, so whole components are taken and the answer is exact.
_FEW_CANDIDATES = 250_000


def ranks_within(groups: IntArray) -> IntArray:
    """Number the items of each run of equal `groups`, from 0."""
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    return np.arange(len(groups)) - np.repeat(starts, np.diff(starts, append=len(groups)))


class LatentGraph:
    """Links each node to its nearest in an embedding and along its short edges, never across components.

    Where a component's distances are hop counts, which are slow to find for far pairs and which no embedding follows,
    its links are just its own edges.

    Args:
        points: An embedding that follows `distances` at short range. Components may overlap and points coincide.
        component: Each node's component.
        hop_length: For each node, the length of an edge where distances are hop counts, and otherwise 0.
        edges: The distinct edges of the graph.
        distances: The estimated distance of pairs.
    """

    def __init__(
        self,
        points: FloatArray,
        component: IntArray,
        hop_length: FloatArray,
        edges: tuple[IntArray, IntArray],
        distances: Measure,
    ) -> None:
        self._distances = distances
        self._component_size = np.bincount(component)[component]
        self._span = float(np.linalg.norm(np.ptp(points, axis=0))) or 1.0
        # Jitter orders coincident points, which would otherwise all link to the same few of themselves.
        jitter = np.random.default_rng(0).uniform(0, 1e-9 * self._span, len(points))
        self._points = np.column_stack([points[:, 0] + jitter, points[:, 1:], 4 * self._span * component])
        self._tree = KDTree(self._points, leafsize=24, balanced_tree=False)
        # igraph's vertices follow the tree, so that near nodes are near in memory.
        self._node_at = self._tree.indices[np.argsort(component[self._tree.indices], kind="stable")].astype(np.int32)
        self._vertex_of = np.argsort(self._node_at).astype(np.int32)

        own, lengths = np.hstack([edges, edges[::-1]]), np.tile(distances(*edges), 2)
        self.hop_length = hop_length
        by_hops, nodes = self.hop_length > 0, np.arange(len(points), dtype=np.int32)
        near = self._nearest_among(nodes, self._tree)
        to_near = [nodes.repeat(near.shape[1]), near.ravel()]
        short = _short_edges(own, lengths, distances(nodes, np.where(by_hops, nodes, near[:, -1])))
        # A tour of each component, both ways, makes every node reachable.
        tour = np.stack([self._node_at[:-1], self._node_at[1:]])
        ends = np.hstack([to_near, short, *self._across_gaps(near[:, -1]), tour, tour[::-1]])
        kept = (ends[0] != ends[1]) & (component[ends[0]] == component[ends[1]]) & ~by_hops[ends[0]]
        ends = self._vertex_of[np.hstack([ends[:, kept], own[:, by_hops[own[0]]]])]
        links = sparse.csr_array((np.ones(ends.shape[1], bool), tuple(ends)), (len(points), len(points)))
        self._links = np.stack(links.nonzero())
        self._graph = _directed(len(points), self._links)
        self._most_hop_links = int(np.diff(links.indptr)[by_hops[self._node_at]].max(initial=0))

    def explore(self, nodes: IntArray, inspect: Inspect, enough: int | None = None) -> None:
        """Show `inspect` ever wider shells around each of `nodes`, until one holds no reason to go on.

        If any `enough` of the nodes at one hop count will do, a hub's other edges may be left out.
        """
        vertices = self._vertex_of[nodes]
        order, by_hops = np.argsort(vertices), self.hop_length[nodes] > 0
        unseen, everything = self._component_size[nodes] - 1, self.candidates(nodes) <= _FEW_CANDIDATES
        graph = self._graph if everything or enough is None else self._trimmed(enough + 1, len(nodes))
        # igraph starts each search afresh, so shells thicken to keep the work linear. Thin ones tell the hop count,
        # and are kept for that until they have cost as much as a search of the whole graph.
        thin_until = int(len(self._points) ** 0.5)
        for active, thin in ((order[~by_hops[order]], 0), (order[by_hops[order]], thin_until)):
            inner, outer = 1, (len(self._points) if everything else 1)
            while len(active := active[unseen[active] > 0]):
                going_on = np.zeros(len(nodes), bool)
                for rows, targets in self._shells(graph, vertices, active, inner, outer):
                    going_on[rows[inspect(rows, targets, outer if thin and inner == outer else None)]] = True
                    np.subtract.at(unseen, rows, 1)
                active, inner = active[going_on[active]], outer + 1
                outer = inner if outer < thin else max(inner, outer * 3 // 2)

    def distances(self, sources: IntArray, targets: IntArray, hops: int | None) -> FloatArray:
        """Return the estimated distances of a shell's pairs, without a search where their `hops` are known."""
        return self._distances(sources, targets) if hops is None else hops * self.hop_length[sources]

    def _trimmed(self, most: int, searches: int) -> igraph.Graph:
        """Return the graph with at most `most` links from a node where distances are hop counts, if that saves work."""
        if min(searches, self._most_hop_links) * (self._most_hop_links - most) < 10 * self._links.shape[1]:
            return self._graph
        kept = (ranks_within(self._links[0]) < most) | (self.hop_length[self._node_at[self._links[0]]] == 0)
        return _directed(len(self._points), self._links[:, kept])

    def _shells(
        self, graph: igraph.Graph, vertices: IntArray, rows: IntArray, inner: int, outer: int
    ) -> Iterator[tuple[IntArray, IntArray]]:
        """Yield the nodes from `inner` to `outer` links away from `vertices[rows]`, each with its row, in batches."""
        with stage("Searching neighbourhoods", len(rows)) as advance:
            start, step = 0, 4
            while len(batch := rows[start : start + step]):
                shells = graph.neighborhood(vertices[batch].tolist(), outer, "out", inner)
                sizes = np.fromiter(map(len, shells), np.int64, len(batch))
                yield (
                    batch.repeat(sizes),
                    self._node_at[np.fromiter(chain.from_iterable(shells), np.int64, sizes.sum())],
                )
                advance(len(batch))
                start, step = start + step, int(np.clip(step * _ENTRIES_A_CALL // (sizes.sum() + 1), 1, 4 * step))

    def candidates(self, nodes: IntArray) -> int:
        """Return the most candidates that a search around `nodes` could meet."""
        return int(self._component_size[nodes].sum()) - len(nodes)

    def count_within_chord(self, nodes: IntArray, chord: float) -> IntArray:
        """Count the other nodes of each node's component within `chord` of it in the embedding, if that is used."""
        counts, embedded = np.zeros(len(nodes), np.int64), np.flatnonzero(self.hop_length[nodes] == 0)

        def count(block: slice) -> None:
            points = self._points[nodes[embedded[block]]]
            found = self._tree.query_ball_point(points, min(chord, 2 * self._span), return_length=True)
            counts[embedded[block]] = found - 1

        in_parallel(count, blocks(len(embedded), 1000))
        return counts

    def chords(self, sources: IntArray, targets: IntArray) -> FloatArray:
        """Return the distance of each pair in the embedding."""
        steps = self._points.take(sources, axis=0) - self._points.take(targets, axis=0)
        return np.sqrt(np.einsum("ij,ij->i", steps, steps))

    def _nearest_among(self, nodes: IntArray, tree: KDTree) -> IntArray:
        """Return shape (nodes, links + 1), nearest first. A node itself fills in where its component runs out."""
        near = np.empty((len(nodes), _LINKS + 1), np.int32)

        def find(block: slice) -> None:
            rows = tree.indices[block]
            _, found = tree.query(tree.data[rows], _LINKS + 1, _TREE_SLACK, 2, 3.9 * self._span)
            near[rows] = nodes[np.where(found < len(nodes), found, rows[:, None])]

        in_parallel(find, blocks(len(nodes), 1000))
        return near

    def _across_gaps(self, farthest: IntArray) -> Iterator[IntArray]:
        """Yield links out of tight clumps, whose nodes link only to each other, from ever thinner samples."""
        nodes, farthest = self._node_at, farthest[self._node_at]
        while len(nodes := nodes[::_THINNING]) > 1:
            near = self._nearest_among(nodes, KDTree(self._points[nodes]))
            ends = np.stack([nodes.repeat(near.shape[1]), near.ravel()])
            reach = self.chords(nodes, farthest[::_THINNING]).repeat(near.shape[1])
            yield ends[:, self.chords(*ends) > _GAP * reach]
            farthest = near[:, -1]


def _directed(count: int, links: IntArray) -> igraph.Graph:
    graph = igraph.Graph(count, directed=True)
    graph.add_edges(np.ascontiguousarray(links.T, np.int64))
    return graph


def _short_edges(ends: IntArray, lengths: FloatArray, reach: FloatArray) -> IntArray:
    """Return edges no longer than their source's `reach`: near pairs that a poor embedding may have missed."""
    short = lengths <= reach[ends[0]]
    ends, lengths = ends[:, short], lengths[short]
    crowded = np.flatnonzero(np.bincount(ends[0])[ends[0]] > _MOST_OWN_EDGES)
    crowded = crowded[np.lexsort((ends[1, crowded], lengths[crowded], ends[0, crowded]))]
    return np.delete(ends, crowded[ranks_within(ends[0, crowded]) >= _MOST_OWN_EDGES], axis=1)
