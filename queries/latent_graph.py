"""A graph that joins each node to those nearest in the hidden space. Its neighbourhoods are a query's candidates."""

from collections.abc import Callable, Iterator
from itertools import chain
from math import isqrt
from typing import TypeAlias

import igraph
import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray
from rgg_graph.core.compiled import chunks
from rgg_graph.core.progress import stage
from rgg_graph.queries.search import joining_edges, membership

Measure: TypeAlias = Callable[[IntArray, IntArray], FloatArray]
# Takes candidates, as positions in the asked nodes and node numbers, and says which of them are a reason to go on.
# Its last argument is their hop count, if distances are hop counts and the shell tells it.
Inspect: TypeAlias = Callable[[IntArray, IntArray, int | None], BoolArray]

# Two steps over this many links reach a node's 10 nearest in up to five dimensions.
_LINKS = 14
# igraph's search is exact, and tends to quadratic time on more axes than this. The shells make up for the others.
_MOST_AXES = 8
# A component this large is searched alone: axes that only other components use make the search far slower.
_LARGE_COMPONENT = 500
# A sample of one node in 8 has links at most about 8 times as long, unless they cross a gap.
_THINNING = 8
_GAP = 12
# A hub keeps this many of its own edges, or two steps from each of its neighbours would be quadratic.
_MOST_OWN_EDGES = 32
# igraph returns Python lists at 40 bytes an entry, so ask for about this many at a time.
_ENTRIES_A_CALL = 300_000
# Copying a link costs about as much as following this many.
_COPYING_COST = 10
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
        self.hop_length, self._component, self._distances = hop_length, component, distances
        self._component_size = np.bincount(component)[component]
        self._points, self._span = _set_apart(points, component)
        # igraph's vertices follow the first axis, so that near nodes are near in memory.
        self._node_at = np.argsort(self._points[:, 0]).astype(np.int32)
        self._vertex_of = np.argsort(self._node_at).astype(np.int32)
        self._embedded = nodes = self._node_at[hop_length[self._node_at] == 0]

        near, chords = self._nearest_among(nodes)
        gaps = self._across_gaps(chords.max(axis=1))
        reach = np.zeros(len(points))
        reach[nodes] = distances(nodes, near[np.arange(len(nodes)), chords.argmax(axis=1)])
        own, lengths = np.hstack([edges, edges[::-1]]), distances(*edges)
        short, hops = _short_edges(own, np.tile(lengths, 2), reach), own[:, hop_length[own[0]] > 0]
        ends = self._vertex_of[np.hstack([[nodes.repeat(_LINKS), near.ravel()], gaps, gaps[::-1], short, hops])]
        links = np.stack(sparse.csr_array((ends[0] != ends[1], tuple(ends)), (len(points), len(points))).nonzero())
        self._hop_links = np.flatnonzero(hop_length[self._node_at][links[0]])
        self._hop_ranks = ranks_within(links[0, self._hop_links])
        self._graph = igraph.Graph(len(points), directed=True)
        self._add(links)

        # The shortest edges that join up the rest, both ways, make every node reachable.
        groups = membership(self._graph)[self._vertex_of]
        joins = self._vertex_of[np.stack(edges)[:, joining_edges(groups, *edges, lengths)]]
        self._add(np.hstack([joins, joins[::-1]]))

    def explore(self, nodes: IntArray, inspect: Inspect, enough: int | None = None) -> None:
        """Show `inspect` ever wider shells around each of `nodes`, until one holds no reason to go on.

        If any `enough` of the nodes at one hop count will do, a hub's other edges may be left out.
        """
        vertices = self._vertex_of[nodes]
        order, by_hops = np.argsort(vertices), self.hop_length[nodes] > 0
        unseen, everything = self.others(nodes), self.is_exhaustive(nodes)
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

    def _add(self, links: IntArray) -> None:
        # Tuples of Python integers load faster than an array does.
        batches = (zip(*links[:, at].tolist(), strict=True) for at in chunks(links.shape[1], _ENTRIES_A_CALL))
        self._graph.add_edges(chain.from_iterable(batches))

    def _trimmed(self, most: int, searches: int) -> igraph.Graph:
        """Return the graph with at most `most` links from a node where distances are hop counts, if that saves work."""
        widest = self._hop_ranks.max(initial=0)
        if min(searches, widest) * (widest - most) < _COPYING_COST * self._graph.ecount():
            return self._graph
        graph = self._graph.copy()
        graph.delete_edges(self._hop_links[self._hop_ranks >= most].tolist())
        return graph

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

    def others(self, nodes: IntArray, among: BoolArray | None = None) -> IntArray:
        """Count the other nodes in the component of each of `nodes`: all, or those marked in `among`."""
        if among is None:
            return self._component_size[nodes] - 1
        return np.bincount(self._component, among).astype(int)[self._component[nodes]] - among[nodes]

    def candidates(self, nodes: IntArray) -> int:
        """Return the most candidates that a search around `nodes` could meet."""
        return int(self.others(nodes).sum())

    def is_exhaustive(self, nodes: IntArray) -> bool:
        """Return whether a search around `nodes` takes their whole components."""
        return self.candidates(nodes) <= _FEW_CANDIDATES

    def witnesses(self, nodes: IntArray, chord: float, expected: int) -> tuple[BoolArray, IntArray]:
        """Mark some nodes as witnesses, and count those within `chord` of each of `nodes` in the embedding.

        igraph pairs up all the points it is given, so beside `nodes` it gets only a sample that makes about the
        `expected` number of pairs. Counts stop short where a crowd would make many more.
        """
        count = len(self._points)
        marked, found = np.zeros(count, bool), np.zeros(count, np.int64)
        if not self.is_exhaustive(nodes):
            marked[nodes] = marked[self._embedded[:: isqrt(count // len(nodes)) or 1]] = True
        among = self._embedded[marked[self._embedded]]
        most, radius = _LINKS * (count + expected) // max(len(among), 1), min(chord, 2 * self._span)
        for piece in self._pieces(among):
            graph = igraph.Graph.Nearest_Neighbor_Graph(self._points[piece], most, radius, directed=True)
            found[piece] = graph.outdegree()
        return marked, found[nodes]

    def chords(self, sources: IntArray, targets: IntArray) -> FloatArray:
        """Return the distance of each pair in the embedding."""
        steps = self._points.take(sources, axis=0) - self._points.take(targets, axis=0)
        return np.sqrt(np.einsum("ij,ij->i", steps, steps))

    def _pieces(self, nodes: IntArray) -> list[IntArray]:
        """Cut `nodes`, which are in the order of the vertices, after each large component."""
        sizes = np.bincount(self._component[nodes])
        return [piece for piece in np.split(nodes, np.cumsum(sizes)[sizes >= _LARGE_COMPONENT]) if len(piece)]

    def _nearest_among(self, nodes: IntArray) -> tuple[IntArray, FloatArray]:
        """Return each node's nearest and their chords, shape (nodes, links), padded with the node itself."""
        near, start = nodes[:, None].repeat(_LINKS, axis=1), 0
        for piece in self._pieces(nodes):
            graph = igraph.Graph.Nearest_Neighbor_Graph(self._points[piece], _LINKS, directed=True)
            for rows in chunks(len(piece), _ENTRIES_A_CALL // _LINKS):
                lists = graph.neighborhood(range(rows.start, rows.stop), 1, "out", 1)
                found = piece[np.fromiter(chain.from_iterable(lists), np.int32)].reshape(len(lists), -1)
                near[start : start + len(found), : found.shape[1]] = found
                start += len(found)
        near = np.where(self._component[near] == self._component[nodes, None], near, nodes[:, None])
        return near, np.column_stack([self.chords(nodes, column) for column in near.T])

    def _across_gaps(self, reach: FloatArray) -> IntArray:
        """Return links out of tight clumps, whose nodes link only to each other, from ever thinner samples."""
        nodes, links = self._embedded, [np.empty((2, 0), np.int32)]
        while len(nodes := nodes[::_THINNING]) > 1:
            near, chords = self._nearest_among(nodes)
            rows, columns = np.nonzero(chords > _GAP * reach[::_THINNING, None])
            links.append(np.stack([nodes[rows], near[rows, columns]]))
            reach = chords.max(axis=1)
        return np.hstack(links)


def _set_apart(points: FloatArray, component: IntArray) -> tuple[FloatArray, float]:
    """Return distinct points on few axes, with components far apart on the first, and a bound on their widths."""
    if points.shape[1] > _MOST_AXES:
        points = points @ np.linalg.eigh(np.cov(points.T))[1][:, ::-1][:, :_MOST_AXES]
    span = float(np.linalg.norm(np.ptp(points, axis=0))) or 1.0
    # Jitter orders coincident points, which would otherwise all link to the same few of themselves.
    jitter = np.random.default_rng(0).uniform(0, 1e-9 * span, len(points))
    return np.column_stack([points[:, 0] + 4 * span * component + jitter, points[:, 1:]]), span


def _short_edges(ends: IntArray, lengths: FloatArray, reach: FloatArray) -> IntArray:
    """Return edges no longer than their source's `reach`: near pairs that a poor embedding may have missed."""
    short = lengths <= reach[ends[0]]
    ends, lengths = ends[:, short], lengths[short]
    crowded = np.flatnonzero(np.bincount(ends[0])[ends[0]] > _MOST_OWN_EDGES)
    crowded = crowded[np.lexsort((ends[1, crowded], lengths[crowded], ends[0, crowded]))]
    return np.delete(ends, crowded[ranks_within(ends[0, crowded]) >= _MOST_OWN_EDGES], axis=1)
