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
Inspect: TypeAlias = Callable[[IntArray, IntArray], BoolArray]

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

    Args:
        points: An embedding that follows `distances` at short range. Components may overlap and points coincide.
        component: Each node's component.
        edges: The distinct edges of the graph.
        distances: The estimated distance of pairs.
    """

    def __init__(
        self, points: FloatArray, component: IntArray, edges: tuple[IntArray, IntArray], distances: Measure
    ) -> None:
        self._component_size = np.bincount(component)[component]
        self._span = float(np.linalg.norm(np.ptp(points, axis=0))) or 1.0
        # Jitter orders coincident points, which would otherwise all link to the same few of themselves.
        jitter = np.random.default_rng(0).uniform(0, 1e-9 * self._span, len(points))
        self._points = np.column_stack([points[:, 0] + jitter, points[:, 1:], 4 * self._span * component])
        self._tree = KDTree(self._points, leafsize=24, balanced_tree=False)
        # igraph's vertices follow the tree, so that near nodes are near in memory.
        self._node_at = self._tree.indices[np.argsort(component[self._tree.indices], kind="stable")].astype(np.int32)
        self._vertex_of = np.argsort(self._node_at).astype(np.int32)

        near = self._nearest_among(np.arange(len(points), dtype=np.int32), self._tree)
        to_near = [np.arange(len(near), dtype=np.int32).repeat(near.shape[1]), near.ravel()]
        short = _short_edges(edges, near[:, -1], distances)
        # A tour of each component, both ways, makes every node reachable.
        tour = np.stack([self._node_at[:-1], self._node_at[1:]])
        ends = np.hstack([to_near, short, *self._across_gaps(near[:, -1]), tour, tour[::-1]])
        ends = self._vertex_of[ends[:, (ends[0] != ends[1]) & (component[ends[0]] == component[ends[1]])]]
        links = sparse.csr_array((np.ones(ends.shape[1], bool), tuple(ends)), (len(points), len(points)))
        self._graph = igraph.Graph(len(points), directed=True)
        self._graph.add_edges(np.column_stack(links.nonzero()).astype(np.int64))

    def explore(self, nodes: IntArray, inspect: Inspect) -> None:
        """Show `inspect` ever wider shells around each of `nodes`, until one holds no reason to go on."""
        vertices = self._vertex_of[nodes]
        active = np.argsort(vertices)
        inner, outer = 1, (len(self._points) if self.candidates(nodes) <= _FEW_CANDIDATES else 1)
        unseen = self._component_size[nodes] - 1
        while len(active := active[unseen[active] > 0]):
            going_on = np.zeros(len(nodes), bool)
            with stage("Searching neighbourhoods", len(active)) as advance:
                start, step = 0, 4
                while len(rows := active[start : start + step]):
                    shells = self._graph.neighborhood(vertices[rows].tolist(), outer, "out", inner)
                    sizes = np.fromiter(map(len, shells), np.int64, len(rows))
                    targets = self._node_at[np.fromiter(chain.from_iterable(shells), np.int64, sizes.sum())]
                    owners = np.repeat(rows, sizes)
                    going_on[owners[inspect(owners, targets)]] = True
                    unseen[rows] -= sizes
                    advance(len(rows))
                    start, step = start + step, int(np.clip(step * _ENTRIES_A_CALL // (len(targets) + 1), 1, 4 * step))
            # igraph starts each search afresh, so shells thicken to keep the work linear.
            active, inner, outer = active[going_on[active]], outer + 1, max(outer + 1, outer * 3 // 2)

    def candidates(self, nodes: IntArray) -> int:
        """Return the most candidates that a search around `nodes` could meet."""
        return int(self._component_size[nodes].sum()) - len(nodes)

    def count_within_chord(self, nodes: IntArray, chord: float) -> IntArray:
        """Count the other nodes of each node's component that are within `chord` of it in the embedding."""
        reach = min(chord, 2 * self._span)
        counts = in_parallel(
            lambda block: self._tree.query_ball_point(self._points[nodes[block]], reach, return_length=True),
            blocks(len(nodes), 1000),
        )
        return np.concatenate(counts).astype(np.int64) - 1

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


def _short_edges(edges: tuple[IntArray, IntArray], farthest: IntArray, distances: Measure) -> IntArray:
    """Return edges no longer than their source's last link: near pairs that a poor embedding may have missed."""
    reach = distances(np.arange(len(farthest), dtype=np.int32), np.ascontiguousarray(farthest))
    ends, lengths = np.hstack([edges, edges[::-1]]), np.tile(distances(*edges), 2)
    short = lengths <= reach[ends[0]]
    ends, lengths = ends[:, short], lengths[short]
    crowded = np.flatnonzero(np.bincount(ends[0])[ends[0]] > _MOST_OWN_EDGES)
    crowded = crowded[np.lexsort((ends[1, crowded], lengths[crowded], ends[0, crowded]))]
    return np.delete(ends, crowded[ranks_within(ends[0, crowded]) >= _MOST_OWN_EDGES], axis=1)
