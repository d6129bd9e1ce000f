"""The one graph type that adapters make and methods read."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from zlib import crc32

import numpy as np
from scipy import sparse

from rgg_graph.core.arrays import BoolArray, FloatArray, IntArray, ReadOnlyArrays
from rgg_graph.core.errors import InputError
from rgg_graph.core.ids import ABSENT, IdIndex, distinct_ids, id_array, id_order

# What the two ends of an edge are called, where the input has no names of its own for them.
ENDS = ("source", "target")


def simple_adjacency(node_count: int, sources: IntArray, targets: IntArray) -> sparse.csr_array:
    """Return the symmetric matrix of ones, with sorted int32 indices, without loops or repeats."""
    proper = sources != targets
    ends = sources[proper].astype(np.int32), targets[proper].astype(np.int32)
    given = sparse.csr_array((np.ones(len(ends[0]), bool), ends), (node_count, node_count))
    adjacency = (given + given.T).astype(np.float32)
    adjacency.sort_indices()
    return adjacency


def pair_keys(sources: IntArray, targets: IntArray) -> IntArray:
    """Return one integer for each pair, the same for both of its directions."""
    return np.minimum(sources, targets).astype(np.int64) << 32 | np.maximum(sources, targets)


def edge_ends(adjacency: sparse.csr_array) -> tuple[IntArray, IntArray]:
    """Return each edge of a symmetric matrix once, lower end first, in row order."""
    rows = np.repeat(np.arange(adjacency.shape[0], dtype=np.int32), np.diff(adjacency.indptr))
    upper = rows < adjacency.indices
    return rows[upper], adjacency.indices[upper]


@dataclass(frozen=True, eq=False, repr=False)
class Graph(ReadOnlyArrays):
    """Node ids, and the input's edges as node numbers, in the input's order, loops and repeats included.

    Node numbers follow from the set of ids alone, so that the order of the input cannot change a result.

    Attributes:
        ids: The id of each node number, sorted: int64 if all are integers, otherwise objects.
        sources: The node number at which each edge starts.
        targets: The node number at which each edge ends.
        vertex_numbers: Where the ids are the names of igraph vertices, the node number of each vertex index.
        end_names: What the input calls the starts and the ends of its edges, if each could have ids of its own.
        side: Whether each node is of the second kind, where the input has two kinds.
        prefixed: Whether the ids were made distinct as "<end name>:<id>".
        id_attribute: The igraph vertex attribute that the user chose for the ids.
        weights: The weight of each edge as it was given, NaN where it is missing; None without weights.
        weight_name: The column, attribute or property that held the weights; None for a matrix or a list.
        other_numbers: The names of the input's other numeric columns, attributes or properties, which are not used.
        no_edge: Whether each row says that its ends are not joined, as a strength of 0 does; None if none does.
    """

    ids: np.ndarray
    sources: IntArray
    targets: IntArray
    vertex_numbers: IntArray | None = None
    end_names: tuple[str, str] | None = None
    side: BoolArray | None = None
    prefixed: bool = False
    id_attribute: str | None = None
    weights: FloatArray | None = None
    weight_name: str | None = None
    other_numbers: tuple[str, ...] = ()
    no_edge: BoolArray | None = None

    @classmethod
    def from_numbered(
        cls, ids: Iterable[Hashable], sources: IntArray, targets: IntArray, *, keep_indices: bool = False
    ) -> Graph:
        """Build a graph from distinct `ids` in any order, and edges given as positions in `ids`.

        With `keep_indices`, `numbers` also takes an integer for a position in `ids`.
        """
        given = id_array(ids)
        order = id_order(given)
        number = np.empty(len(given), np.int32)
        number[order] = np.arange(len(given))
        return cls(given[order], number[sources], number[targets], number if keep_indices else None)

    @classmethod
    def from_ends(cls, sources: Iterable[Hashable], targets: Iterable[Hashable]) -> Graph:
        """Build a graph from the ids at the two ends of each edge."""
        ends = id_array(sources), id_array(targets)
        if len(ends[0]) != len(ends[1]):
            raise InputError(f"There are {len(ends[0]):,} sources but {len(ends[1]):,} targets.")
        ids, positions = distinct_ids(np.concatenate(ends))
        graph = cls.from_numbered(ids, *np.split(positions, 2))
        if ids.dtype == object and (missing := np.fromiter(map(is_missing, graph.ids), bool)).any():
            edge = np.argmax(missing[graph.sources] | missing[graph.targets])
            raise InputError(
                f"Edge {edge} (counting from 0) has a missing end: ({ends[0][edge]!r}, {ends[1][edge]!r})."
            )
        return graph

    def with_marked_sides(self, marks: Sequence[Any]) -> Graph:
        """Take `marks`, one for each node, as its side, if all are true or false and every edge joins one of each."""
        if not marks or not all(isinstance(mark, int | np.bool_ | np.integer) and 0 <= mark <= 1 for mark in marks):
            return self
        side = np.array(marks, bool)
        return self if (side[self.sources] == side[self.targets]).any() else replace(self, side=side)

    def with_zeros_as_no_edge(self) -> Graph:
        """Return the graph in which a row of weight 0 says that its ends are not joined."""
        return self if self.weights is None or self.weights.all() else replace(self, no_edge=self.weights == 0)

    def __repr__(self) -> str:
        return f"Graph({self.size_in_words})"

    @property
    def size_in_words(self) -> str:
        """The counts that users see. A symmetric matrix gives every edge twice, so distinct edges come first."""
        distinct, given = self.adjacency.nnz // 2, len(self.sources) - self.no_edge_count
        repeats = f" ({given:,} with loops, repeats and both directions)" if given != distinct else ""
        return f"{self.node_count:,} nodes, {distinct:,} edges{repeats}"

    @property
    def node_count(self) -> int:
        return len(self.ids)

    @property
    def no_edge_count(self) -> int:
        return 0 if self.no_edge is None else int(np.count_nonzero(self.no_edge))

    @property
    def edge_rows(self) -> slice | BoolArray:
        """Indexes the rows that are edges, in any array with a value for each row."""
        return slice(None) if self.no_edge is None else ~self.no_edge

    @property
    def joined(self) -> tuple[IntArray, IntArray]:
        """The two ends of each row that is an edge."""
        return self.sources[self.edge_rows], self.targets[self.edge_rows]

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """The simple undirected graph that is fitted."""
        return simple_adjacency(self.node_count, *self.joined)

    @property
    def keys(self) -> IntArray:
        """An integer for each node that follows from its id alone, if that is an integer or text."""
        if self.ids.dtype != object:
            return self.ids
        codes = (
            crc32(node.encode(errors="replace")) if isinstance(node, str) else number
            for number, node in enumerate(self.ids)
        )
        return np.fromiter(codes, np.int64, self.node_count)

    @cached_property
    def _index(self) -> IdIndex:
        return IdIndex(self.ids)

    def numbers(self, nodes: Iterable[Any]) -> IntArray:
        """Return the node number of each id. As in igraph, named vertices answer to their indices too."""
        wanted = id_array(nodes)
        found = self.find(wanted)
        if self.vertex_numbers is not None:
            found = self._or_by_index(wanted, found, self.vertex_numbers)
        if found.min(initial=0) == ABSENT:
            raise InputError(self._no_node(wanted.item(found.argmin())))
        return found

    def find(self, nodes: Iterable[Any]) -> IntArray:
        """Return the node number of each id, or ABSENT. Vertex indices do not count as ids."""
        wanted = id_array(nodes)
        if wanted.dtype != object and not self.has_numbers_for_ids:
            return np.full(len(wanted), ABSENT, np.int32)
        return self._index.find(wanted)

    @property
    def has_numbers_for_ids(self) -> bool:
        """Whether any id may equal a number. Numbers are sorted first, then text and tuples."""
        return self.ids.dtype != object or (len(self.ids) > 0 and not isinstance(self.ids[0], str | tuple))

    def _or_by_index(self, wanted: np.ndarray, by_name: IntArray, vertex_numbers: IntArray) -> IntArray:
        open_ = np.flatnonzero((by_name == ABSENT) | self.has_numbers_for_ids)
        indices = self._vertex_index.find(wanted[open_])
        open_, by_index = open_[indices != ABSENT], vertex_numbers[indices[indices != ABSENT]]
        if (clash := (by_name[open_] != ABSENT) & (by_name[open_] != by_index)).any():
            node, other = wanted.item(open_[clash][0]), self.ids.item(by_index[clash][0])
            raise InputError(
                f"{node!r} is the name of one vertex, and the index of another, named {other!r}. "
                "Say which you mean: reconstruct(graph, node_id='name') or node_id='index'."
            )
        by_name[open_] = by_index
        return by_name

    @cached_property
    def _vertex_index(self) -> IdIndex:
        return IdIndex(np.arange(self.node_count))

    def _no_node(self, node: Any) -> str:
        examples = ", ".join(map(repr, self.ids[:3].tolist()))
        return f"No node {node!r} in the graph." + (f" Its ids look like {examples}." if examples else "")


def is_missing(node: Any) -> bool:
    """NaN and NaT differ from themselves; pandas' NA answers with neither True nor False."""
    same = node == node
    return node is None or not (same is True or same is np.True_)
