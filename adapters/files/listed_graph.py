"""What the formats that list their nodes share: choosing the ids, and turning attributes into columns."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.columns import listed
from rgg_graph.adapters.files.edge_columns import table_columns
from rgg_graph.adapters.files.edge_file import EdgeFile, ReadOptions
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import ENDS, Graph

Kind: TypeAlias = Literal["integer", "number", "boolean", "text"]

# A float holds whole numbers of up to 15 digits exactly.
_LONG_INTEGER = r"^-?\d{16,}$"


@dataclass
class Attributes:
    """The attributes of nodes or of edges as the file spells them: by name, and then by row."""

    texts: defaultdict[str, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    kinds: defaultdict[str, set[Kind]] = field(default_factory=lambda: defaultdict(set))

    def spelled(self, count: int) -> dict[str, pa.Array]:
        """Return each attribute as a column of text, with nulls where it is missing."""
        return {
            name: pa.array(map(rows.get, range(count)), pa.string(), size=count) for name, rows in self.texts.items()
        }

    def typed(self, count: int) -> dict[str, pa.Array]:
        """Return each attribute as a column of its own type."""
        return {name: typed(cells, self.kinds[name]) for name, cells in self.spelled(count).items()}


def typed(cells: pa.Array, kinds: set[Kind]) -> pa.Array:
    """Return text as the type that holds all its `kinds` of value without loss, which may be text."""
    bare = pc.utf8_ltrim(pc.utf8_trim_whitespace(cells), "+")
    bare = pc.if_else(pc.equal(bare, ""), None, bare)
    with suppress(pa.ArrowInvalid):
        if kinds == {"boolean"}:
            return bare.cast(pa.bool_())
        if kinds and kinds <= {"integer", "number"}:
            if kinds == {"integer"} or pc.any(pc.match_substring_regex(bare, _LONG_INTEGER)).as_py():
                return bare.cast(pa.int64())
            numbers = bare.cast(pa.float64())
            return pc.if_else(pc.is_nan(numbers), None, numbers)
    return cells.fill_null("")


@dataclass(frozen=True)
class ListedGraph:
    """A graph as its file lists it.

    Attributes:
        nodes: The nodes' attributes as text.
        id_attributes: Those that may be the ids, best first. The last is the file's own key, which every node has.
        sources: The position among the nodes at which each edge starts.
        targets: The position at which each ends.
        edges: The edges' attributes.
    """

    nodes: dict[str, pa.Array]
    id_attributes: list[str]
    sources: IntArray
    targets: IntArray
    edges: Sequence[tuple[str, pa.Array | pa.ChunkedArray]]

    def edge_file(self, options: ReadOptions, side: np.ndarray | None = None) -> EdgeFile:
        """Choose the ids. Names that cannot serve, as some are missing or repeated, become columns instead."""
        wanted = [options.node_id] if options.node_id else self.id_attributes
        chosen = next(filter(self._can_be_ids, wanted), None)
        if chosen is None:
            usable = listed(list(filter(self._can_be_ids, self.nodes))) or "none"
            raise InputError(f"Not every node has its own {wanted[-1]!r}. These can be ids: {usable}.")
        names = [
            (f"{end}_{name}", self.nodes[name].take(positions).fill_null(""))
            for name in wanted[: wanted.index(chosen)]
            if name in self.nodes
            for end, positions in zip(ENDS, (self.sources, self.targets), strict=True)
        ]
        loaded = edge_file(self.nodes[chosen], self.sources, self.targets, [*self.edges, *names], side)
        return replace(loaded, nodes=pa.table({chosen: self.nodes[chosen]} | self.nodes))

    def _can_be_ids(self, name: str) -> bool:
        values = self.nodes.get(name)
        return values is not None and pc.count_distinct(values.filter(pc.not_equal(values, ""))).as_py() == len(values)


def positions_among(keys: pa.Array, ends: pa.Array) -> IntArray:
    """Return the position of each of the edges' `ends` among the nodes' `keys`."""
    positions = pc.index_in(ends, keys)
    if positions.null_count:
        edge = pc.index(positions.is_null(), True).as_py()
        if not ends[edge].is_valid:
            raise InputError(f"Edge {edge + 1:,} lacks its source or its target.")
        raise InputError(f"Edge {edge + 1:,} ends at {ends[edge].as_py()!r:.40}, which is not among the nodes.")
    return positions.to_numpy()


def edge_file(
    ids: pa.Array,
    sources: IntArray,
    targets: IntArray,
    attributes: Sequence[tuple[str, pa.Array | pa.ChunkedArray]],
    side: np.ndarray | None = None,
) -> EdgeFile:
    """Return the graph and table of edges given as positions in `ids`. `side` is in the order of `ids`."""
    if not len(sources):
        raise InputError("The file holds no edges.")
    columns = {"source": ids.take(sources), "target": ids.take(targets)}
    for name, column in attributes:
        while name in columns:
            name = f"edge_{name}"
        columns[name] = column
    graph = Graph.from_numbered(ids.to_pylist(), sources, targets)
    if side is not None:
        graph = replace(graph, side=side[graph.numbers(ids.to_pylist()).argsort()])
    table = pa.table(columns)
    return EdgeFile(graph, table, table_columns(table))


def numbers_from_one(count: int) -> pa.Array:
    """Return "1", "2", ..., the ids of nodes that have only their place."""
    return pa.array(np.arange(1, count + 1)).cast(pa.string())
