"""A table of the edges of many graphs, told apart by one column. It waits on disk, and comes back a group at a time."""

import os
import warnings
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.columns import column_position, listed, plain
from rgg_graph.adapters.files import neo4j_files, tables
from rgg_graph.adapters.files.doubtful_ids import look_alikes
from rgg_graph.adapters.files.edge_columns import table_columns, with_third_as_weight
from rgg_graph.adapters.files.edge_file import ReadOptions
from rgg_graph.adapters.files.ends import chosen_ends, named_ends, unnamed_ends
from rgg_graph.adapters.files.layout import WHITESPACE
from rgg_graph.adapters.files.spill import Spill
from rgg_graph.adapters.files.streaming import TableStream, streamed
from rgg_graph.adapters.files.text_ids import group_names, printed
from rgg_graph.adapters.weights import weight_position, with_weights
from rgg_graph.core.arrays import IntArray
from rgg_graph.core.errors import InputError
from rgg_graph.core.graph import Graph
from rgg_graph.core.progress import stage


class GroupedEdges:
    """Made by `grouped_edges`. Only the top of the table is read until `read` is called.

    Attributes:
        top: The first rows, as they are written out: the ends, then the other columns.
        groups: After `read`, the groups' names, as the keys of their rows.
        row_count: After `read`, the number of rows.
    """

    def __init__(self, stream: TableStream, column: str, options: ReadOptions, parts: Spill, groups: Spill) -> None:
        tables.refuse_node_id(options)
        self._stream, self._options, self._parts, self.groups = stream, options, parts, groups
        self._first = next(stream.parts, pa.table({}))
        if not self._first.num_columns:
            raise InputError("The file holds no edges.")
        names = self._first.column_names
        if not column.strip() or (group := column_position(names, column)) is None:
            raise InputError(f"No column {column!r} to group by. The file has: {listed(names)}.")
        self._ends = self._find_ends(self._first, group)
        self._separator = stream.layout.separator if stream.layout else None
        columns = table_columns(tables.ends_first(self._first, self._ends), self._ends)
        if stream.layout and tables.declares_weights(stream.layout):
            columns = with_third_as_weight(columns)
        weight = weight_position(columns, options.weight)
        if group in self._ends or (group == weight and options.weight is not True):
            raise InputError(f"The column {names[group]!r} cannot both name the groups and hold the ends or weights.")
        # The columns that make a group's graph, as positions in the file.
        self._used = [*self._ends, group] + ([] if weight is None or weight == group else [weight])
        self.is_weighted = len(self._used) > 3
        self.other_numbers = replace(columns, ends=tuple(self._used)).numeric()
        self._width, self._starts, self.row_count = 0, [0], 0
        self.column = names[group]
        self.top = tables.with_standard_names(tables.ends_first(self._first, self._ends))

    def _find_ends(self, table: pa.Table, group: int) -> tuple[int, int]:
        options, names = self._options, table.column_names
        if ends := chosen_ends(names, options):
            return ends
        if len(names) < 3:
            raise InputError(f"Expected two columns of node ids beside that of the groups, not {listed(names)}.")
        if isinstance(options.weight, str) and (weight := column_position(names, options.weight)) is not None:
            options = replace(options, weight=names[weight])  # its number would change
        others, layout = table.remove_column(group), self._stream.layout
        if self._stream.has_header or not layout:
            source, target = named_ends(others, options)
        else:
            source, target = unnamed_ends(others, options, layout.separator == WHITESPACE)
        return source + (source >= group), target + (target >= group)

    @property
    def unused_columns(self) -> list[str]:
        """The names of the columns that are only carried through."""
        names = self._first.column_names[: self._width]
        return [name for column, name in enumerate(names) if column not in self._used]

    @property
    def end_names(self) -> tuple[str, str]:
        return self._first.column_names[self._ends[0]], self._first.column_names[self._ends[1]]

    def read(self) -> None:
        """Go through the whole table once."""
        with stage("Sorting the rows into groups") as advance:
            for part in chain([self._first], self._stream.parts):
                if len(part := self._edge_rows(part)):
                    used = part.select(self._used)
                    names, positions = group_names(used[2], self._options)
                    rows = pa.array(np.arange(self.row_count, self.row_count + len(part)))
                    self.groups.deal(used.remove_column(2).append_column("row", rows), names, positions)
                    self._parts.add(len(self._starts) - 1, part)
                    self.row_count += len(part)
                    self._starts.append(self.row_count)
                    advance(len(part))
        if not self.row_count:
            raise InputError("The file holds no edges.")
        if not self._options.verbatim and (twins := look_alikes(pa.array(list(self.groups)))):
            warnings.warn(
                f"Some names differ only in how they are typed, and are separate groups: {listed(twins)}.", stacklevel=2
            )

    def _edge_rows(self, part: pa.Table) -> pa.Table:
        """Drop the rows that are no edges, and note how many columns are more than a separator at the line's end."""
        is_text = self._stream.layout is not None
        if is_text and self._stream.has_header:
            part = tables.without_repeated_header(part, self._ends)
        kept = tables.without_empty_columns(part, tuple(self._used)) if is_text else part
        self._width = max(self._width, kept.num_columns)
        if is_text and neo4j_files.is_for_import(self.top):
            part = neo4j_files.with_missing_properties_null(part)
        lacks_source = pc.equal(pc.utf8_trim_whitespace(part[self._ends[0]].cast(pa.string()).fill_null("")), "")
        if not pc.any(lacks_source).as_py():
            return part
        dropped = np.array(lacks_source)
        if plain(self.end_names[0]) != "_start":  # APOC lists its nodes in such rows
            rows = zip(*map(printed, part.filter(lacks_source).columns), strict=True)
            dropped[dropped.copy()] = [not "".join(cells).strip() for cells in rows]
        return part.filter(~dropped)

    def rows(self, name: str) -> IntArray:
        """Return the numbers of a group's rows."""
        return self.groups[name].columns[-1].to_numpy()

    def graph(self, name: str) -> Graph:
        """Return the graph of a group's rows, as if they were a file of their own."""
        if not name:
            raise InputError(f"These rows have no value in {self.column!r}. Fill it in, in every row.")
        rows = self.groups[name]
        # With the group's name in it, a row without ends is an error, and is not dropped as blank.
        table = rows.select(range(rows.num_columns - 1)).append_column("", pa.repeat(name, len(rows)))
        sides = tables.declared_sides(self._stream.layout) if self._stream.layout else None
        loaded = tables.edge_file(table, (0, 1), self._options, self._stream.has_header, sides)
        columns = replace(loaded.columns, separator=self._separator, own=2)
        weight = (self._options.weight is True or table.column_names[2]) if self.is_weighted else None
        return replace(with_weights(loaded.graph, columns, weight), other_numbers=self.other_numbers)

    def parts_of(self, rows: IntArray) -> tuple[list[int], IntArray]:
        """Return the numbers of the parts that some rising rows span, and each row's position in that list."""
        first, last = (bisect_right(self._starts, row) - 1 for row in (rows[0], rows[-1]))
        return list(range(first, last + 1)), np.searchsorted(self._starts[first + 1 : last + 1], rows, "right")

    def parts(self) -> Iterator[tuple[int, pa.Table]]:
        """Yield the number of each part's first row, and the part in the columns of `top`."""
        for number, start in enumerate(self._starts[:-1]):
            part = tables.ends_first(self._parts[number].select(range(self._width)), self._ends)
            if not (self._options.verbatim or neo4j_files.is_for_import(part)):
                for end in (0, 1):
                    if part[end].type in (pa.string(), pa.large_string()):
                        part = part.set_column(end, part.column_names[end], pc.utf8_trim_whitespace(part[end]))
            yield start, tables.with_standard_names(part)


@contextmanager
def grouped_edges(
    path: str | os.PathLike[str], column: str, options: ReadOptions, check: Callable[[pa.Table], object]
) -> Iterator[GroupedEdges]:
    """Read a table in text or Parquet, or a folder of Parquet files, whose `column` names each edge's graph.

    `check` sees the first rows, as they would be written out, and may refuse them before the rest is read.
    """
    with closing(Spill()) as parts, closing(Spill()) as groups:
        with streamed(path, replace(options, group_by=column)) as stream:
            edges = GroupedEdges(stream, column, options, parts, groups)
            check(edges.top)
            edges.read()
        yield edges
